"""Rows as one byte per cell, cut where the teacher's trees cut them, or else at even ranks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from workflow_lib.core.compiled import lean_kernel
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.trees.form import Tree
from workflow_lib.trees.nodes import nodes_of

MOST_THRESHOLDS = 126
MOST_COLUMNS = 256
MOST_GROUPS = 255
"""With the missing values, that many groups of categories fill a byte."""

RANKED_ROWS = 20_000
HIGHEST = float(np.finfo(np.float32).max)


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

    @classmethod
    def of(
        cls, columns: np.ndarray, cuts: Sequence[np.ndarray], categories: dict[int, np.ndarray]
    ) -> "Bins":
        """From each column's rising thresholds. Those of a column of categories are not used."""
        ends = [
            np.append(
                np.arange(categories[at].max()) if at in categories else own, [HIGHEST, np.nan]
            )
            for at, own in enumerate(cuts)
        ]
        return cls(columns, np.cumsum([0, *map(len, ends)]), np.concatenate(ends), categories)

    def codes(self, cells: np.ndarray) -> np.ndarray:
        """The bins of dense `cells`, (rows, `columns`), as uint8 of shape (`columns`, rows)."""
        by_column = np.array(cells.T, dtype=float, order="C")
        codes = np.empty(by_column.shape, dtype=np.uint8)
        _find_codes(by_column, self.starts, self.thresholds, codes)
        for position, groups in self.categories.items():
            known = (by_column[position] >= 0) & (by_column[position] < len(groups))
            codes[position] = groups.max() + 1
            codes[position, known] = groups[by_column[position, known].astype(int)]
        return codes


def bins_for(teacher: Teacher) -> Bins:
    if teacher.outline.trees:
        return _from_trees(teacher.outline.trees, teacher.outline.n_categories)
    return _from_rows(teacher)


def _from_trees(trees: Sequence[Tree], n_categories: np.ndarray) -> Bins:
    """The columns that these trees test most often, and evenly spaced ranks of their thresholds."""
    column = np.concatenate([tree.column for tree in trees]).astype(np.intp)
    threshold = np.concatenate([tree.threshold for tree in trees])
    tests = np.bincount(column, minlength=1)
    count = np.clip(np.count_nonzero(tests), 1, MOST_COLUMNS)
    columns = np.sort(np.argsort(-tests, kind="stable")[:count])
    by_column, ends = threshold[np.argsort(column, kind="stable")], np.cumsum(tests)
    cuts = []
    for one in columns:
        tested = np.sort(by_column[ends[one] - tests[one] : ends[one]])
        cuts.append(_spread(tested[tested < HIGHEST]))
    categories = {
        position: _groups(_effects(trees, one, n_categories[one]))
        for position, one in enumerate(columns)
        if n_categories[one]
    }
    return Bins.of(columns, cuts, categories)


def _from_rows(teacher: Teacher) -> Bins:
    """The most important columns, cut midway between their values."""
    ranking = np.argsort(-teacher.importance[teacher.columns], kind="stable")
    columns = np.sort(teacher.columns[ranking[:MOST_COLUMNS]])
    spaced = slice(None, None, -(-len(teacher.given) // RANKED_ROWS))
    rows = teacher.rows[spaced][:, columns]
    rows = rows.toarray() if sparse.issparse(rows) else rows
    n_categories = teacher.outline.n_categories[columns]
    cuts, categories = [], {}
    for position, cells in enumerate(rows.T.astype(float)):
        cells = cells[np.abs(cells) < HIGHEST]
        distinct, counts = np.unique(cells, return_counts=True)
        between = distinct[:-1] / 2 + distinct[1:] / 2
        # A value that many rows share takes no more than a few of the thresholds.
        cuts.append(
            _spread(np.repeat(between, counts[:-1].clip(max=1 + len(cells) // MOST_THRESHOLDS)))
        )
        if n_categories[position]:
            categories[position] = np.arange(n_categories[position])
    crowded = [position for position, groups in categories.items() if len(groups) > MOST_GROUPS]
    answers = teacher.reply(teacher.numbers[spaced]).answers[:, -1] if crowded else np.zeros(0)
    for position in crowded:
        known = ~np.isnan(rows[:, position])
        codes, size = rows[known, position].astype(int), n_categories[position]
        sums = np.bincount(codes, answers[known] - answers.mean(), size)
        categories[position] = _groups(sums / (np.bincount(codes, minlength=size) + 1))
    return Bins.of(columns, cuts, categories)


def _spread(thresholds: np.ndarray) -> np.ndarray:
    """The distinct ones of these sorted thresholds, or of too many, evenly spaced ranks."""
    distinct = np.unique(thresholds)
    if len(distinct) <= MOST_THRESHOLDS:
        return distinct
    return np.unique(thresholds[np.linspace(0, len(thresholds) - 1, MOST_THRESHOLDS).astype(int)])


def _effects(trees: Sequence[Tree], column: int, n_codes: int) -> np.ndarray:
    """How far each category moves the answers. Few categories need not be ranked."""
    effects = np.zeros(n_codes)
    for tree in trees if n_codes > MOST_GROUPS else ():
        nodes = nodes_of(tree)
        for split in np.flatnonzero(tree.column == column):
            left, right = nodes.values[nodes.children[split], 0]
            effects += (right - left) * nodes.rows[split] * tree.categories_right[split, :n_codes]
    return effects


def _groups(effects: np.ndarray) -> np.ndarray:
    """Each category's bin. If they are too many, those with like effects share one."""
    if len(effects) <= MOST_GROUPS:
        return np.arange(len(effects))
    levels, rank = np.unique(effects, return_inverse=True)
    return rank * min(len(levels), MOST_GROUPS) // len(levels)


@lean_kernel
def _find_codes(
    cells: np.ndarray, starts: np.ndarray, thresholds: np.ndarray, codes: np.ndarray
) -> None:
    """A binary search whose steps all rows take together, which needs no branch on the data."""
    for column in range(len(cells)):
        own = thresholds[starts[column] : starts[column + 1] - 1]
        values, found = cells[column], codes[column]
        for row in range(len(values)):
            found[row] = 0
        count = len(own)
        while count > 1:
            half = np.uint8(count // 2)
            middles = own[half - 1 :]
            for row in range(len(values)):
                found[row] += half * (middles[found[row]] < values[row])
            count -= count // 2
        for row in range(len(values)):
            found[row] = len(own) if np.isnan(values[row]) else found[row]
