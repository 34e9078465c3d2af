"""What `prune` selects for when no metric is named: the error, unless that spoils the ranking."""

from dataclasses import replace

import numpy as np

from workflow_lib.core.metric import ERROR, Metric
from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes
from workflow_lib.estimators.lost_ranking import AUC, clear_fall_in_auc, has_rare_class
from workflow_lib.pruners.auto import Auto
from workflow_lib.pruners.base import run_pruner


def default_metric(votes: Votes) -> Metric:
    """With a rare class, the error hardly changes however badly that class is ranked."""
    return AUC if has_rare_class(votes) else ERROR


def keeping_the_ranking(
    auto: Auto, problem: Problem, selection: Selection, rng: np.random.Generator
) -> Selection:
    """`selection`, unless it ranks the validation rows clearly worse than the whole pool.

    Then `auto` selects for the ranking, and while that is not enough, takes back half of the
    members that it left out.
    """
    while selection.size < problem.n_members and clear_fall_in_auc(problem.validation, selection):
        if problem.metric.ranks:
            auto = replace(auto, size=(selection.size + problem.n_members + 1) // 2)
        problem = replace(problem, metric=AUC)
        selection = run_pruner(auto, problem, rng)
    return selection
