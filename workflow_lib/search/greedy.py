"""The one greedy loop: a criterion scores every member, and the best one left is added."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.core.votes import ROW_COST, Votes

BATCH = 512
CODES_PER_CACHE_LINE = 32


class GreedyState:
    """The ensemble so far, as a criterion sees it. A criterion must not change it.

    Attributes
    ----------
    votes : Votes
        The validation votes: `predictions` and `correct` are (members, rows), `y` is (rows,).
    chosen : list of int
        The members added so far, in order.
    remaining : (members,) bool
    counts : (rows, classes) int
        The chosen members' votes for each class.
    row_errors : (rows,) float
        1 where their majority is wrong, 0 where it is right, and a share where it is tied.
    costs : list of int
        The total error after each addition, in exact units of 1 / `ROW_COST` rows.
    """

    def __init__(self, votes: Votes, start: Iterable[int] = ()) -> None:
        self.votes = votes
        self.chosen: list[int] = []
        self.costs: list[int] = []
        self.remaining = np.ones(votes.n_members, dtype=bool)
        self.counts = np.zeros((votes.n_rows, votes.n_classes), dtype=np.int32)
        self.row_costs = np.full(votes.n_rows, ROW_COST - ROW_COST // votes.n_classes)
        self._top = np.zeros(votes.n_rows, dtype=np.int32)
        self._leaders = np.full(votes.n_rows, votes.n_classes, dtype=np.int32)
        for member in start:
            self.add(member)

    @property
    def row_errors(self) -> np.ndarray:
        return self.row_costs / ROW_COST

    def add(self, member: int) -> None:
        answers, y = self.votes.predictions[member], self.votes.y
        self.costs.append(_add(answers, y, self.counts, self._top, self._leaders, self.row_costs))
        self.chosen.append(int(member))
        self.remaining[member] = False

    def costs_if_added(self) -> np.ndarray:
        """(members,) int: the total cost if that member were added next."""
        _costs_after_vote(self.counts, self._top, self._leaders, self.votes.y, self._cost.table)
        return self._cost.update()

    def lead_shares(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows on which each member, and each class, sides with the majority, times `ROW_COST`.

        A tied row is shared between its leading classes. Shapes (members,) and (classes,).
        """
        by_class = _lead_shares(self.counts, self._top, self._leaders, self._lead.table)
        return self._lead.update(), by_class

    def weight_if_right(self, weights: np.ndarray) -> np.ndarray:
        """(members,) int: the sum of integer row `weights` over the rows each member gets right."""
        self._right.table.reshape(-1)[self._true_cells] = weights
        return self._right.update()

    @cached_property
    def _true_cells(self) -> np.ndarray:
        return np.arange(self.votes.n_rows) * self.votes.n_classes + self.votes.y

    @cached_property
    def _cost(self) -> "_MemberTotals":
        return _MemberTotals(self.votes)

    @cached_property
    def _lead(self) -> "_MemberTotals":
        return _MemberTotals(self.votes)

    @cached_property
    def _right(self) -> "_MemberTotals":
        return _MemberTotals(self.votes)


class _MemberTotals:
    """For each member, the sum over rows of table[row, the member's answer].

    One more vote changes few rows of such a table, so only those are summed again.
    """

    def __init__(self, votes: Votes) -> None:
        self.table = np.zeros((votes.n_rows, votes.n_classes), dtype=np.int64)
        self._summed = np.zeros_like(self.table)
        self._totals = np.zeros(votes.n_members, dtype=np.int64)
        self._by_row = votes.by_row

    def update(self) -> np.ndarray:
        _update_totals(self._by_row, self.table, self._summed, self._totals)
        return self._totals.copy()


Criterion = Callable[[GreedyState], np.ndarray]
"""Gives every member a score, (members,). The highest is added next."""


def grow(state: GreedyState, criterion: Criterion, size: int | None) -> GreedyState:
    """Add members until there are `size`, or none is left. Ties go to the lowest index."""
    while len(state.chosen) < (size or state.votes.n_members):
        scores = criterion(state)
        candidates = state.remaining.nonzero()[0]
        state.add(candidates[scores[candidates].argmax()])
    return state


def best_member(votes: Votes) -> int:
    """The member with the lowest error; the first, if several have it."""
    return int(votes.errors.argmin())


@kernel
def _add(
    answers: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    top: np.ndarray,
    leaders: np.ndarray,
    row_costs: np.ndarray,
) -> int:
    total = 0
    for row in range(len(y)):
        counts[row, answers[row]] += 1
        count = counts[row, answers[row]]
        leaders[row] = 1 if count > top[row] else leaders[row] + (count == top[row])
        top[row] = max(top[row], count)
        row_costs[row] = row_cost(counts[row, y[row]] == top[row], leaders[row])
        total += row_costs[row]
    return total


@kernel
def row_cost(true_class_leads: bool, leaders: int | np.int32) -> int:
    """1 - 1 / leaders if the true class is among them, else 1; times `ROW_COST`."""
    if leaders == 1:  # The usual case, without the division.
        return ROW_COST * (not true_class_leads)
    return ROW_COST - int(ROW_COST // leaders) * true_class_leads


@kernel
def _costs_after_vote(
    counts: np.ndarray, top: np.ndarray, leaders: np.ndarray, y: np.ndarray, table: np.ndarray
) -> None:
    for row in range(len(y)):
        right, most = counts[row, y[row]], top[row]
        for answer in range(counts.shape[1]):
            count = counts[row, answer]
            tied = 1 if count == most else leaders[row] + (count + 1 == most)
            leads = right + (answer == y[row]) == most + (count == most)
            table[row, answer] = row_cost(leads, np.int32(tied))


@kernel
def _lead_shares(
    counts: np.ndarray, top: np.ndarray, leaders: np.ndarray, table: np.ndarray
) -> np.ndarray:
    by_class = np.zeros(counts.shape[1], dtype=np.int64)
    for row in range(len(counts)):
        share = ROW_COST - row_cost(True, leaders[row])
        for answer in range(counts.shape[1]):
            table[row, answer] = share * (counts[row, answer] == top[row])
            by_class[answer] += table[row, answer]
    return by_class


@kernel
def _update_totals(
    by_row: np.ndarray, table: np.ndarray, summed: np.ndarray, totals: np.ndarray
) -> int:
    """Rows go in batches. The return value only keeps the early reads from being compiled away."""
    n_rows, n_classes = table.shape
    changes = np.empty((BATCH * n_classes, 3), dtype=np.int64)
    touched = 0
    for start in range(0, n_rows, BATCH):
        count = 0
        for row in range(start, min(start + BATCH, n_rows)):
            for answer in range(n_classes):
                change = table[row, answer] - summed[row, answer]
                summed[row, answer] = table[row, answer]
                changes[count, 0], changes[count, 1], changes[count, 2] = row, answer, change
                count += change != 0
        # The changed rows are scattered. Reading them all first lets their cache misses overlap.
        for entry in range(count):
            for member in range(0, len(totals), CODES_PER_CACHE_LINE):
                touched += by_row[changes[entry, 0], member]
        for entry in range(count):
            row, code, change = changes[entry, 0], np.int16(changes[entry, 1]), changes[entry, 2]
            for member in range(len(totals)):
                totals[member] += change if by_row[row, member] == code else 0
    return touched
