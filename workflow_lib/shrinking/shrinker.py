"""The road: model, teacher, targets, `TreeSum`, checked model."""

from dataclasses import replace

import numpy as np

from workflow_lib.shrinking.checks import checked_student
from workflow_lib.shrinking.fit.base import Budget, ByteFit
from workflow_lib.shrinking.fit.table import fit_for
from workflow_lib.shrinking.labels import GivenRows
from workflow_lib.shrinking.options import Options
from workflow_lib.shrinking.teachers.choosing import Teachers, teachers_of
from workflow_lib.trees.form import Model, TreeSum

LARGE_STUDENT = 100_000
"""A student needs no more leaves than its teacher has, or with other trees than this."""


class Shrinker:
    """One model and its rows, from which a student of any budget can be had.

    The teacher is asked once for all of them. Where a calibration holds several models, a budget
    counts for each, and the sizes are those of the first.
    """

    def __init__(self, teachers: Teachers, options: Options, rng: np.random.Generator) -> None:
        if teachers.wrapper is not None:  # Its threshold need not lie at a tie.
            options = replace(options, for_labels=False)
        self.teachers = teachers
        self._fits = [fit_for(teacher, options, rng) for teacher in teachers.each]
        first = teachers.each[0]
        self.n_rounds = first.n_rounds
        self.n_leaves = first.n_leaves
        self.most_leaves = first.n_leaves + first.n_rounds
        if not teachers.own_trees:
            self.most_leaves = max(self.most_leaves, LARGE_STUDENT)
        self.trees_per_round = 1 if first.outline.averaged else len(first.outline.base)
        self.spends_leaves = self._fits[0].spends_leaves
        self.spends_bytes = len(self._fits) == 1 and isinstance(self._fits[0], ByteFit)

    @classmethod
    def of(
        cls, model: Model, given: GivenRows, options: Options, rng: np.random.Generator
    ) -> "Shrinker":
        return cls(teachers_of(model, given, options, rng), options, rng)

    def forms(self, budget: Budget) -> list[TreeSum]:
        """Each teacher's student, not yet written."""
        return [fit.within(budget) for fit in self._fits]

    def written(self, forms: list[TreeSum]) -> Model:
        return self.teachers.together(map(checked_student, self.teachers.each, forms))

    def within(self, budget: Budget) -> Model:
        return self.written(self.forms(budget))

    def forms_within_bytes(self, most: float) -> list[TreeSum]:
        """The same for a fit that `spends_bytes`."""
        (fit,) = self._fits
        assert isinstance(fit, ByteFit)
        return [fit.within_bytes(most)]

    def of_size(self, size: int) -> Model:
        """A new model of `size` trees or rounds. All of a tree model's own give a plain copy."""
        forms = [
            teacher.outline
            if self.teachers.own_trees and size >= teacher.n_rounds
            else fit.within(Budget(teacher.leaves_of(size), size))
            for teacher, fit in zip(self.teachers.each, self._fits, strict=True)
        ]
        return self.written(forms)

    def first_rounds(self, size: int) -> Model:
        """The first trees or rounds of a tree model, untouched."""
        outlines = [teacher.outline for teacher in self.teachers.each]
        count = size * self.trees_per_round
        return self.written([replace(one, trees=one.trees[:count]) for one in outlines])

    def whole(self) -> Model | None:
        """A copy of the full model, if it can stand as its own student."""
        if not self.teachers.own_trees:
            return None
        return self.written([teacher.outline for teacher in self.teachers.each])
