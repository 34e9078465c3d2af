"""What selecting by another metric than the error needs."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.problem import Problem, answers_of
from workflow_lib.core.selection import Selection, VotingRule
from workflow_lib.core.votes import Probabilities, Votes
from workflow_lib.measures.shares import mean_shares, residual_products
from workflow_lib.metrics import METRICS

ALLOWED_LOSS = 0.005
"""Of the pool's lead over the constant answer."""

FEWEST_ROWS_OF_A_CLASS = 100
MOST_MEMBERS = 100
MOST_BLOCKS = 5
LEAST_SHARE = 0.02
LIFT = 0.7


def _for_classes(name: str) -> str:
    valid = [name for name, metric in METRICS.items() if not metric.for_regression]
    if name not in valid:
        raise UserError(unknown_name("metric", name, valid))
    return name


MetricName = Annotated[str, AfterValidator(_for_classes)]


def enough_to_rank_by(n_members: int) -> int:
    return min(n_members // 2, MOST_MEMBERS)


def size_to_score_by(problem: Problem, voting: VotingRule, least: int) -> int:
    """How many members give probabilities that are fine enough for the problem's metric.

    A few trees with pure leaves give few distinct scores, and none at all to many rows of a rare
    class. The size doubles from `least` until its `typical_loss` is nearly the pool's, up to half
    the pool or 100. It goes straight there if a class has too few rows to show a loss.
    """
    votes, most = problem.validation, max(least, enough_to_rank_by(problem.n_members))
    class_sizes = np.bincount(votes.y, minlength=votes.n_classes)
    if class_sizes.min() < FEWEST_ROWS_OF_A_CLASS:
        return most
    whole = answers_of(votes, Selection(np.arange(problem.n_members), voting=voting))
    shares = np.tile(class_sizes / votes.n_rows, (votes.n_rows, 1))
    constant = replace(whole, predicted=shares.argmax(axis=1), probabilities=shares)
    best = problem.metric.loss(whole)
    allowed = best + ALLOWED_LOSS * (problem.metric.loss(constant) - best)
    size = least
    while size < most:
        if typical_loss(problem, voting, size) <= allowed:
            return size
        size = 2 * size + 1
    return most


def typical_loss(problem: Problem, voting: VotingRule, size: int) -> float:
    """The mean loss of consecutive blocks of `size` members.

    Chosen members look too good on the rows that chose them. These were not chosen.
    """
    blocks = np.arange(min(problem.n_members // size, MOST_BLOCKS) * size).reshape(-1, size)
    return float(np.mean([problem.loss(Selection(block, voting=voting)) for block in blocks]))


def ranking_products(votes: Votes, voting: VotingRule) -> np.ndarray:
    """`residual_products` in which each square is divided by the pool's probability of its class.

    A ranking is decided among the low scores, which the Brier score hardly sees. A few rare rows
    are noisy evidence, so half of each target is the pool's own probability. That is raised a
    little, because members that seldom name a rare class leave its rows tied at 0.
    """
    pooled = mean_shares(votes, voting, np.arange(votes.n_members))
    targets = (np.eye(votes.n_classes)[votes.y] + pooled**LIFT) / 2
    return residual_products(votes, voting, 1, (pooled + LEAST_SHARE) ** -0.5, targets)


def balanced_products(votes: Votes, voting: VotingRule, sharpness: float) -> np.ndarray:
    """`residual_products` in which every class that has rows counts equally."""
    soft, present = votes.probabilities, np.unique(votes.y)
    total = np.zeros((votes.n_members, votes.n_members))
    for code in present:
        rows = np.flatnonzero(votes.y == code)
        shares = soft and Probabilities(soft.table, soft.index.take(rows, axis=1))
        of_class = Votes(votes.predictions[:, rows], votes.y[rows], votes.n_classes, shares)
        total += residual_products(of_class, voting, sharpness)
    return total / len(present)
