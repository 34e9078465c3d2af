"""The error and margins of many subsets of one pool, by AND and popcount on bit masks."""

import numpy as np

from workflow_lib.core.compiled import kernel, popcount
from workflow_lib.core.votes import ROW_COST, Votes
from workflow_lib.search.bits import sizes, unpack

NO_MARGIN = 1e5
"""The margin ratio of a subset whose mean margin is not positive (Wu et al., 2022)."""

TILE = 64  # Rows per inner loop: long enough to vectorise, and a tile stays in the L1 cache.


class SubsetVotes:
    """Scores subsets, given as (subsets, words) uint64, on one set of votes.

    A row whose true class ties for the lead with others costs 1 - 1 / (tied classes). A row's
    margin is (votes for its class - votes for the strongest other class) / size.
    """

    def __init__(self, votes: Votes) -> None:
        self._n_rows, self._n_members = votes.n_rows, votes.n_members
        self._binary = votes.n_classes <= 2
        self._member_margins = (2 * votes.correct.sum(axis=1) - votes.n_rows).astype(float)
        self._masks, self._depths, self._weights = _tiles(votes, self._binary)

    def _totals(self, subsets: np.ndarray, errors: bool, margins: bool) -> np.ndarray:
        return _totals(
            self._masks, self._depths, self._weights, subsets, self._binary, errors, margins
        )

    def errors(self, subsets: np.ndarray) -> np.ndarray:
        """The error rate of each subset's majority vote."""
        return self._totals(subsets, True, False)[0] / (ROW_COST * self._n_rows)

    def mean_margins(self, subsets: np.ndarray) -> np.ndarray:
        """The mean margin of each subset."""
        if self._binary:  # Linear in the members (Proposition 4 of the DEP paper).
            total = unpack(subsets, self._n_members) @ self._member_margins
        else:
            total = self._totals(subsets, False, True)[1]
        return total / (sizes(subsets) * self._n_rows)

    def errors_and_margin_ratios(self, subsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Error rates, and the margins' sample standard deviation over their mean."""
        cost, total, squares = self._totals(subsets, True, True).astype(float)
        rows = self._n_rows
        spread = np.sqrt(np.maximum(rows * squares - total**2, 0) * rows / max(rows - 1, 1))
        ratios = np.divide(spread, total, out=np.full_like(total, NO_MARGIN), where=total > 0)
        return cost / (ROW_COST * rows), ratios


def _tiles(votes: Votes, binary: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Masks (tiles, slots, words, TILE), the slots in use per tile, and weights (tiles, TILE).

    Equal rows are merged into one with a weight. Rows with equally many rival classes share a
    tile, so that little of it is padding.
    """
    n_slots = 1 if binary else min(votes.n_classes, votes.n_members + 1)
    masks, depths = _row_masks(votes.predictions, votes.y, votes.n_classes, n_slots)
    as_bytes = masks.reshape(votes.n_rows, -1).view(f"V{masks[0].nbytes}").ravel()
    _, rows, repeats = np.unique(as_bytes, return_index=True, return_counts=True)
    order = np.argsort(-depths[rows], kind="stable")
    padding = (0, -len(rows) % TILE)
    rows = np.pad(rows[order], padding, mode="edge").reshape(-1, TILE)
    weights = np.pad(repeats[order], padding).reshape(-1, TILE).astype(np.int32)
    tiles = np.ascontiguousarray(masks[rows].transpose(0, 2, 3, 1))
    return tiles, depths[rows[:, 0]], weights


@kernel
def _row_masks(
    predictions: np.ndarray, y: np.ndarray, n_classes: int, n_slots: int
) -> tuple[np.ndarray, np.ndarray]:
    """Per row, who votes for the true class (slot 0) and for each rival that gets a vote."""
    n_members, n_rows = predictions.shape
    masks = np.zeros((n_rows, n_slots, (n_members + 63) // 64), dtype=np.uint64)
    depths = np.full(n_rows, 1, dtype=np.int64)
    for start in range(0, n_rows, TILE):
        slots = np.full((TILE, n_classes), -1, dtype=np.int64)
        for member in range(n_members):
            for row in range(start, min(start + TILE, n_rows)):
                answer, slot = predictions[member, row], 0
                if answer != y[row]:
                    if n_slots == 1:
                        continue
                    if slots[row - start, answer] < 0:
                        slots[row - start, answer] = depths[row]
                        depths[row] += 1
                    slot = slots[row - start, answer]
                masks[row, slot, member >> 6] |= np.uint64(1) << np.uint64(member & 63)
    return masks, depths


@kernel
def _totals(
    masks: np.ndarray,
    depths: np.ndarray,
    weights: np.ndarray,
    subsets: np.ndarray,
    binary: bool,
    errors: bool,
    margins: bool,
) -> np.ndarray:
    """Rows of: total cost, sum of margins, sum of squared margins; margins in votes."""
    n_subsets, n_words = subsets.shape
    totals = np.zeros((3, n_subsets), dtype=np.int64)
    counts = np.empty((masks.shape[1], TILE), dtype=np.int32)
    lead = np.empty(TILE, dtype=np.int32)
    for tile in range(len(masks)):
        for subset in range(n_subsets):
            size = 0
            for word in range(n_words):
                size += popcount(subsets[subset, word])
            for slot in range(depths[tile]):
                chosen = subsets[subset, 0]
                for row in range(TILE):
                    counts[slot, row] = popcount(masks[tile, slot, 0, row] & chosen)
                for word in range(1, n_words):
                    chosen = subsets[subset, word]
                    for row in range(TILE):
                        counts[slot, row] += popcount(masks[tile, slot, word, row] & chosen)
            if binary:
                for row in range(TILE):
                    lead[row] = 2 * counts[0, row] - size
            else:
                for row in range(TILE):
                    lead[row] = counts[0, row]
                for slot in range(1, depths[tile]):
                    for row in range(TILE):
                        lead[row] = min(lead[row], np.int32(counts[0, row] - counts[slot, row]))
            if errors:
                lost, tied = np.int32(0), np.int32(0)
                for row in range(TILE):
                    lost = np.int32(lost + weights[tile, row] * (lead[row] < 0))
                    tied = np.int32(tied + weights[tile, row] * (lead[row] == 0))
                cost = lost * ROW_COST
                if binary:
                    cost += tied * (ROW_COST // 2)
                elif tied > 0:
                    for row in range(TILE):
                        if lead[row] == 0:
                            leaders = 0
                            for slot in range(depths[tile]):
                                leaders += counts[slot, row] == counts[0, row]
                            cost += weights[tile, row] * (ROW_COST - ROW_COST // max(leaders, 1))
                totals[0, subset] += cost
            if margins:
                total, squares = 0, 0
                for row in range(TILE):
                    total += weights[tile, row] * lead[row]
                    squares += weights[tile, row] * np.int32(lead[row] * lead[row])
                totals[1, subset] += total
                totals[2, subset] += squares
    return totals
