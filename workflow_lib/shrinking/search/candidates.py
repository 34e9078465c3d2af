"""The small models that a tolerance's search may try, and whether each passes its exams."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from workflow_lib.core.metric import Answers
from workflow_lib.shrinking.fit.base import Budget, Effort
from workflow_lib.shrinking.search.criteria import Criterion
from workflow_lib.shrinking.search.judges import Judge, answers_of, joined
from workflow_lib.shrinking.shrinker import Shrinker
from workflow_lib.trees.form import Model

LEAST_LEAVES = 16
LEAF_STEP = 2**0.5

TREE_COST = 3.0
"""About what scikit-learn's pickle takes for a tree, in leaves."""


class Candidate(Protocol):
    def made_by(self, source: Shrinker, final: Shrinker) -> Model:
        """The student of `source`, which is the `final` shrinker or that of a copy."""


@dataclass(frozen=True)
class AtStep:
    """The student at a step of the search: of so many trees, or of the step's `leaves`."""

    step: int

    @classmethod
    def within(cls, leaves: float) -> "AtStep":
        return cls(max(int(np.log(leaves / LEAST_LEAVES) / np.log(LEAF_STEP)) + 1, 1))

    @property
    def leaves(self) -> float:
        return LEAST_LEAVES * LEAF_STEP ** (self.step - 1)

    def made_by(self, source: Shrinker, final: Shrinker) -> Model:
        if not source.spends_leaves:
            return source.of_size(self.step)
        leaves = self.leaves * source.n_leaves / final.n_leaves
        # A copy's fit hurries, which errs towards more leaves.
        effort = Effort.FULL if source is final else Effort.TO_REHEARSE
        least = source.trees_per_round * (2 + TREE_COST)
        return source.within(Budget(max(leaves, least), None, TREE_COST, effort))


@dataclass(frozen=True)
class FirstTrees:
    """This share of the model's own trees or rounds, untouched."""

    share: float

    def made_by(self, source: Shrinker, final: Shrinker) -> Model:
        return source.first_rounds(max(int(self.share * source.n_rounds), 1))


class Examiner:
    """Makes each candidate once for each exam, and only when its answers are needed."""

    def __init__(self, judge: Judge, criterion: Criterion) -> None:
        self._judge = judge
        self._criterion = criterion
        self._students: dict[Candidate, Model] = {}
        self._said: dict[Candidate, list[Answers]] = {}

    def passes(self, candidate: Candidate) -> bool:
        if self._is_hopeless(candidate):
            return False
        return self._criterion.holds(self.answers(candidate), self._judge.full)

    def losses(self) -> dict[Candidate, float]:
        """Of the candidates that have sat all exams."""
        return {
            candidate: self._criterion.loss(joined(said), self._judge.full)
            for candidate, said in self._said.items()
            if len(said) == len(self._judge.exams)
        }

    def keeps_scarce_classes(self, candidate: Candidate) -> bool:
        if not self._criterion.guards:
            return True
        return not self._judge.loses_a_scarce_class(self.student(candidate))

    def student(self, candidate: Candidate) -> Model:
        """The one that would be returned."""
        if candidate not in self._students:
            final = self._judge.shrinker
            self._students[candidate] = candidate.made_by(final, final)
        return self._students[candidate]

    def answers(self, candidate: Candidate, n_exams: int | None = None) -> Answers:
        """What it says in the first exams, or in all."""
        judge, said = self._judge, self._said.setdefault(candidate, [])
        for exam in judge.exams[len(said) : n_exams]:
            if exam.shrinker is judge.shrinker:
                student = self.student(candidate)
            else:
                student = candidate.made_by(exam.shrinker, judge.shrinker)
            said.append(answers_of(student, exam.X, exam.full.y, judge.classes))
        return joined(said[:n_exams])

    def _is_hopeless(self, candidate: Candidate) -> bool:
        """By the first folds. The others' students need not be fitted then."""
        full = [exam.full for exam in self._judge.exams]
        return any(
            self._criterion.is_hopeless(self.answers(candidate, count), joined(full[:count]))
            for count in range(1, len(full))
        )
