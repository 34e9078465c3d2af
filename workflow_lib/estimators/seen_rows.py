"""Telling whether an ensemble was fitted on the rows that it is to be judged on.

On those rows every member looks good, and the ones that learnt them by heart look best. A model
does not keep its rows, so this reads their traces: in the members' mistakes and in the leaves.
Each test is built to leave new rows alone, and so misses a few training rows among many new ones.
"""

from typing import Any

import numpy as np
from scipy.special import betainc

from workflow_lib.core.errors import UserError
from workflow_lib.core.votes import Votes
from workflow_lib.estimators.out_of_bag import bags_of
from workflow_lib.pools.adapters import as_pool, checked_rows
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Member, Pool, Rows
from workflow_lib.pools.refusals import ENSEMBLES
from workflow_lib.trees.wrappers import unwrapped

TESTED_MEMBERS = 100
TESTED_ENSEMBLES = 10
MEMBERS_TO_TELL_THE_ORDER = 32
TESTED_ROWS = 5000
FEWEST_ROWS = 50
"""Fewer rows leave too little trace to refuse them by."""

CLEAR_Z_SCORE = 6
CLEAR_LOG_CHANCE = -16
INDEPENDENT_TREES = 8
"""The trees of a forest share their rows, so all together count as no more than this many."""

TELLING_ROWS = 20
CHANCE_OF_A_MATCH = 0.25
# Neither is 0, because rows of weight 0 may be drawn into a tree's sample, but are not learnt.
UNMATCHED_SHARE = 0.05
MISPLACED_SHARE = 0.25


def are_training_rows(
    ensemble: Any, pool: Pool, rows: Rows, votes: Votes, *, labelled: bool = True
) -> bool:
    """True for training rows in their order, which have out-of-bag votes. False for new rows.

    Other training rows are refused. `votes` are those of the pool's first members on the first of
    `rows`. Unless they are `labelled`, their `y` is the majority's answer.
    """
    inner = unwrapped(ensemble)[0]
    in_order = _is_in_training_order(inner, votes)
    if in_order and not (labelled and pool.is_forest and _order_breaks(inner, votes)):
        return True
    if in_order or _were_seen(inner, pool, rows, votes, labelled):
        raise UserError(
            "X holds rows that this ensemble was fitted on. Its members know those by heart, so "
            "they say little about new rows. Give rows that it has not seen. A forest or bagging "
            "with bootstrap=True also takes its training rows in their original order, and is "
            "then judged by its out-of-bag votes."
        )
    return False


def _were_seen(inner: Any, pool: Pool, rows: Rows, votes: Votes, labelled: bool) -> bool:
    if len(rows) < FEWEST_ROWS:
        return False
    trees = [member for member in pool.members[:TESTED_MEMBERS] if member.is_tree]
    if trees and _fill_every_leaf(trees, rows):
        return True
    if labelled and pool.is_forest:
        return _are_all_learnt(inner, trees, rows, votes)
    return labelled and any(
        _member_saw(member, rows, votes.y) for member in pool.members[:TESTED_ENSEMBLES]
    )


def _member_saw(member: Member, rows: Rows, y: np.ndarray) -> bool:
    """The same tests, for a member that is itself an ensemble."""
    inner = unwrapped(member.estimator)[0]
    is_forest = isinstance(inner, ENSEMBLES) and hasattr(inner, "bootstrap")
    if not is_forest or not np.isin(y, member.codes).all():
        return False
    pool = as_pool(member.estimator)
    own_rows = checked_rows(pool, member.view(rows))
    votes = Collector(pool).votes(own_rows, np.searchsorted(member.codes, y))
    return _is_in_training_order(inner, votes) or _were_seen(inner, pool, own_rows, votes, True)


def _is_in_training_order(inner: Any, votes: Votes) -> bool:
    """Whether the members are wrong on row i more often if they did not draw training row i.

    On new rows, the two have nothing to do with each other.
    """
    n_members = min(votes.n_members, MEMBERS_TO_TELL_THE_ORDER)
    n_rows = min(votes.n_rows, TESTED_ROWS)
    wrong = votes.predictions[:n_members, :n_rows] != votes.y[:n_rows]
    unseen = ~bags_of(inner, n_members, n_rows)
    surplus = wrong - wrong.mean(axis=0)
    variance = (surplus**2).sum(axis=0) @ unseen.var(axis=0) * n_members / max(n_members - 1, 1)
    return bool(variance and surplus[unseen].sum() > CLEAR_Z_SCORE * np.sqrt(variance))


def _order_breaks(inner: Any, votes: Votes) -> bool:
    """Whether only some rows are in their place, as after a row was dropped from the middle."""
    ruled_out = _ruled_out(votes, MEMBERS_TO_TELL_THE_ORDER)
    seen = bags_of(inner, *ruled_out.shape)
    return bool(ruled_out[seen].mean() > MISPLACED_SHARE * ruled_out[~seen].mean())


def _ruled_out(votes: Votes, n_trees: int) -> np.ndarray:
    """(trees, rows): the label gets the probability 0, which no row that the tree learnt does."""
    soft = votes.probabilities
    assert soft is not None
    return soft.table[soft.index[:n_trees, :TESTED_ROWS], votes.y[:TESTED_ROWS]] == 0


def _fill_every_leaf(trees: list[Member], rows: Rows) -> bool:
    """Whether each leaf gets at least as many of the rows as it was fitted on, beyond chance.

    That holds for all the training rows in any order, and with any others among them. Of new rows,
    a leaf that was fitted on k gets a negative binomial number.
    """
    log_chances = []
    for member in trees:
        tree = member.estimator.tree_
        fitted_on = tree.n_node_samples[0]
        if len(rows) < fitted_on:
            return False
        is_leaf = tree.children_left < 0
        counted = tree.n_node_samples[is_leaf]
        if (np.bincount(member.leaves(rows), minlength=len(is_leaf))[is_leaf] < counted).any():
            return False
        chances = betainc(counted, counted, len(rows) / (len(rows) + fitted_on))
        log_chances.append(np.log(chances).sum())
    return bool(np.mean(log_chances) * min(len(trees), INDEPENDENT_TREES) < CLEAR_LOG_CHANCE)


def _are_all_learnt(inner: Any, trees: list[Member], rows: Rows, votes: Votes) -> bool:
    """Whether these look like some of the training rows, in any order."""
    ruled_out = _ruled_out(votes, len(trees))
    if ruled_out.any():
        return _match_training_rows(ruled_out, inner)
    # No tree is ever wrong. New rows that reach leaves of a single row would often be.
    first = rows.take(np.arange(ruled_out.shape[1]))
    leaves = np.array([member.leaves(first) for member in trees])
    sizes = [m.estimator.tree_.n_node_samples[own] for m, own in zip(trees, leaves, strict=True)]
    alone = np.min(sizes, axis=0) == 1
    return np.unique(leaves[:, alone], axis=1).shape[1] >= TELLING_ROWS


def _match_training_rows(ruled_out: np.ndarray, inner: Any) -> bool:
    """Whether nearly each row has a training row that none of the trees which rule it out drew.

    `ruled_out` is (trees, rows). Only rows that so many trees rule out that a match is unlikely
    by chance count.
    """
    if np.count_nonzero(ruled_out.any(axis=0)) < TELLING_ROWS:
        return False
    bags = bags_of(inner, len(ruled_out))
    chances = bags.shape[1] * (1 - bags.mean()) ** ruled_out.sum(axis=0)
    telling = np.flatnonzero(chances < CHANCE_OF_A_MATCH)
    matches = set()
    unmatched = 0
    for row in telling:
        candidates = np.arange(bags.shape[1])
        for tree in np.flatnonzero(ruled_out[:, row]):
            candidates = candidates[~bags[tree, candidates]]
        matches.update(candidates[:1].tolist())
        unmatched += not len(candidates)
        if unmatched > UNMATCHED_SHARE * len(telling):
            return False
    return len(matches) >= TELLING_ROWS
