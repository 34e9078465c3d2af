"""Measures on members' class shares: their probabilities, or under majority voting their votes."""

import numpy as np

from workflow_lib.core.selection import VotingRule
from workflow_lib.core.votes import Votes

BLOCK_VALUES = 2**21


def _table_and_index(votes: Votes, voting: VotingRule) -> tuple[np.ndarray, np.ndarray]:
    """The distinct answers, (answers, classes), and which each member gives, (members, rows)."""
    if voting == "average" and votes.probabilities is not None:
        return votes.probabilities.table, votes.probabilities.index
    return np.eye(votes.n_classes), votes.predictions


def residual_products(
    votes: Votes,
    voting: VotingRule,
    sharpness: float,
    scales: np.ndarray | None = None,
    targets: np.ndarray | None = None,
) -> np.ndarray:
    """Mean inner products of the members' residuals, (members, members).

    The mean of a set's rows and columns is the Brier score of its average, after that is moved
    `sharpness` times as far from uniform, divided by the square of `sharpness`. If they are given,
    `scales` multiply the residuals and `targets` replace the labels. Both are (rows, classes).
    """
    table, index = _table_and_index(votes, voting)
    labels = (np.eye(votes.n_classes) + (sharpness - 1) / votes.n_classes) / sharpness
    products = np.zeros((votes.n_members, votes.n_members))
    step = max(1, BLOCK_VALUES // (votes.n_members * votes.n_classes))
    for start in range(0, votes.n_rows, step):
        rows = slice(start, start + step)
        wanted = labels[votes.y[rows]] if targets is None else targets[rows]
        residuals = table.take(index[:, rows], axis=0) - wanted
        if scales is not None:
            residuals *= scales[rows]
        residuals = residuals.reshape(votes.n_members, -1)
        products += residuals @ residuals.T
    # Rounded, so that equal members tie whatever order the products were summed in.
    return np.round(products / votes.n_rows, 10)


def mean_shares(votes: Votes, voting: VotingRule, members: np.ndarray) -> np.ndarray:
    """The average of these members, (rows, classes)."""
    table, index = _table_and_index(votes, voting)
    total = np.zeros((votes.n_rows, votes.n_classes))
    for member in members:
        total += table.take(index[member], axis=0)
    return total / len(members)


def mean_payoffs(votes: Votes, voting: VotingRule, payoffs: np.ndarray) -> np.ndarray:
    """What each member earns on a mean row, (members,), if a share pays this, (rows, classes)."""
    table, index = _table_and_index(votes, voting)
    earned = np.array([np.vdot(table.take(answers, axis=0), payoffs) for answers in index])
    return np.round(earned / votes.n_rows, 10)
