"""Stratified splits, and the encoding that is fitted on each split's training part."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.sampling import stratified_parts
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
    return _divide(dataset.y, dataset.groups, shares.model_dump(), rng, sample)


def split_held_out(
    y: np.ndarray,
    groups: np.ndarray | None,
    shares: Shares,
    rng: np.random.Generator,
    sample: int | None = None,
) -> dict[str, np.ndarray]:
    """The validation and test rows, for a pool that was trained elsewhere."""
    return _divide(y, groups, shares.model_dump(exclude={"train"}), rng, sample)


def _divide(
    y: np.ndarray,
    groups: np.ndarray | None,
    shares: dict[str, float],
    rng: np.random.Generator,
    sample: int | None,
) -> dict[str, np.ndarray]:
    drawn = rng.permutation(len(y))[:sample]
    wanted = np.array(list(shares.values()))
    wanted = wanted / wanted.sum()
    part_of = np.full(len(y), -1)
    if groups is None:
        part_of[drawn] = stratified_parts(y[drawn], wanted, rng)
    else:
        part_of[drawn] = _by_group(y[drawn], groups[drawn], wanted, rng)
    parts = {part: np.flatnonzero(part_of == number) for number, part in enumerate(shares)}
    for part, rows in parts.items():
        if shares[part] > 0 and len(rows) == 0:
            have = f"{len(drawn):,} rows" if groups is None else f"{len(set(groups[drawn]))} groups"
            raise UserError(
                f"too few {have.split()[1]}: {have} leave the {part} part empty. Bring more, or "
                "change `shares`, `sample` or `group`."
            )
    return parts


def _by_group(
    y: np.ndarray, groups: np.ndarray, wanted: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each row's part. A whole group goes to the part that most lacks its classes."""
    group_of = np.unique(groups, return_inverse=True)[1]
    class_of = np.unique(y, return_inverse=True)[1]
    counts = np.zeros((group_of.max() + 1, class_of.max() + 1), dtype=np.int32)
    np.add.at(counts, (group_of, class_of), 1)
    sizes, parts = counts.sum(axis=1), np.flatnonzero(wanted)
    # Large groups go first, so that small ones can even out. Alike sizes stay in random order.
    order = rng.permutation(len(sizes))
    order = order[np.argsort(-np.log2(sizes[order]).astype(int), kind="stable")]
    part_of = np.full(len(sizes), -1)
    target = np.outer(wanted[parts], counts.sum(axis=0))
    have = np.zeros_like(target)
    for code in np.argsort(counts.sum(axis=0), kind="stable"):
        if have[0, code] == 0:
            group = rng.choice(np.flatnonzero(counts[:, code]))
            part_of[group] = 0
            have[0] += counts[group]
    waiting = order[part_of[order] < 0]
    turns = rng.permuted(np.tile(np.arange(len(parts)), (len(waiting), 1)), axis=1)
    for done, (group, turn) in enumerate(zip(waiting, turns, strict=True)):
        empty = ~have.any(axis=1)
        lack = (1 - (have + counts[group] / 2) / target) @ counts[group]
        if empty.sum() >= len(waiting) - done:
            lack[~empty] = -np.inf
        part_of[group] = turn[lack[turn].argmax()]
        have[part_of[group]] += counts[group]
    return np.asarray(parts[part_of][group_of])


def encode(dataset: Dataset, train_rows: np.ndarray, rows: np.ndarray) -> Part:
    """Number each column's categories as the training rows have them. Others become missing."""
    X = dataset.X[rows]
    for column in np.flatnonzero(dataset.categorical):
        seen = np.unique(dataset.X[train_rows, column])
        known = np.isin(X[:, column], seen)
        X[:, column] = np.where(known, np.searchsorted(seen, X[:, column]), np.nan)
    return Part(X, dataset.y[rows], rows)
