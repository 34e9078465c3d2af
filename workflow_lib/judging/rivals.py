"""What a user with labels would do instead of shrinking: train a small model, and tune it.

Each grid is judged on a quarter of the training rows, and its best entry is fitted again on all.
Equal scores go to the lower Brier score, and then to the first entry.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from workflow_lib.core.metric import Metric
from workflow_lib.core.sampling import stratified_holdout
from workflow_lib.core.seeds import draw_seed
from workflow_lib.metrics import METRICS
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.pools.members import take_rows
from workflow_lib.shrinking.answers import answers_from
from workflow_lib.trees.families import Template

HELD_OUT = 0.25
PROBED_ROWS = 2000
BOOSTED_LEAVES = (4, 16, 64)
MOST_ROUNDS = 300

Candidate = tuple[Template, int, int]
"""A model to fit, its number of trees or rounds, and the leaves of each tree."""


def retrained(
    model: Any,
    X: Any,
    y: Any,
    max_bytes: float,
    rng: np.random.Generator,
    metric: Metric | None = None,
    bytes_of: Callable[[Any], int] = pickled_bytes,
    whole_trees: float | None = None,
) -> Any | None:
    """A fitted `model` trained anew within `max_bytes`, or None if not even one stump fits.

    It keeps the model's steps, wrappers and other parameters. The grid has as many full trees as
    would fit, and 2, 4 and (if they are few) 8 times as many smaller ones. A forest tries each with
    its own `max_features`, half of the columns and all. Boosting tries three learning rates.
    `metric` judges the grid, and is by default the error, or RMSE. Given how many `whole_trees`
    would fit, the model need not be fitted.
    """
    template = Template.of(model).with_params({"random_state": draw_seed(rng)})
    if template.family.count == "max_iter":
        # Its bins are stored too, at 8 bytes each. They may take a quarter of the budget.
        bins = int(np.clip(max_bytes / (32 * np.shape(X)[-1]), 16, 255))
        bins = min(max(bins, _most_categories(X, template)), template.get("max_bins"))
        template = template.with_params({"max_bins": bins})
    grid = _Grid(X, y, is_classifier(model), metric, rng)
    if whole_trees is None:
        whole_trees = (template.get(template.family.count) or 100) * max_bytes / bytes_of(model)
    fewest = max(round(whole_trees), 1)
    sizes: dict[int, int] = {}
    while fewest and not sizes:
        counts = [fewest, 2 * fewest, 4 * fewest, *([8 * fewest] if fewest <= 4 else [])]
        leaves = {
            count: grid.leaves_within(template, count, max_bytes, bytes_of) for count in counts
        }
        sizes, fewest = (
            {count: leaves[count] for count in counts if leaves[count] >= 2},
            fewest // 2,
        )
    if not sizes:
        return None
    best, count, n_leaves = grid.best(
        (tuned, count, sizes[count]) for count in sizes for tuned in _tunings(template, count)
    )
    while count:
        fitted = best.fitted(X, y, count, n_leaves)
        if (excess := bytes_of(fitted) / max_bytes) <= 1:
            return fitted
        smaller = int(n_leaves / excess)
        count, n_leaves = (count, smaller) if smaller >= 2 else (count - 1, n_leaves)
    return None


def small_boosted(
    X: Any,
    y: Any,
    nodes: int,
    regression: bool,
    rng: np.random.Generator,
    metric: Metric | None = None,
) -> Any:
    """Histogram gradient boosting with at most this many nodes, or else one round of stumps.

    The grid has trees of 4, 16 and 64 leaves, as many rounds as fit up to 300, and three rates.
    """
    kind = HistGradientBoostingRegressor if regression else HistGradientBoostingClassifier
    # Without a penalty, large steps diverge where a class is rare.
    template = Template.of(kind(l2_regularization=1, random_state=draw_seed(rng)))
    n_classes = 1 if regression else len(np.unique(y))
    per_tree = max(nodes // (n_classes if n_classes > 2 else 1), 3)
    sizes = {min(leaves, (per_tree + 1) // 2) for leaves in BOOSTED_LEAVES}
    rounds = {leaves: min(per_tree // (2 * leaves - 1), MOST_ROUNDS) for leaves in sorted(sizes)}
    best, count, leaves = _Grid(X, y, not regression, metric, rng).best(
        (tuned, count, leaves)
        for leaves, count in rounds.items()
        for tuned in _tunings(template, count)
    )
    return best.fitted(X, y, count, leaves)


def _most_categories(X: Any, template: Template) -> int:
    """In one column, since histogram boosting needs a bin for each. 255 where we cannot tell."""
    declared = template.get("categorical_features")
    if declared is not None and not isinstance(declared, str):
        return 255
    return max((len(getattr(own, "categories", ())) for own in getattr(X, "dtypes", ())), default=0)


def _tunings(template: Template, count: int) -> list[Template]:
    name = template.family.tuned
    if template.family.is_boosted:  # Fewer rounds need longer steps.
        values = [min(factor / count**0.5, 1.0) for factor in (0.5, 1, 2)]
    else:
        values = [template.get(name) or 1.0, 0.5, 1.0 if template.get(name) == "sqrt" else "sqrt"]
    return [template.with_params({name: value}) for value in dict.fromkeys(values)]


class _Grid:
    """The training rows, divided for tuning."""

    def __init__(
        self, X: Any, y: Any, classifies: bool, metric: Metric | None, rng: np.random.Generator
    ) -> None:
        y = np.ravel(y)
        self.classes: np.ndarray | None
        self.classes, truth = np.unique(y, return_inverse=True) if classifies else (None, y)
        strata = truth if classifies else np.zeros(len(y), dtype=int)
        held = stratified_holdout(strata, HELD_OUT, rng)
        probed = ~stratified_holdout(strata, max(1 - PROBED_ROWS / len(y), 0), rng)
        self.train = take_rows(X, np.flatnonzero(~held)), y[~held]
        self.probed = take_rows(X, np.flatnonzero(probed)), y[probed]
        self.held_out = take_rows(X, np.flatnonzero(held)), truth[held]
        usual = ("error", "brier") if classifies else ("rmse", "rmse")
        self.metrics = metric or METRICS[usual[0]], METRICS[usual[1]]

    def leaves_within(
        self, template: Template, count: int, max_bytes: float, bytes_of: Callable[[Any], int]
    ) -> int:
        """How many leaves each of `count` trees can have, from the bytes of two very small fits."""
        two, four = (bytes_of(template.fitted(*self.probed, count, leaves)) for leaves in (2, 4))
        leaves = 2 + 2 * (max_bytes - two) / max(four - two, 1)
        return int(min(leaves, 2 * len(self.train[1]), 2**17))  # LightGBM takes no more.

    def best(self, candidates: Iterable[Candidate]) -> Candidate:
        return min(candidates, key=lambda candidate: self._losses(*candidate))

    def _losses(self, template: Template, count: int, leaves: int) -> list[float]:
        fitted = template.fitted(*self.train, count, leaves)
        answers = answers_from(fitted, *self.held_out, self.classes)
        return [np.nan_to_num(metric.loss(answers)) for metric in self.metrics]
