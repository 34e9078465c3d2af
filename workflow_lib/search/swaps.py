"""Exchanging chosen members for outsiders."""

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.search.greedy import GreedyState, row_cost


def backfit(state: GreedyState, max_passes: int = 100) -> GreedyState:
    """Replace each chosen member in turn by the best outsider, until a pass lowers no error.

    A replacement must be strictly better. Ties between outsiders go to the lowest index.
    """
    chosen, counts = np.array(state.chosen), state.counts.copy()
    _backfit(state.votes.by_row, state.votes.y, counts, chosen, state.remaining.copy(), max_passes)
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
def _close_rows(counts: np.ndarray, y: np.ndarray, rows: np.ndarray) -> int:
    """List the rows whose cost one exchange can change, and return how many there are."""
    found = 0
    for row in range(len(y)):
        rival = 0
        for answer in range(counts.shape[1]):
            rival = max(rival, counts[row, answer] * (answer != y[row]))
        rows[found] = row
        found += abs(counts[row, y[row]] - rival) <= 2
    return found


@kernel
def _backfit(
    by_row: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    chosen: np.ndarray,
    outside: np.ndarray,
    max_passes: int,
) -> None:
    rows = np.empty(len(y), dtype=np.int64)
    n_close = _close_rows(counts, y, rows)
    change = np.empty(len(outside), dtype=np.int64)
    for _ in range(max_passes):
        stable = True
        for position in range(len(chosen)):
            old = chosen[position]
            change[:] = 0
            for row in rows[:n_close]:
                before = _cost_of(counts, row, y[row])
                counts[row, by_row[row, old]] -= 1
                for answer in range(counts.shape[1]):
                    counts[row, answer] += 1
                    step, code = _cost_of(counts, row, y[row]) - before, np.int16(answer)
                    counts[row, answer] -= 1
                    if step != 0:
                        for member in range(len(change)):
                            change[member] += step if by_row[row, member] == code else 0
                counts[row, by_row[row, old]] += 1
            new = old
            for member in range(len(change)):
                if outside[member] and change[member] < change[new]:
                    new = member
            if new != old:
                for row in range(len(y)):
                    counts[row, by_row[row, old]] -= 1
                    counts[row, by_row[row, new]] += 1
                chosen[position], outside[old], outside[new], stable = new, True, False, False
                n_close = _close_rows(counts, y, rows)
        if stable:
            return
