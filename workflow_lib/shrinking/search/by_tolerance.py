"""The smallest student that loses at most a tolerance, given a way to judge one."""

import warnings
from dataclasses import replace
from functools import cache

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.metric import Answers, Metric, positive_class
from workflow_lib.shrinking.account import Account
from workflow_lib.shrinking.fit.base import Budget, Effort
from workflow_lib.shrinking.search.criteria import Criterion
from workflow_lib.shrinking.search.judges import Judge, answers_of
from workflow_lib.shrinking.search.steps import first_size
from workflow_lib.shrinking.shrinker import Shrinker
from workflow_lib.trees.form import Model

LEAST_LEAVES = 16
LEAF_STEP = 2**0.5
MOST_SHARE = 0.7
"""A student with more of its teacher's leaves saves too little to be worth trying."""

TREE_COST = 3.0
"""About what scikit-learn's pickle takes for a tree, in leaves."""


def within_tolerance(judge: Judge, tolerance: float, metric: Metric, guards: bool) -> Account:
    """With `guards`, each class's recall and the ranking are protected too."""
    shrinker, exams = judge.shrinker, judge.exams
    full = _joined([exam.full for exam in exams])
    if np.isnan(metric.loss(full)):
        raise UserError(
            f"the {metric.label} is undefined on the rows that judge the tolerance, since they "
            "lack a class. Give validation rows with every class."
        )
    known = [exam.weights for exam in exams if exam.weights is not None]
    weights = np.concatenate(known) if known else None
    on_copies = exams[0].shrinker is not shrinker
    criterion = Criterion(
        tolerance, metric, guards, judge.by_agreement, judge.rows, weights, on_copies
    )

    @cache
    def candidate(source: Shrinker, step: int) -> Model:
        if not source.spends_leaves:
            return source.of_size(step)
        leaves = _leaves(step) * source.n_leaves / shrinker.n_leaves
        # A copy's fit hurries, which errs towards more leaves.
        effort = Effort.FULL if source is shrinker else Effort.TO_REHEARSE
        least = source.trees_per_round * (2 + TREE_COST)
        return source.within(Budget(max(leaves, least), None, TREE_COST, effort))

    @cache
    def said_in(position: int, step: int) -> Answers:
        exam = exams[position]
        return answers_of(candidate(exam.shrinker, step), exam.X, exam.full.y, judge.classes)

    def said(step: int) -> Answers:
        return _joined([said_in(position, step) for position in range(len(exams))])

    def holds(step: int) -> bool:
        for count in range(1, len(exams)):  # The other folds' students need not be fitted then.
            small = _joined([said_in(position, step) for position in range(count)])
            if criterion.is_hopeless(small, _joined([exam.full for exam in exams[:count]])):
                return False
        return criterion.holds(said(step), full)

    if shrinker.spends_leaves:
        last = max(
            int(np.log(MOST_SHARE * shrinker.n_leaves / LEAST_LEAVES) / np.log(LEAF_STEP)) + 1, 1
        )
        step = first_size(holds, last, 1, stride=3)
    else:
        last = max(shrinker.n_rounds - 1, 1)
        step = first_size(holds, last, 1.2)
    while guards and step <= last and judge.loses_a_scarce_class(candidate(shrinker, step)):
        step += 1
    if step <= last:
        return Account(candidate(shrinker, step), judge.sentence)
    if (whole := shrinker.whole()) is not None:
        warnings.warn(
            f"No smaller model is within {tolerance:g}: all trees are kept.", stacklevel=2
        )
        return Account(whole, judge.sentence)
    bound = f"{criterion.bound(said(last), full):.3g} in {metric.label}"
    if judge.likely_truth is not None:
        # A teacher of another kind cannot stand as its own student, so the closest one may.
        small, full = (replace(one, y=judge.likely_truth) for one in (said(last), full))
        if replace(criterion, guards=False, by_agreement=False, rows=len(full.y)).holds(
            small, full
        ):
            note = (
                f"That bound is {bound} even for the closest model, which was kept. It is within "
                f"{tolerance:g} on labels drawn from the given model's own answers."
            )
            warnings.warn(
                f"{judge.sentence} {note} Give validation rows for a smaller model.", stacklevel=2
            )
            return Account(candidate(shrinker, last), f"{judge.sentence} {note}")
    raise UserError(
        f"no small model can be shown to be within {tolerance:g}: the largest that was tried may "
        f"lose {bound}. {judge.sentence} Allow more, give labelled validation rows, or ask for "
        "max_bytes."
    )


def _leaves(step: int) -> float:
    return LEAST_LEAVES * LEAF_STEP ** (step - 1)


def _joined(parts: list[Answers]) -> Answers:
    y = np.concatenate([part.y for part in parts])
    predicted = np.concatenate([part.predicted for part in parts])
    shares = [part.probabilities for part in parts if part.probabilities is not None]
    if not shares:
        return Answers(y, predicted)
    return Answers(y, predicted, np.concatenate(shares), positive_class(y))
