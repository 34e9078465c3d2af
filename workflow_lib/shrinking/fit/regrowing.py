"""The fit that grows new trees on the targets: a mean of them for a forest, and else a sum."""

from dataclasses import replace

import numpy as np

from workflow_lib.shrinking.fit.averaging import FOCUS, averaged
from workflow_lib.shrinking.fit.base import Budget
from workflow_lib.shrinking.fit.boosting import boosted
from workflow_lib.shrinking.options import Means, Options
from workflow_lib.shrinking.targets.distillation import Distillation, Targets
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.trees.form import TreeSum


class Regrowing:
    spends_leaves = True

    def __init__(self, teacher: Teacher, options: Options, rng: np.random.Generator) -> None:
        self.teacher = teacher
        self._distillation = Distillation(teacher, rng)
        self._focus = FOCUS if options.for_labels else 0.0

    @staticmethod
    def suits(teacher: Teacher, options: Options) -> bool:
        return options.means is Means.REGROW

    def within(self, budget: Budget) -> TreeSum:
        return self.fitted(self.targets(budget), budget)

    def targets(self, budget: Budget) -> Targets:
        """More leaves need more rows."""
        outline = self.teacher.outline
        if outline.averaged:
            count = 40_000 + 150 * budget.leaves**0.75
        else:  # Each class has its own trees, and they all learn from the same rows.
            count = 30_000 + 30 * budget.leaves / len(outline.base) ** 0.5
        return self._distillation.targets(1 if budget.rough else count)

    def fitted(self, targets: Targets, budget: Budget) -> TreeSum:
        outline, limits = self.teacher.outline, self.teacher.answer_range
        if outline.averaged:
            return averaged(outline, targets, budget, self._focus, limits)
        if limits is None:
            return boosted(outline, targets, budget)
        # Only a mean of bounded trees stays within a forest's range.
        mean = averaged(outline, targets, budget, self._focus, limits)
        trees = [replace(tree, values=tree.values / len(mean.trees)) for tree in mean.trees]
        return replace(mean, trees=trees)
