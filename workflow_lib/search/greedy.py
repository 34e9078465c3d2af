"""The one greedy loop: a criterion scores every member, and the best one left is added."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from workflow_lib.core.compiled import helper, kernel
from workflow_lib.core.votes import ROW_COST, Votes

BATCH = 512
CODES_PER_CACHE_LINE = 32
TOP, SECOND, LEADERS = range(3)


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
        self._cost = int(self.row_costs.sum())
        # Per row: the two highest counts, and how many classes have the highest.
        self._race = np.zeros((3, votes.n_rows), dtype=np.int32)
        self._race[LEADERS] = votes.n_classes
        self._close = self._every_row = np.arange(votes.n_rows, dtype=np.uint32)
        self._weights = np.zeros(votes.n_rows, dtype=np.int64)
        for member in start:
            self.add(member)

    @property
    def row_errors(self) -> np.ndarray:
        return self.row_costs / ROW_COST

    def add(self, member: int) -> None:
        answers, y = self.votes.predictions[member], self.votes.y
        close = np.empty(len(y), dtype=np.uint32)
        change, n_close = _add(answers, y, self.counts, self._race, self.row_costs, close)
        self._cost, self._close = self._cost + change, close[:n_close]
        self.costs.append(self._cost)
        self.chosen.append(int(member))
        self.remaining[member] = False

    def costs_if_added(self) -> np.ndarray:
        """(members,) int: the total cost if that member were added next."""
        rows, table = self._stale(self._changes), self._changes.table
        _changes_of_cost(rows, self.counts, self._race, self.votes.y, self.row_costs, table)
        return self._cost + self._changes.update(rows)[0]

    def lead_shares(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows on which each member, and each class, sides with the majority, times `ROW_COST`.

        A tied row is shared between its leading classes. Shapes (members,) and (classes,).
        """
        rows = self._stale(self._lead)
        _lead_shares(rows, self.counts, self._race, self._lead.table)
        return self._lead.update(rows)

    def weight_if_right(self, weights: np.ndarray) -> np.ndarray:
        """(members,) int: the sum of integer row `weights` over the rows each member gets right."""
        rows = self._every_row[weights != self._weights]
        self._weights[:] = weights
        self._right.table[rows, self.votes.y[rows]] = weights[rows]
        return self._right.update(rows)[0]

    def _stale(self, totals: "_MemberTotals") -> np.ndarray:
        """The rows whose entries can have changed: after one vote, only those with a close race."""
        behind, totals.size = len(self.chosen) - totals.size, len(self.chosen)
        return self._close if behind <= 1 else self._every_row

    @cached_property
    def _changes(self) -> "_MemberTotals":
        return _MemberTotals(self.votes)

    @cached_property
    def _lead(self) -> "_MemberTotals":
        return _MemberTotals(self.votes)

    @cached_property
    def _right(self) -> "_MemberTotals":
        return _MemberTotals(self.votes)


class _MemberTotals:
    """For each member, the sum over rows of table[row, the member's answer]; and for each class.

    One more vote changes few rows of such a table, so only those are summed again. `size` is that
    of the ensemble for which the table was last filled.
    """

    def __init__(self, votes: Votes) -> None:
        self.size = -1
        self.table, self._summed = np.zeros((2, votes.n_rows, votes.n_classes), dtype=np.int64)
        self._by_member = np.zeros(votes.n_members, dtype=np.int64)
        self._by_class = np.zeros(votes.n_classes, dtype=np.int64)
        self._by_row = votes.by_row

    def update(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _update(rows, self._by_row, self.table, self._summed, self._by_member, self._by_class)
        return self._by_member.copy(), self._by_class.copy()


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
    race: np.ndarray,
    row_costs: np.ndarray,
    close: np.ndarray,
) -> tuple[int, int]:
    """Count a vote per row. Returns the change of cost, and how many rows it listed in `close`.

    Those are the rows whose leader is at most one vote ahead, before or after this vote.
    """
    n_close = change = 0
    for row in range(len(y)):  # Three loops, so that the second can be vectorised.
        answer = np.uint16(answers[row])
        counts[row, answer] = close[row] = counts[row, answer] + 1
    for row in range(len(y)):
        count, top = np.int32(close[row]), race[TOP, row]
        second = max(race[SECOND, row], np.int32(count * (count <= top)))
        race[TOP, row], race[SECOND, row], close[row] = max(top, count), second, top - second <= 1
        race[LEADERS, row] = race[LEADERS, row] * (count <= top) + (count >= top)
    for row in range(len(y)):
        is_close, close[np.uint64(n_close)] = close[row], row
        n_close += is_close
    for row in close[:n_close]:
        cost = row_cost(counts[row, y[row]] == race[TOP, row], race[LEADERS, row])
        change, row_costs[row] = change + cost - row_costs[row], cost
    return change, n_close


@helper
def row_cost(true_class_leads: bool, leaders: int | np.int32) -> int:
    """1 - 1 / leaders if the true class is among them, else 1; times `ROW_COST`."""
    if leaders == 1:  # The usual case, without the division.
        return ROW_COST * (not true_class_leads)
    return ROW_COST - int(ROW_COST // leaders) * true_class_leads


@kernel
def _changes_of_cost(
    rows: np.ndarray,
    counts: np.ndarray,
    race: np.ndarray,
    y: np.ndarray,
    row_costs: np.ndarray,
    table: np.ndarray,
) -> None:
    for row in rows:
        right, top = counts[row, y[row]], race[TOP, row]
        for answer in range(counts.shape[1]):
            count = counts[row, answer]
            tied = 1 if count == top else race[LEADERS, row] + (count + 1 == top)
            leads = right + (answer == y[row]) == top + (count == top)
            table[row, answer] = row_cost(leads, np.int32(tied)) - row_costs[row]


@kernel
def _lead_shares(rows: np.ndarray, counts: np.ndarray, race: np.ndarray, table: np.ndarray) -> None:
    for row in rows:
        share = ROW_COST // race[LEADERS, row]
        for answer in range(counts.shape[1]):
            table[row, answer] = share * (counts[row, answer] == race[TOP, row])


@kernel
def _update(
    rows: np.ndarray,
    by_row: np.ndarray,
    table: np.ndarray,
    summed: np.ndarray,
    totals: np.ndarray,
    by_class: np.ndarray,
) -> int:
    """Rows go in batches. The return value only keeps the early reads from being compiled away."""
    changes = np.empty((BATCH * len(by_class), 3), dtype=np.int64)
    touched = 0
    for start in range(0, len(rows), BATCH):
        count = 0
        for row in rows[start : start + BATCH]:
            for answer in range(len(by_class)):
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
            by_class[code] += change
            for member in range(len(totals)):
                totals[member] += change if by_row[row, member] == code else 0
    return touched
