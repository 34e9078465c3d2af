"""`prune`: from a fitted ensemble and validation rows to a smaller classifier."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.seeds import as_rng
from workflow_lib.core.selection import VotingRule
from workflow_lib.estimators.lost_ranking import losses_to_report
from workflow_lib.estimators.pruned_ensemble import PrunedEnsemble
from workflow_lib.pools.adapters import as_pool, labelled_rows
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.problems import build_problem
from workflow_lib.pruners.base import Pruner, run_pruner, wanted_inputs
from workflow_lib.pruners.given import Method, as_pruner, has_own_metric, takes_parameter
from workflow_lib.scorers import GivenMetric, as_metric


def prune(
    ensemble: Any,
    X: Any,
    y: Any,
    method: Method = "auto",
    *,
    metric: GivenMetric | None = None,
    train: tuple[Any, Any] | None = None,
    voting: VotingRule | None = None,
    random_state: int | np.random.Generator | np.random.RandomState | None = None,
    **params: Any,
) -> PrunedEnsemble:
    """Keep the members of a fitted ensemble that do best together. The ensemble is not changed.

    Parameters
    ----------
    ensemble
        A fitted random forest, extra trees, bagging or voting classifier, a pipeline that ends
        in one, or a list of fitted classifiers.
    X, y
        Validation rows and their labels, which the members were not fitted on.
    method : str, Pruner, Pruner subclass or function
        A name from `ensprune methods`, "file.py:Name", or a method or greedy criterion itself.
    metric : str, scikit-learn scorer or None
        What "auto", "caruana" or a method of your own selects for; None is the error. The other
        methods select as published, with a warning. See docs/rare-classes.md.
    train : (X_train, y_train) or None
        The rows that the members were fitted on. Some methods, such as "dep", need them.
    voting : "majority", "average" or None
        Count the members' votes, or average their probabilities. None takes the method's own
        rule. A method that knows only the other rule selects by its own, with a warning.
    **params
        The method's parameters, such as `size`.

    Returns
    -------
    PrunedEnsemble
        A fitted classifier that holds only the kept members, whose positions are `selected_`.
    """
    pruner, metric = prepared_method(method, params, voting, metric)
    return prune_with(pruner, ensemble, (X, y), train, voting, metric, as_rng(random_state))


def prepared_method(
    method: Method, params: Mapping[str, Any], voting: str | None, metric: GivenMetric | None
) -> tuple[Pruner, GivenMetric | None]:
    """The built method, and the metric for its problem.

    A method with a parameter `voting` selects by that rule. One with a parameter `metric` gets the
    value there, whatever it means by it, unless it declares that it reads the problem's.
    """
    if voting is not None and voting not in get_args(VotingRule):
        raise UserError(unknown_name("voting rule", voting, get_args(VotingRule)))
    if voting is not None and takes_parameter(method, "voting"):
        params = {**params, "voting": voting}
    if metric is not None and has_own_metric(method):
        params, metric = {**params, "metric": metric}, None
    pruner = as_pruner(method, params)
    if metric is not None and "metric" not in wanted_inputs(pruner):
        warnings.warn(
            f"{type(pruner).__name__} does not read the metric, and selects as it always does. "
            "The methods 'auto' and 'caruana' do.",
            stacklevel=3,
        )
    return pruner, metric


def prune_with(
    pruner: Pruner,
    ensemble: Any,
    validation: tuple[Any, Any],
    train: tuple[Any, Any] | None,
    voting: VotingRule | None,
    metric: GivenMetric | None,
    rng: np.random.Generator,
) -> PrunedEnsemble:
    """`prune`, for a method that is already built."""
    if train is not None and not (isinstance(train, tuple | list) and len(train) == 2):
        raise UserError("train must be the pair (X_train, y_train).")
    pool, wanted = as_pool(ensemble), wanted_inputs(pruner)
    if voting == "average":
        for position, member in enumerate(pool.members):
            if not member.has_probabilities:
                raise UserError(
                    f"voting='average' needs probabilities, but member {position} "
                    f"({type(member.estimator).__name__}) has no predict_proba."
                )
    held_out = labelled_rows(pool, *validation)
    seen = labelled_rows(pool, *train, "y_train") if train and "train" in wanted else None
    judged_by = as_metric(metric, pool.classes)
    # The warnings need probabilities even if the pruner does not, and one pass serves both.
    votes = None if "probabilities" in wanted else Collector(pool).votes(*held_out)
    problem = build_problem(pool, held_out, seen, wanted, votes)
    if "metric" in wanted:
        problem = replace(problem, metric=judged_by)
    selection = run_pruner(pruner, problem, rng)
    if voting is not None and voting != selection.voting:
        if selection.size < len(pool.members):
            warnings.warn(
                f"{type(pruner).__name__} selects members for voting={selection.voting!r}. They "
                f"will predict with voting={voting!r} as asked, but were not chosen for it.",
                stacklevel=3,
            )
        selection = replace(selection, voting=voting)
    votes = votes or problem.validation
    for message in losses_to_report(pruner, pool, votes, problem.metric, selection):
        warnings.warn(message, stacklevel=3)
    return PrunedEnsemble._of(ensemble, pool, selection)
