"""The smallest model that loses at most a tolerance, judged on rows that its fit did not use."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from statistics import fmean

import numpy as np
from sklearn.base import BaseEstimator

from workflow_lib.core.errors import UserError
from workflow_lib.core.metric import Answers, Metric, positive_class
from workflow_lib.core.seeds import draw_seed
from workflow_lib.pools.members import take_rows
from workflow_lib.shrinking.answers import answers_from
from workflow_lib.shrinking.distillation import Budget
from workflow_lib.shrinking.overlap import fresh_rows
from workflow_lib.shrinking.shrinker import Shrinker, truth_of
from workflow_lib.trees.calibrated import is_wrapped
from workflow_lib.trees.families import Template
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import answers, classes_of, is_boosted, read, rows_of
from workflow_lib.trees.out_of_bag import OutOfBag, out_of_bag
from workflow_lib.trees.wrappers import unwrapped

ROUNDING = 1e-12
FOLDS = 4
ENOUGH_ROWS = 4000
"""Folds are held out in turn until this many rows have judged, or a tenth as many of each class."""

LEAST_LEAVES = 16
LEAF_STEP = 2**0.5
ROUGH_LEAVES = 500
WARY_BELOW = 0.03
"""Of many tiny models one passes by luck, so below this share of the leaves they need a margin."""

TREE_COST = 3.0
"""About what scikit-learn's pickle takes for a tree, in leaves."""

Prepare = Callable[[Model, Table, Table], Shrinker]


@dataclass(frozen=True)
class Trial:
    """Rows `X` that a shrinker did not see, and what its full model says about them."""

    shrinker: Shrinker
    X: Table
    full: Answers

    def loss(self, small: Model, metric: Metric, wary: bool) -> float:
        """How much worse `small` is; if `wary`, with about one standard error added."""
        said = _answers(small, self.X, self.full.y)
        low, high = metric.interval(said, self.full) if wary else (0, 0)
        return metric.loss(said) - metric.loss(self.full) + (high - low) / 4


def within_tolerance(
    prepare: Prepare,
    model: Model,
    X: Table,
    y: Table | None,
    tolerance: float,
    metric: Metric,
    validation: tuple[Table, Table | None] | None,
    rng: np.random.Generator,
) -> Model:
    """Without labels, the full model's answers stand for the truth."""
    if y is None and validation is None:
        trials = [_unlabelled_trial(prepare, model, X, rng)]
        shrinker = trials[0].shrinker
    else:
        shrinker = prepare(model, X, y)
        if validation is not None:
            trials = [_validation_trial(shrinker, X, *validation)]
        elif shrinker.spends_leaves or not (evidence := _evidence(model, X)):
            trials = _rehearsals(prepare, model, X, y, rng)
        else:
            truth = truth_of(model, y, len(evidence.judged))
            size = _fewest_out_of_bag(evidence, model, truth, tolerance, metric, rng)
            return _whole(shrinker, tolerance) if size is None else shrinker.of_size(size)
    trials = [trial for trial in trials if not np.isnan(metric.loss(trial.full))]
    if not trials:
        raise UserError(
            f"the {metric.label} is undefined on the rows that judge the tolerance, since they "
            "lack a class. Give validation rows with every class."
        )
    allowed = tolerance + ROUNDING
    labelled = (y if validation is None else validation[1]) is not None
    if metric.name == "error" and not labelled:  # A bound, so one standard error short of it.
        allowed -= min((tolerance * (1 - tolerance) / len(trials[0].full.y)) ** 0.5, tolerance)

    @cache
    def candidate(source: Shrinker, step: int) -> Model:
        if not source.spends_leaves:
            return source.of_size(step)
        leaves = _leaves(step) * source.n_leaves / shrinker.n_leaves
        budget = Budget(max(leaves, source.trees_per_round * (2 + TREE_COST)), None, TREE_COST)
        # A small copy's fit sees fewer rows, which is quicker and errs towards more leaves.
        return source.within(budget, rough=source is not shrinker and leaves < ROUGH_LEAVES)

    def holds(step: int) -> bool:
        tiny = shrinker.spends_leaves and _leaves(step) < WARY_BELOW * shrinker.n_leaves
        wary = tiny and labelled and validation is not None
        losses = [trial.loss(candidate(trial.shrinker, step), metric, wary) for trial in trials]
        return bool(np.mean(losses) <= allowed)

    if shrinker.spends_leaves:
        last = int(np.log(shrinker.n_leaves / 2 / LEAST_LEAVES) / np.log(LEAF_STEP)) + 1
        step = first_size(holds, max(last, 1), 1, stride=3)
    else:
        last = shrinker.n_trees - 1
        step = first_size(holds, max(last, 1), 1.2)
    return candidate(shrinker, step) if step <= last else _whole(shrinker, tolerance)


def first_size(holds: Callable[[int], bool], largest: int, growth: float, stride: int = 1) -> int:
    """The first size that holds, or `largest + 1`: by growing steps, then by bisection."""
    failed, size = 0, 1
    while not holds(size):
        if size == largest:
            return largest + 1
        failed, size = size, min(max(size + stride, int(size * growth)), largest)
    while size - failed > 1:
        middle = (failed + size) // 2
        failed, size = (failed, middle) if holds(middle) else (middle, size)
    return size


def _leaves(step: int) -> float:
    return LEAST_LEAVES * LEAF_STEP ** (step - 1)


def _whole(shrinker: Shrinker, tolerance: float) -> Model:
    warnings.warn(f"No smaller model is within {tolerance:g}: all trees are kept.", stacklevel=5)
    return shrinker.of_size(shrinker.n_trees)


def _answers(model: Model, X: Table, truth: np.ndarray | None) -> Answers:
    if not is_wrapped(model):
        return _as_answers(answers(model, X), truth)
    found = answers_from(model, X, np.zeros(np.shape(X)[0], dtype=int), classes_of(model))
    truth = found.predicted if truth is None else truth
    return Answers(truth, found.predicted, found.probabilities, positive_class(truth))


def _as_answers(said: np.ndarray, truth: np.ndarray | None) -> Answers:
    """From probabilities or numbers. Without a `truth`, they are taken to be right."""
    if said.ndim == 1:
        return Answers(said if truth is None else truth, said)
    truth = said.argmax(axis=1) if truth is None else truth
    return Answers(truth, said.argmax(axis=1), said, positive_class(truth))


def _evidence(model: Model, X: Table) -> OutOfBag | None:
    if is_wrapped(model) or is_boosted(model):
        return None
    rows = rows_of(model, X)
    return out_of_bag(unwrapped(model)[0], read(model).trees, rows, np.arange(rows.shape[0]))


def _validation_trial(shrinker: Shrinker, fitted_on: Table, X: Table, y: Table | None) -> Trial:
    model, rows = shrinker.model, rows_of(shrinker.model, X)
    truth = truth_of(model, y, rows.shape[0])
    fresh, note = fresh_rows(rows, rows_of(model, fitted_on), "validation")
    if len(fresh) < rows.shape[0]:
        warnings.warn(note, stacklevel=5)
    return Trial(shrinker, take_rows(X, fresh), _answers(model, X, truth).of_rows(fresh))


def _unlabelled_trial(prepare: Prepare, model: Model, X: Table, rng: np.random.Generator) -> Trial:
    """A forest knows its training rows by heart, so there its out-of-bag answers count."""
    evidence, n_rows = _evidence(model, X), rows_of(model, X).shape[0]
    held = _folds(np.zeros(n_rows), rng) == 0
    if evidence is None:
        full = _answers(model, take_rows(X, np.flatnonzero(held)), None)
    else:
        held &= evidence.judged
        said = evidence.means()[held]
        full = _as_answers(said[:, 0] if classes_of(model) is None else said, None)
    shrinker = prepare(model, take_rows(X, np.flatnonzero(~held)), None)
    return Trial(shrinker, take_rows(X, np.flatnonzero(held)), full)


def _rehearsals(
    prepare: Prepare, model: Model, X: Table, y: Table, rng: np.random.Generator
) -> list[Trial]:
    """Copies of the model, each fitted without one fold.

    No row is out of bag for a regrown tree, which learns from all the trees that saw the row.
    """
    if not isinstance(model, BaseEstimator):
        raise UserError("a booster's tolerance needs held-out rows. Give them as validation.")
    truth = truth_of(model, y, len(y))
    assert truth is not None
    strata = np.zeros(len(y), dtype=int) if classes_of(model) is None else truth
    folds, counts, labels = _folds(strata, rng), np.bincount(strata), np.ravel(y)
    folds[counts[strata] < FOLDS] = -1  # Every copy must know every class.
    share = max(ENOUGH_ROWS / len(y), ENOUGH_ROWS / 10 / counts[counts > 0].min())
    trials = []
    for fold in range(min(int(np.ceil(FOLDS * share)), folds.max() + 1)):
        (X_fit, y_fit), (X_held, _) = (
            (take_rows(X, rows), labels[rows])
            for rows in (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        )
        copy = Template.of(model).with_params({"random_state": draw_seed(rng)}).model
        full = _answers(copy.fit(X_fit, y_fit), X_held, truth[folds == fold])
        trials.append(Trial(prepare(copy, X_fit, y_fit), X_held, full))
    return trials


def _folds(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if len(strata) < 2 * FOLDS:
        raise UserError(f"{len(strata)} rows cannot judge a tolerance. Give validation rows.")
    return np.argsort(np.lexsort((rng.random(len(strata)), strata))) % FOLDS


def _fewest_out_of_bag(
    evidence: OutOfBag,
    model: Model,
    truth: np.ndarray | None,
    tolerance: float,
    metric: Metric,
    rng: np.random.Generator,
) -> int | None:
    """Judged on untouched trees in random orders: a row by the first k that did not see it."""
    assert truth is not None
    n_trees, judged = len(evidence.trees), evidence.judged
    orders = [rng.permutation(n_trees) for _ in range(np.clip(50_000 // len(truth), 1, 20))]

    def loss(said: np.ndarray) -> float:
        said = said[judged, 0] if classes_of(model) is None else said[judged]
        return metric.loss(_as_answers(said, truth[judged]))

    allowed = loss(evidence.means()) + tolerance + ROUNDING
    size = first_size(
        lambda size: fmean(loss(evidence.means(order, size)) for order in orders) <= allowed,
        n_trees,
        1.5,
    )
    return size if size < n_trees else None
