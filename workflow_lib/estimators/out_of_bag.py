"""Votes on training rows that a pruner can take for votes on new ones."""

from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.votes import Probabilities, Votes
from workflow_lib.trees.sklearn_forests import drawn_rows
from workflow_lib.trees.wrappers import unwrapped

LEAST_JUDGED_SHARE = 0.5


def bags_of(ensemble: Any, n_members: int, n_rows: int | None = None) -> np.ndarray:
    """(members, training rows): who was fitted on what. Without a record, it is all false."""
    inner = unwrapped(ensemble)[0]
    recorded = hasattr(inner, "bootstrap")
    drawn = (drawn_rows(inner, position) if recorded else None for position in range(n_members))
    marks = [np.zeros(0, dtype=bool) if own is None else np.bincount(own) > 0 for own in drawn]
    bags = np.zeros((n_members, n_rows or max(1, *map(len, marks))), dtype=bool)
    for bag, own in zip(bags, marks, strict=True):
        bag[: len(own)] = own[: len(bag)]
    return bags


def unseen_marks(ensemble: Any, n_members: int, n_rows: int) -> np.ndarray:
    """(members, rows): who did not see which of the training rows, or of any rows after them."""
    unseen = ~bags_of(ensemble, n_members, n_rows)
    if unseen.any(axis=0).mean() < LEAST_JUDGED_SHARE:
        raise UserError(
            "X holds the rows that this ensemble was fitted on, and most of them have no "
            "out-of-bag vote. Give rows that it has not seen."
        )
    return unseen


def out_of_bag_only(votes: Votes, unseen: np.ndarray) -> Votes:
    """Where a member saw a row, it gets the answer of a random member that did not.

    `unseen` is (members, rows). So every method has the full table that it expects, a set of
    members errs as often as it would on new rows, and only out-of-bag answers tell members apart.
    Rows that all members saw are left out.
    """
    # Fixed, so that a method that draws nothing itself gives one answer without a seed.
    rng = np.random.default_rng(0)
    rows = np.flatnonzero(unseen.any(axis=0))
    unseen = unseen[:, rows]
    counts = unseen.sum(axis=0)
    by_row = np.nonzero(unseen.T)[1]  # Each row's members that did not see it, row after row.
    starts = np.cumsum(counts) - counts
    speakers = np.empty(unseen.shape, dtype=np.int32)
    for member, own in enumerate(unseen):
        speakers[member] = np.where(own, member, by_row[starts + rng.integers(counts)])
    soft = votes.probabilities
    return Votes(
        votes.predictions[speakers, rows],
        votes.y[rows],
        votes.n_classes,
        soft and Probabilities(soft.table, soft.index[speakers, rows]),
    )
