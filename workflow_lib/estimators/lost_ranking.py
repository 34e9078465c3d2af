"""What `prune` must say about its result: a ranking that was lost, or a metric without a value."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from workflow_lib.core.metric import RARE_SHARE, Answers, Metric
from workflow_lib.core.problem import Problem, answers_of
from workflow_lib.core.selection import Selection, VotingRule
from workflow_lib.core.votes import Votes
from workflow_lib.core.words import counted
from workflow_lib.metrics import METRICS
from workflow_lib.pools.members import Pool
from workflow_lib.pruners.auto import Auto
from workflow_lib.pruners.base import Pruner
from workflow_lib.pruners.by_metric import enough_to_rank_by, typical_loss

# Without scikit-learn's checks, which can take longer than the pruning.
AUC = replace(METRICS["roc_auc"], function=METRICS["roc_auc"].quick or METRICS["roc_auc"].function)
CLEARLY_WORSE = 0.015
EXPECTED_LOSS = 0.01
WEIGHT_OF_CHOSEN = 1 / 3
"""The share of their lead on the validation rows that chosen trees keep on new rows."""


def losses_to_report(
    pruner: Pruner, pool: Pool, votes: Votes, metric: Metric, selection: Selection
) -> Iterator[str]:
    """The warnings that this selection calls for, judged by the validation `votes`."""
    if selection.size == votes.n_members:
        return
    if np.isnan(metric.score(answers_of(votes, selection))):
        yield (
            f"The {metric.label} is undefined on the validation rows, so it did not guide the "
            "selection. Give rows of every class."
        )
    if fall := clear_fall_in_auc(votes, selection) or _hidden_fall_in_auc(pool, votes, selection):
        yield (
            f"With {counted(selection.size, 'member')}, rows are ranked worse than by all "
            f"{votes.n_members}: the ROC AUC on the validation rows falls {fall}. If you use the "
            f"probabilities, pass {_advice(pruner, metric)}."
        )


def _advice(pruner: Pruner, metric: Metric) -> str:
    if not isinstance(pruner, Auto):
        return "method='auto' and metric='roc_auc'"
    if metric.ranks:
        return "a larger size"
    return "a larger size, or metric='roc_auc' and no size" if pruner.size else "metric='roc_auc'"


def clear_fall_in_auc(votes: Votes, selection: Selection) -> str:
    """The fall from the whole pool as "from ... to ...", or "" if it is small or may be chance."""
    whole = _whole_pools_answers(votes)
    kept = answers_of(votes, selection)
    before = AUC.score(whole)
    after = AUC.score(kept)
    if before - after > CLEARLY_WORSE and AUC.interval(whole, kept)[0] > 0:
        return f"from {before:.3f} to {after:.3f}"
    return ""


def _hidden_fall_in_auc(pool: Pool, votes: Votes, selection: Selection) -> str:
    """The same for a few trees that were chosen on a few rare rows, which hide their loss.

    On new rows they rank little better than as many trees that were not chosen.
    """
    is_few = selection.size < enough_to_rank_by(votes.n_members)
    if not (is_few and pool.is_forest and has_rare_class(votes) and _leaves_are_pure(votes)):
        return ""
    before = AUC.score(_whole_pools_answers(votes))
    after = AUC.score(answers_of(votes, selection))
    typical = -typical_loss(Problem(votes, metric=AUC), selection.voting, selection.size)
    expected = typical + WEIGHT_OF_CHOSEN * (after - typical)
    if before - expected > EXPECTED_LOSS + _worth_of_a_row(votes):
        return (
            f"from {before:.3f} to {typical:.3f} for that many trees (the chosen ones have "
            f"{after:.3f}, but these rows chose them)"
        )
    return ""


def _whole_pools_answers(votes: Votes) -> Answers:
    rule: VotingRule = "majority" if votes.probabilities is None else "average"
    return answers_of(votes, Selection(np.arange(votes.n_members), voting=rule))


def _worth_of_a_row(votes: Votes) -> float:
    """How far one row can move the AUC. A fall within that may be a single row's luck."""
    shares = 1 / np.unique(votes.y, return_counts=True)[1]
    return float(shares.max() if len(shares) == 2 else shares.mean())


def has_rare_class(votes: Votes) -> bool:
    """Under a quarter of the rows with two classes, and with more, under half an equal share."""
    sizes = np.bincount(votes.y, minlength=votes.n_classes)
    return bool(sizes.min() < 2 * RARE_SHARE * sizes.mean())


def _leaves_are_pure(votes: Votes) -> bool:
    """If most are, any few trees rank about alike, and chosen ones do little better on new rows."""
    soft = votes.probabilities
    return soft is not None and (soft.table.max(axis=1) == 1)[soft.index].mean() > 0.5
