"""The fit for C. Its trees share thresholds and have short leaves, so more of them fit.

A hasty sketch with every threshold shows which are worth their bytes. The usual fit then runs on
those alone.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from workflow_lib.core.chunks import chunks
from workflow_lib.model_files.c.file import CHeader
from workflow_lib.shrinking.fit.averaging import tree_count
from workflow_lib.shrinking.fit.base import Budget, Effort
from workflow_lib.shrinking.fit.boosting import ROUNDS
from workflow_lib.shrinking.fit.compact_leaves import nearest_votes, on_grid, vote_bytes
from workflow_lib.shrinking.fit.compact_thresholds import (
    SharedThresholds,
    between_float32s,
    shared_thresholds,
    with_shared_gap_sides,
)
from workflow_lib.shrinking.fit.cutting import trimmed
from workflow_lib.shrinking.fit.regrowing import Regrowing
from workflow_lib.shrinking.options import Options
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.trees.form import TreeSum
from workflow_lib.trees.models import write

QUESTION_BYTES = 5
QUESTION_SHARE = 0.2
"""Of the tables' bytes, this share goes to thresholds."""

NODE_BITS = 16
"""A split takes two bytes if its question and the size of its left side fit these bits together."""

FEW_QUESTIONS = 256
MORE_QUESTIONS = 512
"""Twice the questions halve the trees, so they are taken only if most of them are wanted."""

MOST_NARROW_ROUNDS = 48
"""More rounds than this take too long to fit. A larger student has splits of four bytes."""

VOTING_TREES = 0.7
"""A vote names one class, so such trees do better fewer and deeper: this share of the usual."""

SKETCH_LEAVES = 1500
TEACHER_SIZES = 4
"""More leaves than so many times the teacher's add nothing."""

AIM = 1.01
MOST_TRIMMED = 0.08
"""A fit aims a little high, since dropping its weakest splits is quicker than fitting again."""

FULL_ENOUGH = 0.965
TRIES = 3


@dataclass(frozen=True)
class CompactLayout:
    """The shape that a student is to have in C.

    Attributes
    ----------
    largest_tree : int or None
        The leaves that a tree may have if its splits are to take two bytes, or None for four.
    """

    thresholds: SharedThresholds
    largest_tree: int | None


class Compact(Regrowing):
    def __init__(self, teacher: Teacher, options: Options, rng: np.random.Generator) -> None:
        super().__init__(teacher, options, rng)
        outline = teacher.outline
        self._leaf_bytes = 1
        self._most_leaves = TEACHER_SIZES * teacher.n_leaves
        self._trees_per_round = 1 if outline.averaged else len(outline.base)
        self._has_votes = outline.averaged and len(outline.base) > 2
        if self._has_votes:
            self._leaf_bytes = vote_bytes(len(outline.base))
            self._averaging = replace(self._averaging, leaf_form=nearest_votes)

    @staticmethod
    def suits(teacher: Teacher, options: Options) -> bool:
        return options.format == CHeader.name and Regrowing.suits(teacher, options)

    def within(self, budget: Budget) -> TreeSum:
        table_bytes = budget.leaves * (2 + self._leaf_bytes) / (1 - QUESTION_SHARE)
        return self._fitted_in(self._layout(table_bytes), budget)

    def within_bytes(self, most: float) -> TreeSum:
        """The largest student that fits, or else the smallest."""
        best, least = self._smallest
        if most <= least:
            return best
        layout = self._layout(most - least)
        per_leaf = self._leaf_bytes + (2 if layout.largest_tree else 4)
        leaves = AIM * (most - least - QUESTION_BYTES * layout.thresholds.count) / per_leaf
        leaves = min(leaves + 2 * self._trees_per_round, self._most_leaves)
        taken = least
        for _ in range(TRIES):
            form = self._fitted_in(layout, self._budget(leaves, layout))
            grown = _count_leaves(form)
            size = self._weigh(form)
            fitting, fitting_size = self._cut_to(form, size, most, per_leaf)
            if min(taken, FULL_ENOUGH * most) <= fitting_size <= most:
                best = fitting
                taken = fitting_size
                exhausted = grown < 0.8 * leaves or leaves >= self._most_leaves
                barely_cut = _count_leaves(fitting) >= (1 - MOST_TRIMMED) * grown - 2
                if barely_cut and (taken >= FULL_ENOUGH * most or exhausted):
                    break
            leaves = max(grown * (most - least) / max(size - least, 1) * AIM, 2)
            leaves = min(leaves, self._most_leaves)
        return best

    def _layout(self, table_bytes: float) -> CompactLayout:
        questions = max(int(QUESTION_SHARE * table_bytes / QUESTION_BYTES), 1)
        leaves = min((1 - QUESTION_SHARE) * table_bytes / (2 + self._leaf_bytes), self._most_leaves)
        least_tree = leaves / self._trees_per_round / MOST_NARROW_ROUNDS
        if least_tree <= _largest_tree(MORE_QUESTIONS):
            wants_more = questions > (FEW_QUESTIONS + MORE_QUESTIONS) / 2
            questions = min(questions, MORE_QUESTIONS if wants_more else FEW_QUESTIONS)
        sketched = max(min(leaves, SKETCH_LEAVES), 2 * self._trees_per_round)
        targets = self.targets(Budget(sketched, effort=Effort.TO_SKETCH))
        sketch = self.fitted(targets, Budget(sketched, effort=Effort.TO_WEIGH))
        thresholds = shared_thresholds(sketch, targets.rows, self._gaps, questions)
        largest = _largest_tree(max(thresholds.count, FEW_QUESTIONS))
        return CompactLayout(thresholds, largest if least_tree <= largest else None)

    @property
    def _is_mean(self) -> bool:
        return self.teacher.outline.averaged or self.teacher.answer_range is not None

    def _budget(self, leaves: float, layout: CompactLayout) -> Budget:
        budget = Budget(leaves)
        if layout.largest_tree is None:
            return budget
        fewest = int(np.ceil(leaves / layout.largest_tree / self._trees_per_round))
        if self._is_mean:
            usual = tree_count(budget, self.teacher.outline.classes is None)
            if self._has_votes:
                usual = round(VOTING_TREES * usual)
            return replace(budget, rounds=max(usual, fewest))
        usual = int(ROUNDS * (leaves / self._trees_per_round) ** 0.5)
        return replace(budget, rounds=max(usual, fewest), largest_tree=layout.largest_tree)

    def _fitted_in(self, layout: CompactLayout, budget: Budget) -> TreeSum:
        targets = layout.thresholds.applied_to(self.targets(budget))
        form = with_shared_gap_sides(on_grid(self.fitted(targets, budget)), self._gaps)
        if form.dtype is np.float32:
            return form
        trees = [replace(tree, threshold=between_float32s(tree.threshold)) for tree in form.trees]
        return replace(form, trees=trees)

    def _cut_to(self, form: TreeSum, size: int, most: float, per_leaf: int) -> tuple[TreeSum, int]:
        """Without its weakest splits, until it fits or has only roots."""
        while size > most:
            fewer = trimmed(form, int(np.ceil((size - most) / per_leaf)))
            if fewer.n_nodes == form.n_nodes:
                break
            form = fewer
            size = self._weigh(form)
        return form, size

    def _weigh(self, form: TreeSum) -> int:
        return CHeader().size(write(self.teacher.shell, form), self.teacher.given.X)

    @cached_property
    def _smallest(self) -> tuple[TreeSum, int]:
        """One round of stumps, and its bytes."""
        form = self.within(Budget(2 * self._trees_per_round, 1, effort=Effort.TO_SKETCH))
        return form, self._weigh(form)

    @cached_property
    def _gaps(self) -> np.ndarray:
        """Which columns have a missing value in the given rows."""
        rows = self.teacher.rows
        parts = (rows[chunk] for chunk in chunks(*rows.shape))
        dense = (part.toarray() if sparse.issparse(part) else part for part in parts)
        return np.any([np.isnan(part).any(axis=0) for part in dense], axis=0)


def _largest_tree(n_questions: int) -> int:
    return 2**NODE_BITS >> (n_questions - 1).bit_length()


def _count_leaves(form: TreeSum) -> int:
    return sum(len(tree.values) for tree in form.trees)
