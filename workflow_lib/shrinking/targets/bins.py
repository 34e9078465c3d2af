"""Rows as one byte per cell, cut at thresholds that the full model itself uses."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from workflow_lib.core.compiled import kernel
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.trees.form import Tree, nodes_of

MOST_THRESHOLDS = 126
MOST_COLUMNS = 256
MOST_GROUPS = 255
"""With the missing values, that many groups of categories fill a byte."""


@dataclass(frozen=True)
class Bins:
    """The splits that a new tree may choose from.

    A cell's bin is the number of its column's thresholds below it. Missing values have a bin of
    their own, after the highest.

    Attributes
    ----------
    columns : (columns,)
        The model's column behind each binned one.
    starts : (columns + 1,)
        Where each column's bins begin in `thresholds`.
    thresholds : (bins,)
        The upper end of each bin. A column ends with the highest float32, and with NaN.
    categories : dict of (codes,)
        For each binned column of categories, by its position, the bin of each code.
    """

    columns: np.ndarray
    starts: np.ndarray
    thresholds: np.ndarray
    categories: dict[int, np.ndarray] = field(default_factory=dict)

    def codes(self, cells: np.ndarray) -> np.ndarray:
        """The bins of dense `cells`, of shape (rows, `columns`), as uint8."""
        codes = _codes(cells, self.starts, self.thresholds)
        for position, groups in self.categories.items():
            known = (cells[:, position] >= 0) & (cells[:, position] < len(groups))
            codes[:, position] = groups.max() + 1
            codes[known, position] = groups[cells[known, position].astype(int)]
        return codes


def bins_for(teacher: Teacher) -> Bins:
    if teacher.outline.trees:
        return bins_of(teacher.outline.trees, teacher.outline.n_categories)
    columns = np.sort(
        teacher.columns[
            np.argsort(-teacher.importance[teacher.columns], kind="stable")[:MOST_COLUMNS]
        ]
    )
    rows = teacher.rows[:: -(-teacher.rows.shape[0] // 50_000)][:, columns]
    rows = rows.toarray() if sparse.issparse(rows) else rows
    highest, categories = float(np.finfo(np.float32).max), {}
    ends: list[list[float]] = []
    for column, cells in zip(columns, rows.T, strict=True):
        cells = np.sort(cells[np.abs(cells) < highest]).astype(float)
        distinct = np.unique(cells)
        kept = distinct[:-1] / 2 + distinct[1:] / 2
        if len(kept) > MOST_THRESHOLDS:
            ranks = cells[np.linspace(0, len(cells) - 1, MOST_THRESHOLDS).astype(int)]
            kept = kept[np.unique(np.searchsorted(kept, ranks).clip(max=len(kept) - 1))]
        if n_codes := teacher.outline.n_categories[column]:
            groups = categories[len(ends)] = np.minimum(np.arange(n_codes), MOST_GROUPS - 1)
            kept = np.arange(groups.max())
        ends.append([*kept, highest, np.nan])
    return Bins(columns, np.cumsum([0, *map(len, ends)]), np.concatenate(ends), categories)


def bins_of(trees: Sequence[Tree], n_categories: np.ndarray | None = None) -> Bins:
    """The columns that these trees test most often, and evenly spaced ranks of their thresholds."""
    column = np.concatenate([tree.column for tree in trees]).astype(np.intp)
    threshold = np.concatenate([tree.threshold for tree in trees])
    tests = np.bincount(column, minlength=1)
    count = np.clip(np.count_nonzero(tests), 1, MOST_COLUMNS)
    columns = np.sort(np.argsort(-tests, kind="stable")[:count])
    highest, categories = float(np.finfo(np.float32).max), {}
    ends: list[list[float]] = []
    for position in columns:
        tested = threshold[column == position]
        tested = np.sort(tested[tested < highest])
        kept = np.unique(tested)
        if len(kept) > MOST_THRESHOLDS:
            kept = np.unique(tested[np.linspace(0, len(tested) - 1, MOST_THRESHOLDS).astype(int)])
        if n_categories is not None and n_categories[position]:
            groups = categories[len(ends)] = _groups(trees, position, n_categories[position])
            kept = np.arange(groups.max())
        ends.append([*kept, highest, np.nan])
    return Bins(columns, np.cumsum([0, *map(len, ends)]), np.concatenate(ends), categories)


def _groups(trees: Sequence[Tree], column: int, n_codes: int) -> np.ndarray:
    """Each category's bin. If they are too many, those that the trees treat alike share one."""
    if n_codes <= MOST_GROUPS:
        return np.arange(n_codes)
    effect = np.zeros(n_codes)
    for tree in trees:
        nodes = nodes_of(tree)
        for split in np.flatnonzero(tree.column == column):
            left, right = nodes.values[nodes.children[split], 0]
            effect += (right - left) * nodes.rows[split] * tree.categories_right[split, :n_codes]
    levels, rank = np.unique(effect, return_inverse=True)
    return rank * min(len(levels), MOST_GROUPS) // len(levels)


@kernel
def _codes(cells: np.ndarray, starts: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    codes = np.empty(cells.shape, dtype=np.uint8)
    for column in range(cells.shape[1]):
        own = thresholds[starts[column] : starts[column + 1] - 1]
        for row in range(len(cells)):
            value, low, count = cells[row, column], 0, len(own)
            while count > 1:
                low += (own[low + count // 2 - 1] < value) * (count // 2)
                count -= count // 2
            codes[row, column] = len(own) if np.isnan(value) else low
    return codes
