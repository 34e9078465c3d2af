"""The error and margins of many subsets of one pool, by AND and popcount on bit masks."""

import numpy as np

from workflow_lib.core.compiled import aligned_zeros, kernel, popcount, scratch, use_wide_vectors
from workflow_lib.core.votes import ROW_COST, Votes
from workflow_lib.search.bits import member_sums, sizes

NO_MARGIN = 1e5
"""The margin ratio of a subset whose mean margin is not positive (Wu et al., 2022)."""

TILE = 64  # Rows per inner loop: long enough to vectorise, and a tile stays in the L1 cache.


class SubsetVotes:
    """Scores subsets, given as (subsets, words) uint64, on one set of votes.

    A row whose true class ties for the lead with others costs 1 - 1 / (tied classes). A row's
    margin is (votes for its class - votes for the strongest other class) / size.
    """

    def __init__(self, votes: Votes) -> None:
        self._n_rows = votes.n_rows
        self._binary = votes.n_classes <= 2
        self._member_margins = (2 * votes.correct.sum(axis=1) - votes.n_rows).astype(float)
        self._tiles = _tiles(votes, self._binary)

    def _totals(self, subsets: np.ndarray, errors: bool, margins: bool) -> np.ndarray:
        """Rows of: total cost, sum of margins, sum of squared margins; margins in votes."""
        totals = np.zeros((3, len(subsets)), dtype=np.int64)
        _add_totals(*self._tiles, subsets, self._binary, errors, margins, totals)
        return totals

    def errors(self, subsets: np.ndarray) -> np.ndarray:
        """The error rate of each subset's majority vote."""
        return self._totals(subsets, True, False)[0] / (ROW_COST * self._n_rows)

    def mean_margins(self, subsets: np.ndarray) -> np.ndarray:
        """The mean margin of each subset."""
        if self._binary:  # Linear in the members (Proposition 4 of the DEP paper).
            total = member_sums(subsets, self._member_margins)
        else:
            total = self._totals(subsets, False, True)[1]
        return total / (sizes(subsets) * self._n_rows)

    def errors_and_margin_ratios(self, subsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Error rates, and the margins' sample standard deviation over their mean."""
        cost, total, squares = self._totals(subsets, True, True).astype(float)
        rows = self._n_rows
        spread = np.sqrt(np.maximum(rows * squares - total**2, 0) * rows / max(rows - 1, 1))
        ratios = np.divide(spread, total, out=np.full(len(total), NO_MARGIN), where=total > 0)
        return cost / (ROW_COST * rows), ratios


def _tiles(votes: Votes, binary: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Masks (tiles, slots, words, TILE), the slots in use per tile, and weights (tiles, TILE).

    Equal rows are merged into one with a weight. Rows with equally many rival classes share a
    tile, so that little of it is padding.
    """
    n_slots = 1 if binary else min(votes.n_classes, votes.n_members + 1)
    masks = np.zeros((votes.n_rows, n_slots, -(-votes.n_members // 64)), dtype=np.uint64)
    depths = np.ones(votes.n_rows, dtype=np.int64)
    _fill_masks(votes.by_row, votes.y, np.empty(votes.n_classes, dtype=np.int64), masks, depths)
    as_bytes = masks.reshape(votes.n_rows, -1).view(f"V{masks[0].nbytes}").ravel()
    _, rows, repeats = np.unique(as_bytes, return_index=True, return_counts=True)
    order = np.argsort(-depths[rows], kind="stable")
    padding = (0, -len(rows) % TILE)
    rows = np.pad(rows[order], padding, mode="edge").reshape(-1, TILE)
    weights = np.pad(repeats[order], padding).reshape(-1, TILE).astype(np.int32)
    tiles = aligned_zeros((len(rows), *masks.shape[1:], TILE), np.uint64)
    tiles[:] = masks[rows].transpose(0, 2, 3, 1)
    return tiles, depths[rows[:, 0]], weights


@kernel
def _fill_masks(
    by_row: np.ndarray, y: np.ndarray, slots: np.ndarray, masks: np.ndarray, depths: np.ndarray
) -> None:
    """Per row, who votes for the true class (slot 0) and for each rival that gets a vote."""
    for row in range(len(y)):
        for answer in range(len(slots)):
            slots[answer] = -(answer != y[row])
        for member in range(by_row.shape[1]):
            answer = by_row[row, member]
            if slots[answer] < 0 and depths[row] < masks.shape[1]:
                slots[answer] = depths[row]
                depths[row] += 1
            if slots[answer] >= 0:
                masks[row, slots[answer], member >> 6] |= np.uint64(1) << np.uint64(member & 63)


@kernel
def _add_totals(
    masks: np.ndarray,
    depths: np.ndarray,
    weights: np.ndarray,
    subsets: np.ndarray,
    binary: bool,
    errors: bool,
    margins: bool,
    totals: np.ndarray,
) -> None:
    use_wide_vectors()
    # Per row: the votes for the true class, those for its strongest rival, and the classes level
    # with the true one, itself included.
    count, right, rival, level = scratch(TILE), scratch(TILE), scratch(TILE), scratch(TILE)
    for tile in range(len(masks)):
        for subset in range(len(subsets)):
            for slot in range(depths[tile]):
                size = 0
                for row in range(TILE):
                    count[row] = 0
                for word in range(subsets.shape[1]):
                    chosen = subsets[subset, word]
                    size += popcount(chosen)
                    for row in range(TILE):
                        count[row] += popcount(masks[tile, slot, word, row] & chosen)
                if slot == 0:  # With two classes, all other members vote for the rival.
                    for row in range(TILE):
                        right[row], rival[row] = count[row], (size - count[row]) * binary
                        level[row] = 1
                else:
                    for row in range(TILE):
                        rival[row] = np.maximum(rival[row], count[row])
                        level[row] += count[row] == right[row]
            cost, halves, total, squares = 0, np.int32(0), 0, 0
            if binary and errors:
                for row in range(TILE):
                    lost = (right[row] < rival[row]) + (right[row] <= rival[row])
                    halves = np.int32(halves + weights[tile, row] * lost)
                totals[0, subset] += halves * (ROW_COST // 2)
            elif errors:
                for row in range(TILE):
                    # In float32 this division rounds down to the same whole number, and vectorises.
                    credit = np.int32(np.float32(ROW_COST) / np.float32(level[row]))
                    lost = np.int32(ROW_COST - credit * (right[row] >= rival[row]))
                    cost += weights[tile, row] * lost
                totals[0, subset] += cost
            if margins:
                for row in range(TILE):
                    lead = np.int32(right[row] - rival[row])
                    total += weights[tile, row] * lead
                    squares += weights[tile, row] * np.int32(lead * lead)
                totals[1, subset] += total
                totals[2, subset] += squares
