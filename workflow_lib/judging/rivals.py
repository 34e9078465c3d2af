"""What a user with labels would do instead of shrinking: train a small model, and tune it.

Each grid is judged on a quarter of the training rows, and its best entry is fitted again on all.
Equal scores go to the lower Brier score, and then to the first entry.
"""

from dataclasses import replace

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from workflow_lib.core.seeds import draw_seed
from workflow_lib.judging.tuning import ByteLimit, Candidate, Training, Tuner
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.retraining import Template

BOOSTED_LEAVES = (4, 16, 64)
MOST_ROUNDS = 300
MOST_LEAVES = 2**17  # LightGBM takes no more.
MOST_BINS = 255


def retrained(
    model: Model, training: Training, limit: ByteLimit, whole_trees: float | None = None
) -> Model | None:
    """A fitted `model` trained anew within the limit, or None if not even one stump fits.

    It keeps the model's steps, wrappers and other parameters. The grid has as many full trees as
    would fit, and 2, 4 and (if they are few) 8 times as many smaller ones. A forest tries each with
    its own `max_features`, half of the columns and all. Boosting tries three learning rates.
    Given how many `whole_trees` would fit, the model need not be fitted.
    """
    template = seeded_template(model, training, limit)
    tuner = Tuner(training, is_classifier(model))
    if whole_trees is None:
        trees = template.get(template.family.count) or 100
        whole_trees = trees * limit.max_bytes / limit.weigh(model)
    grid = [
        replace(shape, template=tuned)
        for shape in _shapes(template, max(round(whole_trees), 1), tuner, limit)
        for tuned in _tunings(template, shape.count)
    ]
    if not grid:
        return None
    best = min(grid, key=tuner.losses)
    while best.count:
        fitted = tuner.fitted(best)
        excess = limit.weigh(fitted) / limit.max_bytes
        if excess <= 1:
            return fitted
        leaves = int(best.leaves / excess)
        best = replace(best, leaves=leaves) if leaves >= 2 else replace(best, count=best.count - 1)
    return None


def small_boosted(training: Training, nodes: int, regression: bool) -> Model:
    """Histogram gradient boosting with at most this many nodes, or else one round of stumps.

    The grid has trees of 4, 16 and 64 leaves, as many rounds as fit up to 300, and three rates.
    """
    kind = HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier
    # Without a penalty, large steps diverge where a class is rare.
    template = Template.of(kind(l2_regularization=1, random_state=draw_seed(training.rng)))
    n_classes = 1 if regression else len(np.unique(training.y))
    trees_per_round = n_classes if n_classes > 2 else 1
    nodes_per_class = max(nodes // trees_per_round, 3)
    grid = []
    for leaves in sorted({min(leaves, (nodes_per_class + 1) // 2) for leaves in BOOSTED_LEAVES}):
        rounds = min(nodes_per_class // (2 * leaves - 1), MOST_ROUNDS)
        grid += [Candidate(tuned, rounds, leaves) for tuned in _tunings(template, rounds)]
    tuner = Tuner(training, not regression)
    return tuner.fitted(min(grid, key=tuner.losses))


def seeded_template(model: Model, training: Training, limit: ByteLimit) -> Template:
    """An unfitted copy of the model with a seed of its own, and no more bins than it can afford."""
    template = Template.of(model).with_params({"random_state": draw_seed(training.rng)})
    if template.family.package != "sklearn" and template.get("n_jobs") is None:
        # There, None takes every core, which only slows many small fits down.
        template = template.with_params({"n_jobs": 1})
    if template.get("max_bins") is None:
        return template
    # Histogram boosting stores its bins, at 8 bytes each. They may take a quarter of the budget.
    affordable = int(np.clip(limit.max_bytes / (32 * np.shape(training.X)[-1]), 16, MOST_BINS))
    needed = _most_categories(training.X, template)
    return template.with_params(
        {"max_bins": min(max(affordable, needed), template.get("max_bins"))}
    )


def _most_categories(X: Table, template: Template) -> int:
    """In one column, since histogram boosting needs a bin for each. All where we cannot tell."""
    declared = template.get("categorical_features")
    if declared is not None and not isinstance(declared, str):
        return MOST_BINS
    return max((len(getattr(own, "categories", ())) for own in getattr(X, "dtypes", ())), default=0)


def _shapes(template: Template, fewest: int, tuner: Tuner, limit: ByteLimit) -> list[Candidate]:
    """Some counts of trees from `fewest` up, each with the leaves that fit. If none does, fewer."""
    while fewest:
        factors = (1, 2, 4, 8) if fewest <= 4 else (1, 2, 4)
        shapes = [_filling(template, factor * fewest, tuner, limit) for factor in factors]
        if possible := [shape for shape in shapes if shape.leaves >= 2]:
            return possible
        fewest //= 2
    return []


def _filling(template: Template, count: int, tuner: Tuner, limit: ByteLimit) -> Candidate:
    """`count` trees with as many leaves as fit, to judge by the bytes of two very small fits."""
    two, four = (limit.weigh(tuner.probe(Candidate(template, count, leaves))) for leaves in (2, 4))
    leaves = 2 + 2 * (limit.max_bytes - two) / max(four - two, 1)
    fitted_rows = int(np.count_nonzero(~tuner.held_out[0]))
    return Candidate(template, count, int(min(leaves, 2 * fitted_rows, MOST_LEAVES)))


def _tunings(template: Template, count: int) -> list[Template]:
    name = template.family.tuned
    if template.family.is_boosted:  # Fewer rounds need longer steps.
        values = [min(factor / count**0.5, 1.0) for factor in (0.5, 1, 2)]
    else:
        values = [template.get(name) or 1.0, 0.5, 1.0 if template.get(name) == "sqrt" else "sqrt"]
    return [template.with_params({name: value}) for value in dict.fromkeys(values)]
