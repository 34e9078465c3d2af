"""`prune`: from a fitted ensemble and validation rows to a smaller classifier."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.core.seeds import as_rng
from workflow_lib.core.selection import VotingRule
from workflow_lib.estimators.default_metric import default_metric, keeping_the_ranking
from workflow_lib.estimators.lost_ranking import losses_to_report
from workflow_lib.estimators.out_of_bag import out_of_bag_only, unseen_marks
from workflow_lib.estimators.pruned_ensemble import PrunedEnsemble
from workflow_lib.estimators.seen_rows import are_training_rows
from workflow_lib.pools.adapters import as_pool, labelled_rows
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.entry_check import check_on_entry
from workflow_lib.pools.members import Pool, Rows
from workflow_lib.pools.problems import build_problem
from workflow_lib.pruners.auto import Auto
from workflow_lib.pruners.base import Pruner, run_pruner, wanted_inputs
from workflow_lib.pruners.baselines import All, AllAveraged, RandomMembers
from workflow_lib.pruners.given import Method, as_pruner, has_own_metric, takes_parameter
from workflow_lib.scorers import GivenMetric, as_metric

CALLER = 4
"""The stack level of the user's line, from a function that a decorated entry point calls."""

BLIND_TO_ROWS = (All, AllAveraged, RandomMembers)


@dataclass(frozen=True)
class PruneRequest:
    """How to select. `rows_are_new` says that the caller itself kept them out of training."""

    pruner: Pruner
    voting: VotingRule | None
    metric: GivenMetric | None
    rng: np.random.Generator
    rows_are_new: bool = False


@usual_float_errors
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
        Validation rows and their labels, which the members were not fitted on. A forest or bagging
        also takes its training rows in their order, and is then judged by out-of-bag votes.
    method : str, Pruner, Pruner subclass or function
        A name from `ensprune methods`, "file.py:Name", or a method or greedy criterion itself.
    metric : str, scikit-learn scorer or None
        What "auto", "caruana" or a method of your own selects for. None is the error, or the ROC
        AUC where a class is rare. The other methods select as published, with a warning. See
        docs/rare-classes.md.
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
    request = PruneRequest(pruner, voting, metric, as_rng(random_state))
    return prune_with(request, ensemble, (X, y), train)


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
            stacklevel=CALLER,
        )
    return pruner, metric


def prune_with(
    request: PruneRequest,
    ensemble: Any,
    validation: tuple[Any, Any],
    train: tuple[Any, Any] | None,
) -> PrunedEnsemble:
    """`prune`, for a method that is already built."""
    if train is not None and not (isinstance(train, tuple | list) and len(train) == 2):
        raise UserError("train must be the pair (X_train, y_train).")
    pruner = request.pruner
    wanted = wanted_inputs(pruner)
    pool = as_pool(ensemble)
    if request.voting == "average":
        _check_probabilities(pool)
    held_out = labelled_rows(pool, *validation)
    check_on_entry(ensemble, pool, Rows(validation[0]).given)
    seen = labelled_rows(pool, *train, "y_train") if train and "train" in wanted else None
    metric = as_metric(request.metric, pool.classes)
    # The checks need probabilities even if the pruner does not, and one pass serves both.
    votes = None if "probabilities" in wanted else Collector(pool).votes(*held_out)
    problem = build_problem(pool, held_out, seen, wanted, votes)
    votes = votes or problem.validation

    is_safe = request.rows_are_new or isinstance(pruner, BLIND_TO_ROWS)
    out_of_bag = not is_safe and are_training_rows(ensemble, pool, held_out[0], votes)
    if out_of_bag:
        votes = out_of_bag_only(votes, unseen_marks(ensemble, votes.n_members, votes.n_rows))
        shown = votes if "probabilities" in wanted else replace(votes, probabilities=None)
        problem = replace(problem, validation=shown, mixed=None)  # No member is out of their bag.

    is_open = request.metric is None and getattr(pruner, "metric", None) is None
    if "metric" in wanted:
        problem = replace(problem, metric=default_metric(votes) if is_open else metric)
    selection = run_pruner(pruner, problem, request.rng)
    if is_open and isinstance(pruner, Auto) and pruner.size is None and pruner.voting != "majority":
        selection = keeping_the_ranking(pruner, problem, selection, request.rng)

    if request.voting not in (None, selection.voting):
        if selection.size < len(pool.members):
            warnings.warn(
                f"{type(pruner).__name__} selects members for voting={selection.voting!r}. They "
                f"will predict with voting={request.voting!r} as asked, but were not chosen for "
                "it.",
                stacklevel=CALLER,
            )
        selection = replace(selection, voting=request.voting or selection.voting)
    for message in losses_to_report(pruner, pool, votes, problem.metric, selection):
        warnings.warn(message, stacklevel=CALLER)
    if out_of_bag:
        selection = replace(selection, diagnostics={**selection.diagnostics, "out_of_bag": True})
    return PrunedEnsemble._of(ensemble, pool, selection)


def _check_probabilities(pool: Pool) -> None:
    for position, member in enumerate(pool.members):
        if not member.has_probabilities:
            raise UserError(
                f"voting='average' needs probabilities, but member {position} "
                f"({type(member.estimator).__name__}) has no predict_proba."
            )
