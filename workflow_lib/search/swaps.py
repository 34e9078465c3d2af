"""Exchanging chosen members for outsiders."""

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.search.greedy import GreedyState, row_cost


def backfit(state: GreedyState, max_passes: int = 100) -> GreedyState:
    """Replace each chosen member in turn by the best outsider, until a pass lowers no error.

    A replacement must be strictly better. Ties between outsiders go to the lowest index.
    """
    chosen, counts = np.array(state.chosen), state.counts.copy()
    votes, outside = state.votes, state.remaining.copy()
    _backfit(votes.predictions, votes.by_row, votes.y, counts, chosen, outside, max_passes)
    return state if chosen.tolist() == state.chosen else GreedyState(state.votes, chosen)


@kernel
def _cost_of(counts: np.ndarray, row: int, label: int) -> int:
    top, leaders = 0, 0
    for answer in range(counts.shape[1]):
        count = counts[row, answer]
        leaders = 1 if count > top else leaders + (count == top)
        top = max(top, count)
    return row_cost(counts[row, label] == top, np.int32(leaders))


@kernel
def _close_rows(
    by_row: np.ndarray, y: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same three for the rows whose cost one exchange can change, side by side in memory."""
    rows, found = np.empty(len(y), dtype=np.int64), 0
    for row in range(len(y)):
        rival = 0
        for answer in range(counts.shape[1]):
            rival = max(rival, counts[row, answer] * (answer != y[row]))
        rows[found] = row
        found += abs(counts[row, y[row]] - rival) <= 2
    answers, labels = np.empty_like(by_row[:found]), np.empty_like(y[:found])
    tally = np.empty_like(counts[:found])
    for place in range(found):
        row = rows[place]
        labels[place] = y[row]
        for member in range(by_row.shape[1]):
            answers[place, member] = by_row[row, member]
        for answer in range(counts.shape[1]):
            tally[place, answer] = counts[row, answer]
    return answers, labels, tally


@kernel
def _backfit(
    predictions: np.ndarray,
    by_row: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    chosen: np.ndarray,
    outside: np.ndarray,
    max_passes: int,
) -> None:
    answers, labels, tally = _close_rows(by_row, y, counts)
    change = np.empty(len(outside), dtype=np.int64)
    for _ in range(max_passes):
        stable = True
        for position in range(len(chosen)):
            old = chosen[position]
            change[:] = 0
            for row in range(len(labels)):
                before = _cost_of(tally, row, labels[row])
                tally[row, answers[row, old]] -= 1
                for answer in range(tally.shape[1]):
                    tally[row, answer] += 1
                    step, code = _cost_of(tally, row, labels[row]) - before, np.int16(answer)
                    tally[row, answer] -= 1
                    if step != 0:
                        for member in range(len(change)):
                            change[member] += step if answers[row, member] == code else 0
                tally[row, answers[row, old]] += 1
            new = old
            for member in range(len(change)):
                if outside[member] and change[member] < change[new]:
                    new = member
            if new != old:
                for row in range(len(y)):
                    counts[row, predictions[old, row]] -= 1
                    counts[row, predictions[new, row]] += 1
                chosen[position], outside[old], outside[new], stable = new, True, False, False
                answers, labels, tally = _close_rows(by_row, y, counts)
        if stable:
            return
