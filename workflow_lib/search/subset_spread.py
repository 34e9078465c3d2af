"""The diversity of many subsets of one pool, by sparse updates of running sums.

Diversity is the standard deviation over a subset's members, averaged over cells (Definition 6 of
the DEP paper). A child differs from some parent in a few members, and a member is non-zero in few
cells, so a child's sums are that parent's with a few updates.

Values are rounded to fixed point. Integer sums cannot drift: a subset gets the same score by
whatever path the search reached it, within about 1e-4 of the exact one, relative.
"""

import numpy as np
from scipy import sparse

from workflow_lib.core.compiled import kernel, popcount

# One int64 per cell holds the sum of squares above and the sum below, so an update is one add.
# The offset keeps the lower half positive, so that it never borrows from the upper.
SUM_OFFSET = 2**30
SQUARES_LIMIT = 0.98 * 2**31


class SubsetSpread:
    """Scores subsets, given as (subsets, words) uint64. Subsets of one member score 0.

    Parameters
    ----------
    values : sparse (members, cells)
    population : int
        The most parents that a call will name.
    """

    def __init__(self, values: sparse.csr_array, population: int) -> None:
        n_members, n_cells = values.shape
        values = _centred(values)
        users = np.bincount(values.indices, minlength=n_cells)
        # A cell with one non-zero member has deviation |value| / sqrt(size): no sums needed.
        self._alone = abs(values) @ (users == 1).astype(float)
        shared = values[:, np.flatnonzero(users > 1)]
        largest = np.bincount(shared.indices, shared.data**2, minlength=1).max()
        self._scale = float(np.sqrt(SQUARES_LIMIT / largest)) if largest else 1.0
        fixed = np.rint(shared.data * self._scale).astype(np.int64)
        self._updates = (fixed**2 << 32) + fixed
        self._starts = shared.indptr.astype(np.int64)
        self._cells = shared.indices.astype(np.uint32)
        self._n_cells = n_cells
        # Slot 0 is the empty set. The rest are parents, and one spare to derive a new one into.
        self._stored = np.zeros((population + 2, -(-n_members // 64)), dtype=np.uint64)
        self._sums = np.full((population + 2, shared.shape[1]), SUM_OFFSET, dtype=np.int64)
        self._known = np.full(population + 2, -1, dtype=np.int64)

    def __call__(self, subsets: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """The diversity of each subset. `parents` only makes it faster."""
        members = (self._starts, self._cells, self._updates)
        _store(parents, self._stored, self._sums, self._known, members)
        scores = _score(
            subsets, self._stored, self._sums, self._known, members, self._alone, self._scale
        )
        return scores / self._n_cells


def _centred(values: sparse.csr_array) -> sparse.csr_array:
    """Subtract the median from mostly non-zero cells, where sums of squares would cancel."""
    values = sparse.csr_array(values, dtype=float, copy=True)
    values.sum_duplicates()
    values.eliminate_zeros()
    users = np.bincount(values.indices, minlength=values.shape[1])
    full = 2 * users > values.shape[0]
    block = values[:, np.flatnonzero(full)].toarray()
    middle = np.sort(block, axis=0)[len(block) // 2]
    parts = [sparse.csr_array(block - middle), values[:, np.flatnonzero(~full)]]
    return sparse.hstack(parts, format="csr")


@kernel
def _nearest(subset: np.ndarray, stored: np.ndarray) -> tuple[int, int]:
    """The first slot that differs from the subset in the fewest members, and in how many."""
    best, fewest = 0, 1 << 62
    for slot in range(len(stored)):
        distance = 0
        for word in range(stored.shape[1]):
            distance += popcount(subset[word] ^ stored[slot, word])
        if distance < fewest:
            best, fewest = slot, distance
    return best, fewest


@kernel
def _derive(
    subset: np.ndarray,
    base: np.ndarray,
    base_sums: np.ndarray,
    sums: np.ndarray,
    members: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    starts, cells, updates = members
    for cell in range(len(sums)):
        sums[cell] = base_sums[cell]
    for word in range(len(subset)):
        differing = subset[word] ^ base[word]
        while differing:
            flag = differing & (~differing + np.uint64(1))
            differing ^= flag
            member = 64 * word + popcount(flag - np.uint64(1))
            own_cells = cells[starts[member] : starts[member + 1]]
            own_updates = updates[starts[member] : starts[member + 1]]
            if subset[word] & flag:
                for entry in range(len(own_cells)):
                    sums[own_cells[entry]] += own_updates[entry]
            else:
                for entry in range(len(own_cells)):
                    sums[own_cells[entry]] -= own_updates[entry]


@kernel
def _store(
    parents: np.ndarray,
    stored: np.ndarray,
    sums: np.ndarray,
    known: np.ndarray,
    members: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Give every parent a slot. Most children die, so sums are kept for survivors only."""
    needed = np.zeros(len(stored), dtype=np.bool_)
    needed[0] = True
    new = np.zeros(len(parents), dtype=np.bool_)
    for parent in range(len(parents)):
        slot, distance = _nearest(parents[parent], stored)
        new[parent] = distance > 0
        needed[slot] |= distance == 0
    for parent in range(len(parents)):
        if not new[parent]:
            continue
        base, distance = _nearest(parents[parent], stored)
        if distance > 0:
            free = 1
            while needed[free] or free == base:
                free += 1
            _derive(parents[parent], stored[base], sums[base], sums[free], members)
            for word in range(stored.shape[1]):
                stored[free, word] = parents[parent, word]
            needed[free], known[free] = True, -1


@kernel
def _sum_of_roots(sums: np.ndarray, size: int) -> int:
    """Sum of sqrt(size * squares - sum^2), each rounded so that the order cannot matter."""
    halves = sums.view(np.int32)
    count, total = np.float32(size), 0
    for cell in range(len(sums)):
        linear = np.float32(np.int32(halves[2 * cell] - SUM_OFFSET))
        scatter = count * np.float32(halves[2 * cell + 1]) - linear * linear
        total += np.int32(np.sqrt(np.abs(scatter)) + np.float32(0.5))
    return total


@kernel
def _score(
    subsets: np.ndarray,
    stored: np.ndarray,
    sums: np.ndarray,
    known: np.ndarray,
    members: tuple[np.ndarray, np.ndarray, np.ndarray],
    alone: np.ndarray,
    scale: float,
) -> np.ndarray:
    scores = np.zeros(len(subsets))
    scratch = np.empty(sums.shape[1], dtype=np.int64)
    for row in range(len(subsets)):
        size, lone = 0, 0.0
        for word in range(subsets.shape[1]):
            rest = subsets[row, word]
            while rest:
                lone += alone[64 * word + popcount(~rest & (rest - np.uint64(1)))]
                rest &= rest - np.uint64(1)
                size += 1
        if size < 2:
            continue
        base, distance = _nearest(subsets[row], stored)
        if distance > 0:
            _derive(subsets[row], stored[base], sums[base], scratch, members)
            roots = _sum_of_roots(scratch, size)
        else:
            if known[base] < 0:
                known[base] = _sum_of_roots(sums[base], size)
            roots = known[base]
        scores[row] = roots / (scale * np.sqrt(size * (size - 1.0))) + lone / np.sqrt(size)
    return scores
