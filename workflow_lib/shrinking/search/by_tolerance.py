"""The smallest student that loses at most a tolerance, given a way to judge one."""

import warnings
from dataclasses import replace
from functools import cached_property

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.metric import Metric
from workflow_lib.shrinking.account import Account
from workflow_lib.shrinking.search.candidates import AtStep, Examiner, FirstTrees
from workflow_lib.shrinking.search.criteria import Criterion
from workflow_lib.shrinking.search.judges import Judge
from workflow_lib.shrinking.search.steps import first_size

MOST_SHARE = 0.7
"""A student with more of its teacher's leaves saves too little to be worth trying."""

FIRST_SHARES = (MOST_SHARE, 0.5, 0.35, 0.25)
"""The shares of a model's own first trees that are tried, where new trees would be large."""

COSTLY_LEAVES = 10_000
"""No larger student is fitted after one of this size that fails, and gains nothing by its size."""


class ToleranceSearch:
    """With `guards`, each class's recall and the ranking are protected too."""

    def __init__(self, judge: Judge, tolerance: float, metric: Metric, guards: bool) -> None:
        if np.isnan(metric.loss(judge.full)):
            raise UserError(
                f"the {metric.label} is undefined on the rows that judge the tolerance, since they "
                "lack a class. Give validation rows with every class."
            )
        known = [exam.weights for exam in judge.exams if exam.weights is not None]
        self._criterion = Criterion(
            tolerance,
            metric,
            guards,
            judge.by_agreement,
            judge.rows,
            weights=np.concatenate(known) if known else None,
            on_copies=judge.exams[0].shrinker is not judge.shrinker,
        )
        self._judge = judge
        self._shrinker = judge.shrinker
        self._examiner = Examiner(judge, self._criterion)

    def smallest(self) -> Account:
        examiner, sentence = self._examiner, self._judge.sentence
        if self._shrinker.spends_leaves:
            last = AtStep.within(MOST_SHARE * self._shrinker.n_leaves).step
            first = first_size(lambda step: self._is_enough(AtStep(step)), last, 1, stride=3)
        else:
            last = max(self._shrinker.n_rounds - 1, 1)
            first = first_size(lambda step: examiner.passes(AtStep(step)), last, 1.2)
        for candidate in map(AtStep, range(first, last + 1)):
            if self._loses_to_first_trees(candidate):
                break
            if examiner.keeps_scarce_classes(candidate):
                return Account(examiner.student(candidate), sentence)
        if self._first_trees is not None:
            return Account(examiner.student(self._first_trees), sentence)
        if (whole := self._shrinker.whole()) is not None:
            tolerance = self._criterion.tolerance
            warnings.warn(
                f"No smaller model is within {tolerance:g}: all trees are kept.", stacklevel=2
            )
            return Account(whole, sentence)
        return self._closest(AtStep(last))

    def _is_enough(self, candidate: AtStep) -> bool:
        if self._loses_to_first_trees(candidate):
            return True
        return not self._has_stalled_below(candidate) and self._examiner.passes(candidate)

    def _has_stalled_below(self, candidate: AtStep) -> bool:
        """New trees need not come nearer their teacher as they grow, and large ones take long."""
        losses = {
            tried.leaves: loss
            for tried, loss in self._examiner.losses().items()
            if isinstance(tried, AtStep) and tried.step < candidate.step
        }
        if len(losses) < 2 or max(losses) < COSTLY_LEAVES:
            return False
        latest = losses.pop(max(losses))
        return latest > self._criterion.tolerance and latest >= min(losses.values())

    def _loses_to_first_trees(self, candidate: AtStep) -> bool:
        """They cost no fit, so new trees must save half of their leaves."""
        shrinker = self._shrinker
        # Leaves that were fitted for a format take far fewer bytes in it.
        if shrinker.spends_bytes or not shrinker.spends_leaves:
            return False
        share = 2 * candidate.leaves / shrinker.n_leaves
        if share < min(FIRST_SHARES):
            return False
        return self._first_trees is not None and share >= self._first_trees.share

    @cached_property
    def _first_trees(self) -> FirstTrees | None:
        """The fewest that pass. The first failure ends the tries, so that few pass by luck."""
        shrinker, examiner = self._shrinker, self._examiner
        if not (shrinker.teachers.own_trees and shrinker.spends_leaves and shrinker.n_rounds > 1):
            return None
        fewest = None
        for candidate in map(FirstTrees, FIRST_SHARES):
            if not (examiner.passes(candidate) and examiner.keeps_scarce_classes(candidate)):
                break
            fewest = candidate
        return fewest

    def _closest(self, largest: AtStep) -> Account:
        """A teacher of another kind cannot stand as its own student, so the closest one may."""
        judge, criterion = self._judge, self._criterion
        tolerance, said = criterion.tolerance, self._examiner.answers(largest)
        bound = f"{criterion.bound(said, judge.full):.3g} in {criterion.metric.label}"
        if judge.likely_truth is not None:
            small, full = (replace(one, y=judge.likely_truth) for one in (said, judge.full))
            milder = replace(criterion, guards=False, by_agreement=False, rows=len(full.y))
            if milder.holds(small, full):
                sentence = (
                    f"{judge.sentence} That bound is {bound} even for the closest model, which was "
                    f"kept. It is within {tolerance:g} on labels drawn from the given model's own "
                    "answers."
                )
                warnings.warn(f"{sentence} Give validation rows for a smaller model.", stacklevel=3)
                return Account(self._examiner.student(largest), sentence)
        raise UserError(
            f"no small model can be shown to be within {tolerance:g}: the largest that was tried "
            f"may lose {bound}. {judge.sentence} Allow more, give labelled validation rows, or ask "
            "for max_bytes."
        )
