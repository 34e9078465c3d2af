"""Asking members one at a time, until the leader is likely enough to stay the leader.

The rule "infinite" stops once `posterior.win_lower_bound` for the infinite ensemble is above the
confidence. The rule "finite" stops once that for the members at hand reaches it. A row that never
stops gets the majority of all members, with ties to the first class.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from workflow_lib.core.compiled import helper, kernel
from workflow_lib.core.errors import UserError, unknown_name

RULES = ("infinite", "finite")
# A probability that equals the confidence on paper must fall on the rule's side of it.
ROUNDING = 1e-9
NEGLIGIBLE = 1e-17


class StoppingTable(NamedTuple):
    """A rule, precomputed for one ensemble size and confidence.

    Attributes
    ----------
    needed : (size + 1,) int64
        The votes that the leader needs against each count of the runner-up; over `size` where no
        count will do. With two classes that is the whole rule; with more it is the first hurdle.
    log_ways, log_total : (size + 2,) float64
        The terms of the chance that a rival overtakes the leader. See `_upset_probability`.
    risk : float
        The largest chance of an upset at which asking stops.
    is_finite : bool
    """

    needed: np.ndarray
    log_ways: np.ndarray
    log_total: np.ndarray
    risk: float
    is_finite: bool


@dataclass(frozen=True)
class Poll:
    """The votes that were asked for, (rows, classes), and which rows met the rule, (rows,)."""

    counts: np.ndarray
    stopped: np.ndarray

    @property
    def asked(self) -> np.ndarray:
        return self.counts.sum(axis=1)

    @property
    def predictions(self) -> np.ndarray:
        return self.counts.argmax(axis=1)


def stopping_table(size: int, confidence: float, rule: str = "infinite") -> StoppingTable:
    """Precompute a rule for `size` members. Its memory is linear in `size`."""
    if rule not in RULES:
        raise UserError(unknown_name("rule", rule, RULES))
    votes = np.arange(size + 2)
    if rule == "finite":
        half = size // 2 + 1
        log_ways, log_total = _log_choose(half, votes), _log_choose(2 * half, votes)
        risk = (1 - confidence) * (1 + ROUNDING)
    else:
        log_ways = -gammaln(votes + 1)
        log_total = votes * np.log(2) + log_ways
        risk = (1 - confidence) * (1 - ROUNDING) if confidence < 1 else -1.0
    needed = _needed_votes(size, log_ways, log_total, float(risk))
    return StoppingTable(needed, log_ways, log_total, float(risk), rule == "finite")


def _log_choose(total: int, chosen: np.ndarray) -> np.ndarray:
    """Minus infinity where more are chosen than there are."""
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(np.maximum(total - chosen + 1, 0))


@helper
def _upset_probability(lead: int, rival: int, log_ways: np.ndarray, log_total: np.ndarray) -> float:
    """1 - `posterior.pair_probability`, as a binomial or hypergeometric tail."""
    draws, total = lead + rival + 1, 0.0
    for drawn in range(rival, -1, -1):
        term = np.exp(log_ways[drawn] + log_ways[draws - drawn] - log_total[draws])
        total += term
        if term <= total * NEGLIGIBLE:
            break
    return total


@kernel
def _needed_votes(
    size: int, log_ways: np.ndarray, log_total: np.ndarray, risk: float
) -> np.ndarray:
    needed = np.empty(size + 1, dtype=np.int64)
    lead = 1
    for rival in range(size + 1):
        lead = max(lead, rival + 1)
        while lead + rival <= size and _upset_probability(lead, rival, log_ways, log_total) > risk:
            lead += 1
        needed[rival] = lead if lead + rival <= size else size + 1
    return needed


@kernel
def add_votes(
    counts: np.ndarray,
    stopped: np.ndarray,
    rows: np.ndarray,
    votes: np.ndarray,
    asked: int,
    table: StoppingTable,
) -> None:
    """Count one vote for each of `rows`, which then have `asked`, and note where the rule stops."""
    needed, log_ways, log_total, limit, is_finite = table
    for position, row in enumerate(rows):
        counts[row, votes[position]] += 1
        lead, second = 0, 0
        for code in range(counts.shape[1]):
            second = max(second, min(lead, counts[row, code]))
            lead = max(lead, counts[row, code])
        risk, previous, upset = 0.0, -1, 0.0
        if lead >= needed[second] and counts.shape[1] > 2:
            for code in range(counts.shape[1]):
                rival: Any = np.int64(counts[row, code])  # As wide as `lead`, for one callee.
                if rival < lead:
                    if rival != previous:  # Most classes have the same count, which is 0.
                        upset = _upset_probability(lead, rival, log_ways, log_total)
                    risk, previous = risk + (1 - risk) * upset, rival
        is_certain = is_finite and lead - second > len(needed) - 1 - asked
        stopped[row] = is_certain or (lead >= needed[second] and risk <= limit)


def poll_members(
    ask: Callable[[int, np.ndarray], np.ndarray], n_rows: int, n_classes: int, table: StoppingTable
) -> Poll:
    """Ask each member in turn, in one batch, about the rows that are still open.

    `ask(member, rows)` gives that member's class codes for the rows at these positions.
    """
    poll = Poll(np.zeros((n_rows, n_classes), dtype=np.int32), np.zeros(n_rows, dtype=bool))
    rows = np.arange(n_rows)
    for member in range(len(table.needed) - 1):
        if not len(rows):
            break
        votes = np.array(ask(member, rows), dtype=np.int64)
        # The kernel checks no bounds.
        if votes.shape != rows.shape or not 0 <= votes.min() <= votes.max() < n_classes:
            raise ValueError(f"member {member} did not give one class code for each row")
        add_votes(poll.counts, poll.stopped, rows, votes, member + 1, table)
        rows = rows[~poll.stopped[rows]]
    return poll


def poll_votes(predictions: np.ndarray, n_classes: int, table: StoppingTable) -> Poll:
    """Replay the rule on recorded class codes, (members, rows)."""
    n_rows = predictions.shape[1]
    return poll_members(lambda member, rows: predictions[member, rows], n_rows, n_classes, table)
