"""Keeping a boosted model's first rounds, untouched."""

from dataclasses import replace

import numpy as np

from workflow_lib.shrinking.fit.base import Budget
from workflow_lib.shrinking.options import Means, Options
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.trees.form import TreeSum


class FirstRounds:
    spends_leaves = False

    def __init__(self, teacher: Teacher, options: Options, rng: np.random.Generator) -> None:
        self._full = teacher.outline

    @staticmethod
    def suits(teacher: Teacher, options: Options) -> bool:
        return options.means is Means.KEEP

    def within(self, budget: Budget) -> TreeSum:
        assert budget.rounds
        return replace(self._full, trees=self._full.trees[: budget.rounds * len(self._full.base)])
