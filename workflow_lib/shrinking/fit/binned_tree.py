"""A tree while it is being fitted, whose splits name bins and not thresholds."""

from dataclasses import dataclass, replace

import numpy as np

from workflow_lib.core.compiled import lean_helper, lean_kernel
from workflow_lib.shrinking.targets.binned_rows import BinnedRows
from workflow_lib.shrinking.targets.bins import Bins
from workflow_lib.trees.form import Tree

CODES = 256


@dataclass(frozen=True)
class BinnedTree:
    """Splits and leaves are numbered as in a `Tree`.

    Attributes
    ----------
    column : (splits,) uint32
        A position among the binned columns.
    sides : (splits, CODES) uint8
        1 for each of that column's bins that goes right. That serves numbers, categories and gaps.
    children : (splits, 2) int32
    values : (leaves, outputs)
    bounds : (leaves, 2)
        What a single output must stay within, for the tree to keep its guarantees.
    leaves : (rows,) uint32
        The leaf of each row that it is fitted on.
    """

    column: np.ndarray
    sides: np.ndarray
    children: np.ndarray
    values: np.ndarray
    bounds: np.ndarray
    leaves: np.ndarray

    def on(self, rows: BinnedRows) -> "BinnedTree":
        """The same tree, to be fitted on other rows."""
        return replace(self, leaves=leaves_of(self.column, self.sides, self.children, rows))

    def as_tree(self, bins: Bins, n_categories: np.ndarray) -> Tree:
        """In the model's own columns, which have these `n_categories`."""
        missing = np.diff(bins.starts)[self.column] - 1
        missing_right = self.sides[np.arange(len(missing)), missing] == 1
        n_left = np.count_nonzero((self.sides == 0) & (np.arange(CODES) < missing[:, None]), axis=1)
        threshold = bins.thresholds[bins.starts[self.column] + n_left - 1]
        by_category = np.flatnonzero(np.isin(self.column, list(bins.categories)))
        right = np.zeros((0, 0), dtype=bool)
        if len(by_category):
            threshold[by_category] = np.nan
            # A category that the model does not know goes with the missing values.
            right = np.tile(missing_right[:, None], n_categories.max() + 1)
        for split in by_category:
            groups = bins.categories[self.column[split]]
            right[split, : len(groups)] = self.sides[split, groups]
        return Tree(
            bins.columns[self.column].astype(np.uint32),
            threshold,
            missing_right,
            self.children,
            self.values,
            np.bincount(self.leaves, minlength=len(self.values)),
            categories_right=right,
        )


def leaves_of(
    column: np.ndarray, sides: np.ndarray, children: np.ndarray, rows: BinnedRows
) -> np.ndarray:
    """Each row's leaf in the tree with these splits."""
    reached = np.full(len(rows), 0 if len(column) else -1, dtype=np.int32)
    every = np.arange(len(rows), dtype=np.uint32)
    descend(column, sides, children, rows.codes, every, reached, np.empty_like(every))
    return (~reached).view(np.uint32)


@lean_kernel
def descend(
    column: np.ndarray,
    sides: np.ndarray,
    children: np.ndarray,
    codes: np.ndarray,
    rows: np.ndarray,
    reached: np.ndarray,
    walking: np.ndarray,
) -> None:
    """Move each of the `rows` from the node in `reached` to its leaf. `walking` is scratch.

    All rows descend a level at a time, which needs no branch on the data. Those that have arrived
    leave in a pass of their own, so that no step waits for the step before it.
    """
    for slot in range(len(rows)):
        walking[slot] = slot
    count = len(rows)
    while count:
        kept = np.uint64(0)
        for slot in walking[:count]:
            walking[kept] = slot
            kept += np.uint64(reached[slot] >= 0)
        count = int(np.int64(kept))
        for slot in walking[:count]:
            node = np.uint32(reached[slot])
            reached[slot] = children[node, sides[node, codes[column[node], rows[slot]]]]


@lean_helper
def part_rows(rows: np.ndarray, cells: np.ndarray, sides: np.ndarray, spare: np.ndarray) -> int:
    """Put the rows that go left first, keeping their order, and return how many they are."""
    n_left = n_right = np.uint64(0)
    for row in rows:
        rows[n_left] = row
        spare[n_right] = row
        step = np.uint64(sides[cells[row]])
        n_left += np.uint64(1) - step
        n_right += step
    for at in range(n_right):
        rows[n_left + np.uint64(at)] = spare[at]
    return np.int64(n_left)  # type: ignore[return-value]
