"""A few thresholds that all splits share. In C each one takes five bytes, and a split two."""

from dataclasses import dataclass, replace

import numpy as np

from workflow_lib.shrinking.targets.binned_rows import BinnedRows
from workflow_lib.shrinking.targets.bins import HIGHEST, Bins
from workflow_lib.shrinking.targets.distillation import Targets
from workflow_lib.trees.form import TreeSum
from workflow_lib.trees.nodes import nodes_of

REACH = 0.25
"""A threshold stands in for another in part, if less than this share of the rows lies between."""

GAIN_POWER = 0.5
"""Small splits are many, and would count for nothing beside the roots if gains were just added."""


@dataclass(frozen=True)
class SharedThresholds:
    """For each binned column that is kept, by its position, the bins after which it may be cut.

    `count` is how many distinct questions the trees are expected to ask.
    """

    kept: dict[int, np.ndarray]
    count: int

    def applied_to(self, targets: Targets) -> Targets:
        """The same rows in coarser bins."""
        old = targets.rows.bins
        cuts = []
        codes: list[np.ndarray] = []
        categories = {}
        for position, kept in self.kept.items():
            own = targets.rows.codes[position]
            cuts.append(old.thresholds[old.starts[position] + kept])
            if position in old.categories:
                categories[len(codes)] = old.categories[position]
            else:
                new = np.searchsorted(
                    kept, np.arange(old.starts[position + 1] - old.starts[position])
                )
                new[-1] = len(kept) + 1  # The bin of missing values.
                own = new.astype(np.uint8)[own]
            codes.append(own)
        bins = Bins.of(old.columns[list(self.kept)], cuts, categories)
        return replace(targets, rows=BinnedRows.of(bins, np.array(codes)))


def shared_thresholds(
    sketch: TreeSum, rows: BinnedRows, gaps: np.ndarray, most: int
) -> SharedThresholds:
    """The thresholds that best stand in for those of a `sketch`, which was free to use any.

    They are chosen one by one, each for the gain that it adds to the sketch's splits. Ties go to
    the first column and the lowest threshold. In a column with `gaps`, a threshold counts twice,
    as missing values may go either way. Sets of categories are not restricted, but count too.
    """
    bins = rows.bins
    column = np.concatenate([tree.column for tree in sketch.trees])
    threshold = np.concatenate([tree.threshold for tree in sketch.trees])
    worth = np.concatenate([nodes_of(tree).gain for tree in sketch.trees]) ** GAIN_POWER
    position = np.searchsorted(bins.columns, column)
    used = np.unique(position).tolist() or [0]
    columns = {
        at: _Candidates(rows, at, threshold[position == at], worth[position == at])
        for at in used
        if at not in bins.categories
    }
    count = min(_free_questions(sketch), most // 2)
    while columns and count < most:
        best = max(columns, key=lambda at: columns[at].best_gain)
        if columns[best].best_gain <= 0:
            break
        cost = 1 + gaps[bins.columns[best]]
        if count and count + cost > most:
            break
        columns[best].take_best()
        count += cost
    kept = {
        at: np.sort(np.array(columns[at].taken if at in columns else [], dtype=np.intp))
        for at in used
        if at not in columns or columns[at].taken or gaps[bins.columns[at]]
    }
    return SharedThresholds(kept or {used[0]: np.zeros(0, dtype=np.intp)}, int(count))


def _free_questions(form: TreeSum) -> int:
    """How many distinct splits part categories, or part gaps from all numbers."""
    return len(
        {
            (tree.column[split], tree.categories_right[split : split + 1].tobytes())
            for tree in form.trees
            for split in np.flatnonzero(~(tree.threshold < HIGHEST))
        }
    )


class _Candidates:
    """One column's thresholds, and how well those that are `taken` serve the sketch's splits."""

    def __init__(self, rows: BinnedRows, at: int, tested: np.ndarray, worth: np.ndarray) -> None:
        thresholds = rows.bins.thresholds[rows.bins.starts[at] : rows.bins.starts[at + 1] - 2]
        count = len(thresholds)
        share_below = np.bincount(rows.codes[at], minlength=count)[:count].cumsum() / len(rows)
        # Measured so, the same share of rows is a longer way in a column's thin tails.
        place = np.arcsin(2 * share_below - 1) / np.pi
        self._likeness = (1 - np.abs(place[:, None] - place) / REACH).clip(min=0)
        self._worth = np.bincount(np.searchsorted(thresholds, tested), worth, count + 1)[:count]
        self._served = np.zeros(count)
        self.taken: list[int] = []
        self._rank()

    def take_best(self) -> None:
        self.taken.append(self._best)
        self._served = np.maximum(self._served, self._likeness[self._best])
        self._rank()

    def _rank(self) -> None:
        gains = np.append((self._likeness - self._served).clip(min=0) @ self._worth, 0)
        self._best = int(gains.argmax())
        self.best_gain = float(gains[self._best])


def with_shared_gap_sides(form: TreeSum, gaps: np.ndarray) -> TreeSum:
    """In a column without `gaps`, a threshold sends missing values one way: its splits' majority's.

    A split counts by its rows.
    """
    column = np.concatenate([tree.column for tree in form.trees])
    threshold = np.concatenate([tree.threshold for tree in form.trees])
    right = np.concatenate([tree.missing_right for tree in form.trees])
    rows = np.concatenate([nodes_of(tree).rows[: len(tree.column)] for tree in form.trees])
    free = ~gaps[column] & (threshold < HIGHEST)
    same = np.unique(np.column_stack([column, threshold])[free], axis=0, return_inverse=True)[1]
    same = same.ravel()
    right[free] = (np.bincount(same, np.where(right, rows, -rows)[free]) > 0)[same]
    sides = np.split(right, np.cumsum([len(tree.column) for tree in form.trees])[:-1])
    pairs = zip(form.trees, sides, strict=True)
    return replace(form, trees=[replace(tree, missing_right=own) for tree, own in pairs])


def between_float32s(thresholds: np.ndarray) -> np.ndarray:
    """The nearest thresholds that part float64 values as they part them rounded to float32."""
    finite = np.abs(thresholds) < HIGHEST
    below = np.where(finite, thresholds, 0).astype(np.float32)
    middle = below / np.float64(2) + np.nextafter(below, np.float32("inf")) / np.float64(2)
    middle = np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))
    return np.where(finite, middle, thresholds)
