"""The fit that grows new trees on the targets: a mean of them for a forest, and else a sum."""

from dataclasses import replace

import numpy as np

from workflow_lib.shrinking.fit.averaging import FOCUS, MOST_OUTPUTS, Averaging
from workflow_lib.shrinking.fit.base import Budget, Effort
from workflow_lib.shrinking.fit.boosting import Boosting
from workflow_lib.shrinking.options import Means, Options
from workflow_lib.shrinking.targets.distillation import Distillation, Targets
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.trees.form import TreeSum

HURRIED_ROWS = {Effort.TO_WEIGH: 2048, Effort.TO_SKETCH: 16_384}
REHEARSED_SHARE = 0.3


class Regrowing:
    spends_leaves = True

    def __init__(self, teacher: Teacher, options: Options, rng: np.random.Generator) -> None:
        self.teacher = teacher
        self._distillation = Distillation(teacher, rng)
        focus = FOCUS if options.for_labels else 0.0
        self._averaging = Averaging(teacher.outline, teacher.answer_range, focus, teacher.threads)
        self._boosting = Boosting(teacher.outline)

    @staticmethod
    def suits(teacher: Teacher, options: Options) -> bool:
        return options.means is Means.REGROW

    def within(self, budget: Budget) -> TreeSum:
        return self.fitted(self.targets(budget), budget)

    def targets(self, budget: Budget) -> Targets:
        """More leaves need more rows. With more classes, each row says more."""
        outline = self.teacher.outline
        if outline.averaged and len(outline.base) > MOST_OUTPUTS:
            count = 16_000 + 70 * budget.leaves**0.7
        elif outline.averaged:
            count = 56_000 + 260 * budget.leaves**0.75 / max(len(outline.base) - 1, 1) ** 0.25
        else:  # Each class has its own trees, and they all learn from the same rows.
            count = 34_000 + 32 * budget.leaves / len(outline.base) ** 0.5
        count *= REHEARSED_SHARE if budget.effort is Effort.TO_REHEARSE else 1
        return self._distillation.targets(HURRIED_ROWS.get(budget.effort, count))

    def fitted(self, targets: Targets, budget: Budget) -> TreeSum:
        if self.teacher.outline.averaged:
            return self._averaging.fitted(targets, budget)
        if self.teacher.answer_range is None or self.teacher.outline.link != "identity":
            return self._boosting.fitted(targets, budget)
        # Only a mean of bounded trees stays within a forest's range.
        mean = self._averaging.fitted(targets, budget)
        trees = [replace(tree, values=tree.values / len(mean.trees)) for tree in mean.trees]
        return replace(mean, trees=trees)
