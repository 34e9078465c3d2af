"""The diversity of many subsets of one pool, by updates of running sums.

Diversity is the standard deviation over a subset's members, averaged over cells (Definition 6 of
the DEP paper). A child differs from some parent in a few members, so its sums and sums of squares
are that parent's after a few exchanges.

Values are rounded to fixed point. Integer sums cannot drift: a subset gets the same score by
whatever path the search reached it, within about 1e-4 of the exact one, relative.
"""

import numpy as np
from scipy import sparse

from workflow_lib.core.compiled import (
    aligned_zeros,
    helper,
    kernel,
    popcount,
    scratch,
    use_wide_vectors,
)
from workflow_lib.search.bits import lowest_member, member_sums, sizes

TILE = 64  # Cells at a time: their sums stay in registers through all of a child's exchanges.
DENSE_SHARE = 1 / 32  # Cells that this share of members use are updated as vectors.
SQUARES_LIMIT = 0.98 * 2**31
ROOT_LIMIT = 0.98 * 2**23  # A tile's roots are added in 32 bits.
VALUE_LIMIT = 2**14 - 1  # The sum and the difference of two values must fit 16 bits.

Members = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class SubsetSpread:
    """Scores subsets, given as (subsets, words) uint64. Subsets of one member score 0.

    Parameters
    ----------
    values : sparse (members, cells)
    population : int
        The most parents that a call will name.
    """

    def __init__(self, values: sparse.csr_array, population: int) -> None:
        self._n_members, self._n_cells = values.shape
        values = _centred(values)
        users = np.bincount(values.indices, minlength=self._n_cells)
        # A cell with one non-zero member has deviation |value| / sqrt(size): no sums needed.
        self._alone = abs(values) @ (users == 1).astype(float)
        by_use = np.argsort(-users, kind="stable")[: np.count_nonzero(users > 1)]
        shared = values[:, by_use]
        self._scale = _scale(shared)
        n_dense = np.count_nonzero(users[by_use[::TILE]] >= DENSE_SHARE * self._n_members)
        self._members = _tiled(shared, self._scale, int(n_dense))
        # Slot 0 is the empty set. The rest are parents, and a spare to derive a new one into.
        self._stored = np.zeros((-(-self._n_members // 64), population + 2), dtype=np.uint64)
        self._sums = aligned_zeros((population + 2, -(-len(by_use) // TILE), 2, TILE), np.int32)
        size = np.r_[np.inf, np.inf, 2 : self._n_members + 1]  # Fewer than two members score 0.
        self._by_size = np.sqrt(size * (size - 1)), np.sqrt(size)

    def __call__(self, subsets: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """The diversity of each subset. `parents` only makes it faster."""
        wanted = np.concatenate((parents, subsets))
        steps = np.zeros((len(wanted), 4), dtype=np.int64)
        moves = np.empty((len(wanted), 2, self._n_members), dtype=np.uint32)
        work = np.zeros((3, max(len(wanted), self._stored.shape[1])), dtype=np.int64)
        count = _route(wanted, len(parents), self._stored, work, steps, moves)
        roots, size = np.zeros(count, dtype=np.int64), sizes(subsets)
        _follow(steps[:count], moves, self._sums, self._members, roots)
        shared = roots[-len(subsets) :] / self._scale / self._by_size[0][size]
        return (shared + member_sums(subsets, self._alone) / self._by_size[1][size]) / self._n_cells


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


def _scale(values: sparse.csr_array) -> float:
    """The largest factor at which no subset's sums overflow."""
    if not values.nnz:
        return 1.0
    squares = np.bincount(values.indices, values.data**2).max()
    limit = min(SQUARES_LIMIT, ROOT_LIMIT**2 / values.shape[0])
    return float(min(np.sqrt(limit / squares), VALUE_LIMIT / abs(values.data).max()))


def _tiled(values: sparse.csr_array, scale: float, n_dense: int) -> Members:
    """The dense tiles, (members + 1, tiles, TILE), and the other cells as CSR rows.

    The extra member is all zeros, and pads an exchange that only adds or only removes.
    """
    fixed = values.copy()
    fixed.data = np.rint(values.data * scale).astype(np.int16)
    fixed.resize(values.shape[0] + 1, max(values.shape[1], n_dense * TILE))
    dense = aligned_zeros((fixed.shape[0], n_dense, TILE), np.int16)
    dense[:] = fixed[:, : n_dense * TILE].toarray().reshape(dense.shape)
    rest = fixed[:, n_dense * TILE :]
    cells = rest.indices.astype(np.uint32) + n_dense * TILE
    return dense, rest.indptr.astype(np.int64), cells, rest.data


@helper
def _nearest(subsets: np.ndarray, row: int, stored: np.ndarray, keys: np.ndarray) -> int:
    """The first slot that differs from the subset in the fewest members; `~slot` if in none."""
    for slot in range(stored.shape[1]):
        keys[slot] = slot
    for word in range(len(stored)):
        flags = subsets[row, word]
        for slot in range(stored.shape[1]):
            keys[slot] += popcount(flags ^ stored[word, slot]) << 32
    best = keys[0]
    for slot in range(stored.shape[1]):
        best = np.minimum(best, keys[slot])
    return best & 0xFFFFFFFF if best >> 32 else ~best


@kernel
def _route(
    wanted: np.ndarray,
    n_parents: int,
    stored: np.ndarray,
    work: np.ndarray,
    steps: np.ndarray,
    moves: np.ndarray,
) -> int:
    """Plan how to reach each new parent, then each subset, from the nearest stored sums.

    Most children die, so only parents get a slot. A step is (slot to start from, slot to write
    or -1, exchanges, size); `moves[step]` lists its entering and its leaving members. Returns the
    number of steps.
    """
    keys, needed, done, step = work[0], work[1], work[2], 0
    for row in range(n_parents):
        base = _nearest(wanted, row, stored, keys)
        if base < 0:
            done[row] = needed[~base] = 1
    for row in range(len(wanted)):
        if done[row]:
            continue
        base, target = _nearest(wanted, row, stored, keys), -1
        if row < n_parents:
            if base < 0:
                continue
            target = 1
            while needed[target] or target == base:
                target += 1
            needed[target] = 1
        base = ~base if base < 0 else base
        entering = leaving = 0
        for word in range(len(stored)):
            steps[step, 3] += popcount(wanted[row, word])
            flags = wanted[row, word] & ~stored[word, base]
            while flags:
                moves[step, 0, entering] = lowest_member(word, flags)
                flags, entering = flags & (flags - np.uint64(1)), entering + 1
            flags = stored[word, base] & ~wanted[row, word]
            while flags:
                moves[step, 1, leaving] = lowest_member(word, flags)
                flags, leaving = flags & (flags - np.uint64(1)), leaving + 1
            if target >= 0:
                stored[word, target] = wanted[row, word]
        while entering < leaving:
            moves[step, 0, entering], entering = moves.shape[2], entering + 1
        while leaving < entering:
            moves[step, 1, leaving], leaving = moves.shape[2], leaving + 1
        steps[step, 0], steps[step, 1], steps[step, 2] = base, target, entering
        step += 1
    return step


@kernel
def _follow(
    steps: np.ndarray, moves: np.ndarray, sums: np.ndarray, members: Members, roots: np.ndarray
) -> None:
    """Per step that writes no slot: the sum over cells of sqrt(size * squares - sum^2)."""
    use_wide_vectors()
    dense, starts, cells, values = members
    linear, squares = scratch(TILE), scratch(TILE)
    for step in range(len(steps)):
        base, target, size = steps[step, 0], steps[step, 1], np.float32(steps[step, 3])
        # The sparse cells are changed in the base's own sums, and changed back after the pass.
        for undo in range(2):
            for move in range(2 * steps[step, 2]):
                member, sign = moves[step, move & 1, move >> 1], 1 - 2 * ((move + undo) & 1)
                for entry in range(starts[member], starts[member + 1]):
                    tile, cell, value = cells[entry] // TILE, cells[entry] % TILE, values[entry]
                    sums[base, tile, 0, cell] += sign * value
                    sums[base, tile, 1, cell] += sign * value * value
            for tile in range(0 if undo else sums.shape[1]):
                for cell in range(TILE):
                    linear[cell] = sums[base, tile, 0, cell]
                    squares[cell] = sums[base, tile, 1, cell]
                for move in range(steps[step, 2] if tile < dense.shape[1] else 0):
                    new, old = moves[step, 0, move], moves[step, 1, move]
                    for cell in range(TILE):
                        change = np.int16(dense[new, tile, cell] - dense[old, tile, cell])
                        both = np.int16(dense[new, tile, cell] + dense[old, tile, cell])
                        linear[cell] += change
                        squares[cell] += change * both
                if target >= 0:
                    for cell in range(TILE):  # One loop for both would need a check for overlap.
                        sums[target, tile, 0, cell] = linear[cell]
                    for cell in range(TILE):
                        sums[target, tile, 1, cell] = squares[cell]
                    continue
                # Each root is rounded, so that the order of adding cannot matter on any processor.
                total = np.uint32(0)
                for cell in range(TILE):
                    scatter = size * np.float32(squares[cell]) - np.float32(linear[cell]) ** 2
                    total = np.uint32(total + np.int32(np.sqrt(np.abs(scatter)) + np.float32(0.5)))
                roots[step] += total
