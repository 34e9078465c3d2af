"""Dividing rows so that each part has the classes in the same shares.

The three rules round differently. Stored results depend on each one's random draws, so a change to
any of them changes scores.
"""

import numpy as np


def stratified_sample(y: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """The positions of a share of the rows. The classes with the largest remainders round up."""
    class_sizes = np.bincount(y)
    exact = class_sizes * max(1, int(share * len(y))) / len(y)
    quota = np.floor(exact).astype(int)
    by_remainder = np.lexsort((rng.random(len(quota)), quota - exact))
    quota[by_remainder[: round(exact.sum()) - quota.sum()]] += 1
    place = np.arange(len(y)) - np.repeat(class_sizes.cumsum() - class_sizes, class_sizes)
    return shuffled_by_class(y, rng)[place < np.repeat(quota, class_sizes)]


def stratified_holdout(y: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """(rows,) bool: which rows to hold out. Every class keeps a row that is not."""
    order = shuffled_by_class(y, rng)
    held = np.diff(np.ceil(np.arange(len(y) + 1) * share - 0.5)) > 0
    starts = np.flatnonzero(np.diff(y[order], prepend=-1))
    held[starts[np.logical_and.reduceat(held, starts)]] = False
    return held[np.argsort(order)]


def stratified_parts(y: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's part, for rows in random order. The first part gets a row of every class."""
    part_of = np.empty(len(y), dtype=int)
    owed = np.zeros(len(shares))  # Rounding is carried over, so the totals come out right too.
    for code in rng.permutation(np.unique(y)):
        rows = np.flatnonzero(y == code)
        counts = np.floor(shares * len(rows) + 1e-9).astype(int)
        counts[0] = max(counts[0], shares[0] > 0)
        owed += shares * len(rows) - counts
        open_parts = counts < shares * len(rows)
        most_owed = np.argsort(np.where(open_parts, -owed, np.inf), kind="stable")
        for part in most_owed[: max(len(rows) - counts.sum(), 0)]:
            counts[part] += 1
            owed[part] -= 1
        part_of[rows] = np.repeat(np.arange(len(shares)), counts)[: len(rows)]
    return part_of


def shuffled_by_class(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows' positions, class after class, and in random order within each class."""
    shuffled = rng.permutation(len(y))
    return shuffled[np.argsort(y[shuffled], kind="stable")]
