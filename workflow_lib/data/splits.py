"""Stratified splits and folds, label noise, and the encoding that is fitted on training rows."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.sampling import stratified_parts
from workflow_lib.core.seeds import draw_seed, named_rng
from workflow_lib.data.dataset import Dataset
from workflow_lib.data.resampling import Shares, Splitting

PARTS = ("train", "validation", "test")


@dataclass(frozen=True)
class Part:
    """Encoded rows (rows, features), their class codes, and their positions in the data set."""

    X: np.ndarray
    y: np.ndarray
    rows: np.ndarray


@dataclass(frozen=True)
class Split:
    """One split of a data set: each part's row numbers, and labels that may carry noise."""

    dataset: Dataset
    rows: dict[str, np.ndarray]

    def part(self, name: str) -> Part:
        return encode(self.dataset, self.rows["train"], self.rows[name])

    def without_validation(self) -> tuple[Part, Part]:
        """The training and validation rows as one part, and the test rows."""
        known = np.union1d(self.rows["train"], self.rows["validation"])
        return encode(self.dataset, known, known), encode(self.dataset, known, self.rows["test"])


def make_split(dataset: Dataset, name: str, number: int, how: Splitting) -> Split:
    """The split of this number. It depends on the data set's name, and on no other split."""
    rng = named_rng(how.seed, name, number, "split")
    if how.folds is None:
        rows = split_rows(dataset, how.shares, rng, how.sample)
    else:
        repeat, fold = divmod(number, how.folds)
        known, test = _fold(dataset, how, fold, named_rng(how.seed, name, repeat, "folds"))
        groups = None if dataset.groups is None else dataset.groups[known]
        shares = how.shares.model_dump(exclude={"test"})
        inner = _divide(_strata(dataset)[known], groups, shares, rng, None)
        rows = {**{part: known[own] for part, own in inner.items()}, "test": test}
    y, noise = dataset.y.copy(), named_rng(how.seed, name, number, "noise")
    for own in (rows["train"], rows["validation"]) if how.label_noise else ():
        y[own] = noisy_labels(y[own], len(dataset.classes), how.label_noise, noise)
    return Split(replace(dataset, y=y), rows)


def noisy_labels(
    y: np.ndarray, n_classes: int, share: float, rng: np.random.Generator
) -> np.ndarray:
    """Give this share of the rows another class at random. A larger share adds to a smaller's."""
    changed = rng.permutation(len(y)) < round(share * len(y))
    others = (y + rng.integers(1, n_classes, size=len(y))) % n_classes
    return np.where(changed, others, y).astype(y.dtype)


def _strata(dataset: Dataset) -> np.ndarray:
    """A continuous target has no classes to keep in proportion."""
    return dataset.y if dataset.classes else np.zeros(len(dataset.y), dtype=int)


def _fold(
    dataset: Dataset, how: Splitting, fold: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows outside one fold of a repeat, and those in it."""
    # Imported late, because planning a study without folds does not need scikit-learn.
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    drawn = np.sort(rng.permutation(len(dataset.y))[: how.sample])
    groups = None if dataset.groups is None else dataset.groups[drawn]
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    splitter = kind(how.folds, shuffle=True, random_state=draw_seed(rng))
    try:
        with warnings.catch_warnings(action="ignore"):  # A class may be rarer than the folds.
            folds = list(splitter.split(drawn, _strata(dataset)[drawn], groups))
    except ValueError:
        folds = []
    if not folds or not all(len(test) for _, test in folds):
        things = "rows of each class" if groups is None else "groups"
        raise UserError(f"too few {things} for {how.folds} folds. Lower resampling.folds.")
    return drawn[folds[fold][0]], drawn[folds[fold][1]]


def split_rows(
    dataset: Dataset, shares: Shares, rng: np.random.Generator, sample: int | None = None
) -> dict[str, np.ndarray]:
    """The row numbers of each part. Every class has a training row, however small it is."""
    return _divide(_strata(dataset), dataset.groups, shares.model_dump(), rng, sample)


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
