"""`blend`: from members' out-of-fold predictions to a few members with weights."""

from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.blending import targets
from workflow_lib.blending.costs import GivenCosts, check_bounds, checked_costs, measured_costs
from workflow_lib.blending.fitted import FittedMembers
from workflow_lib.blending.limits import check_limits
from workflow_lib.blending.methods.table import GivenMethod, method_name, ready_method
from workflow_lib.blending.pool import BlendPool
from workflow_lib.blending.predictions import (
    GivenPredictions,
    Held,
    RowOrder,
    as_held,
    members_of,
    stacked_predictions,
    width_of,
)
from workflow_lib.blending.result import Blend
from workflow_lib.blending.validation import CrossValidation
from workflow_lib.core.errors import UserError, about
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.core.metric import positive_class
from workflow_lib.core.seeds import as_rng, draw_seed, named_rng
from workflow_lib.scorers import GivenMetric, as_metric


@usual_float_errors
def blend(
    predictions: GivenPredictions,
    y: Any,
    *,
    metric: GivenMetric | None = None,
    cost: GivenCosts | None = None,
    max_cost: float | None = None,
    size: int | None = None,
    method: GivenMethod = "auto",
    measure: tuple[FittedMembers, Any] | None = None,
    classes: Sequence[Any] | None = None,
    folds: int = 5,
    groups: Any = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = 0,
    **params: Any,
) -> Blend:
    """Choose a few members of a mixed pool, and their weights.

    Parameters
    ----------
    predictions : dict, DataFrame or array
        For rows that the members were not fitted on: a dict from name to (rows, classes) or
        (rows,), a frame with a column per member, or one array with the members first. One column
        for two classes is the probability of the second. Frames are matched by their labels.
    y : (rows,)
        Classes or numbers.
    metric : name or scikit-learn scorer
        By default the log loss, or the RMSE for numbers.
    cost : dict or sequence
        Each member's, in any unit. Without it, each costs 1.
    max_cost, size
        Bounds on the kept members' summed cost, and on their number.
    method : name, function or "file.py:function"
        "auto", "caruana", "stacking", "cma_es", "mean" or "single_best". With costs and no bound,
        "auto" gives a cheap blend whose loss cannot be told from the best one's.
    measure : (fitted members by name, X)
        In place of `cost`: the processor seconds that each member takes to predict these rows.
    classes : sequence
        The classes of an array's columns, if they are not the sorted labels of `y`.
    folds, groups
        For the result's `cv_loss`. The rows of a group, (rows,), stay in one fold.
    **params
        The method's parameters, such as `rounds` for "caruana".
    """
    ready = ready_method(method, params)
    if isinstance(folds, bool) or not isinstance(folds, Integral) or folds < 2:
        raise UserError(f"folds must be a whole number from 2 up, but is {folds!r}.")
    target = targets.as_target(y)
    members = _held_members(predictions, len(target))
    names = list(members)
    rows = _row_order(target, members)
    labels = np.asarray(target)
    if classes is None and targets.is_regression(labels, list(members.values()), metric):
        known, truth = None, targets.as_numbers(labels)
    else:
        known, truth = targets.as_classes(labels, list(members.values()), classes)
    default = "rmse" if known is None else "log_loss"
    judge = as_metric(default if metric is None else metric, known)
    stacked = stacked_predictions(members, rows, known)
    costs = _costs(cost, measure, names, known)
    check_bounds(size, max_cost, costs, names)
    pool = BlendPool(
        names,
        stacked,
        truth,
        judge,
        costs,
        has_costs=cost is not None or measure is not None,
        size=size,
        max_cost=max_cost,
        positive=1 if known is None else positive_class(truth),
    )
    seed = draw_seed(as_rng(random_state))
    validation = CrossValidation(pool, ready, int(folds), seed, _group_codes(groups, rows))
    proposal = ready(pool, named_rng(seed, "all rows"))
    if np.isinf(proposal.chosen.loss):
        raise UserError(f"the {judge.label} is undefined on these rows. Choose another metric.")
    return Blend(method_name(method), proposal, validation, known)


def _held_members(predictions: GivenPredictions, n_rows: int) -> dict[Hashable, Held]:
    shape = predictions.shape if isinstance(predictions, np.ndarray) else ()
    if len(shape) > 1 and shape[0] == n_rows != shape[1]:
        raise UserError(
            f"the predictions' shape is {shape}, and y has {n_rows:,} rows. One array has the "
            "members first: swap its first two axes."
        )
    if not (given := members_of(predictions)):
        raise UserError("there are no members to blend.")
    check_limits(len(given), n_rows, 1)
    members = {name: as_held(name, own) for name, own in given.items()}
    check_limits(len(members), n_rows, max(map(width_of, members.values())))
    return members


def _row_order(target: np.ndarray | pd.Series, members: dict[Hashable, Held]) -> RowOrder:
    """That of y. If y has no index, it is taken to be in the order of the first member with one."""
    for name, held in members.items():
        with about(f"the member {name!r}"):
            RowOrder(len(target), None, "y").arranged(held)
    return RowOrder.of([("y", target), *((repr(name), held) for name, held in members.items())])


def _costs(
    cost: GivenCosts | None,
    measure: tuple[FittedMembers, Any] | None,
    names: list[Hashable],
    classes: np.ndarray | None,
) -> np.ndarray:
    if measure is None:
        return np.ones(len(names)) if cost is None else checked_costs(cost, names)
    if cost is not None:
        raise UserError("give either cost or measure, which finds the costs, but not both.")
    if not isinstance(measure, tuple | list) or len(measure) != 2:
        raise UserError("measure takes the fitted members and some rows: measure=(members, X).")
    return measured_costs(*measure, names, classes)


def _group_codes(groups: Any, rows: RowOrder) -> np.ndarray | None:
    if groups is None:
        return None
    with about("groups"):
        held = rows.arranged(groups if isinstance(groups, pd.Series) else np.asarray(groups))
        if held.ndim != 1 or pd.isna(held).any() or len(pd.unique(held)) < 2:
            raise UserError("each row needs one group, and there must be at least two.")
        return pd.factorize(held)[0]
