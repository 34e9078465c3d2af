"""Rows as one byte per cell, cut at thresholds that the full model itself uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.trees.form import Tree

MOST_THRESHOLDS = 126
MOST_COLUMNS = 256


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
    """

    columns: np.ndarray
    starts: np.ndarray
    thresholds: np.ndarray

    def codes(self, cells: np.ndarray) -> np.ndarray:
        """The bins of dense `cells`, of shape (rows, `columns`), as uint8."""
        return _codes(cells, self.starts, self.thresholds)


def bins_of(trees: Sequence[Tree]) -> Bins:
    """The columns that these trees test most often, and evenly spaced ranks of their thresholds."""
    column = np.concatenate([tree.column for tree in trees]).astype(np.intp)
    threshold = np.concatenate([tree.threshold for tree in trees])
    tests = np.bincount(column, minlength=1)
    count = np.clip(np.count_nonzero(tests), 1, MOST_COLUMNS)
    columns = np.sort(np.argsort(-tests, kind="stable")[:count])
    highest, ends = float(np.finfo(np.float32).max), []
    for position in columns:
        tested = threshold[column == position]
        tested = np.sort(tested[tested < highest])
        kept = np.unique(tested)
        if len(kept) > MOST_THRESHOLDS:
            kept = np.unique(tested[np.linspace(0, len(tested) - 1, MOST_THRESHOLDS).astype(int)])
        ends.append([*kept, highest, np.nan])
    return Bins(columns, np.cumsum([0, *map(len, ends)]), np.concatenate(ends))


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
