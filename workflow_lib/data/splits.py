"""Stratified splits, and the encoding that is fitted on each split's training part."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.data.dataset import Dataset
from workflow_lib.data.spec import Shares

PARTS = ("train", "validation", "test")


@dataclass(frozen=True)
class Part:
    """Encoded rows (rows, features), their class codes, and their positions in the data set."""

    X: np.ndarray
    y: np.ndarray
    rows: np.ndarray


def split_rows(
    dataset: Dataset, shares: Shares, rng: np.random.Generator, sample: int | None = None
) -> dict[str, np.ndarray]:
    """The row numbers of each part. Every class has a training row, however small it is."""
    drawn = rng.permutation(len(dataset.y))[:sample]
    wanted = np.array([getattr(shares, part) for part in PARTS])
    wanted = wanted / wanted.sum()
    part_of = np.full(len(dataset.y), -1)
    owed = np.zeros(len(PARTS))  # Rounding is carried over, so the totals come out right too.
    for code in rng.permutation(np.unique(dataset.y[drawn])):
        rows = drawn[dataset.y[drawn] == code]
        counts = np.floor(wanted * len(rows) + 1e-9).astype(int)
        counts[0] = max(counts[0], 1)
        owed += wanted * len(rows) - counts
        open_parts = counts < wanted * len(rows)
        most_owed = np.argsort(np.where(open_parts, -owed, np.inf), kind="stable")
        for part in most_owed[: max(len(rows) - counts.sum(), 0)]:
            counts[part] += 1
            owed[part] -= 1
        part_of[rows] = np.repeat(np.arange(len(PARTS)), counts)[: len(rows)]
    return {part: np.flatnonzero(part_of == number) for number, part in enumerate(PARTS)}


def encode(dataset: Dataset, train_rows: np.ndarray, rows: np.ndarray) -> Part:
    """Number each column's categories as the training rows have them. Others become missing."""
    X = dataset.X[rows]
    for column in np.flatnonzero(dataset.categorical):
        seen = np.unique(dataset.X[train_rows, column])
        known = np.isin(X[:, column], seen)
        X[:, column] = np.where(known, np.searchsorted(seen, X[:, column]), np.nan)
    return Part(X, dataset.y[rows], rows)
