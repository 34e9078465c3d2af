"""The diversity of many subsets of one pool, by updates of running sums.

Diversity is the standard deviation over a subset's members, averaged over cells (Definition 6 of
the DEP paper). A child differs from some parent in a few members, so its sums and sums of squares
are that parent's after a few exchanges.

Values are rounded to fixed point. Integer sums cannot drift: a subset gets the same score by
whatever path the search reached it, within about 1e-4 of the exact one, relative.
"""

import numpy as np
from scipy import sparse

from workflow_lib.core.compiled import kernel, popcount

TILE = 512  # Cells at a time: their sums stay in the L1 cache through all of a child's exchanges.
DENSE_SHARE = 1 / 32  # Cells that this share of members use are updated as vectors.
SQUARES_LIMIT = 0.98 * 2**31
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
        shared = values[:, by_use].tocoo()
        self._scale = _scale(shared)
        n_tiles = -(-len(by_use) // TILE)
        n_dense = np.count_nonzero(users[by_use[::TILE]] >= DENSE_SHARE * self._n_members)
        self._members = _tiled(shared, self._scale, int(n_dense), n_tiles)
        # Slot 0 is the empty set. The rest are parents, and a spare to derive a new one into.
        self._stored = np.zeros((population + 2, -(-self._n_members // 64)), dtype=np.uint64)
        self._sums = np.zeros((n_tiles, population + 2, 2, TILE), dtype=np.int32)

    def __call__(self, subsets: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """The diversity of each subset. `parents` only makes it faster."""
        steps, moves = _route(subsets, parents, self._stored, self._n_members)
        roots = _follow(steps, moves, self._sums, self._members)[-len(subsets) :]
        return _scores(subsets, roots / self._scale, self._alone) / self._n_cells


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


def _scale(values: sparse.coo_array) -> float:
    """The largest factor at which no subset's sums overflow."""
    if not values.nnz:
        return 1.0
    squares = np.bincount(values.col, values.data**2).max()
    limit = min(SQUARES_LIMIT, (0.98 * 2**32 / TILE) ** 2 / values.shape[0])  # A tile's roots too.
    return float(min(np.sqrt(limit / squares), VALUE_LIMIT / abs(values.data).max()))


def _tiled(values: sparse.coo_array, scale: float, n_dense: int, n_tiles: int) -> Members:
    """Dense tiles (tiles, members + 1, TILE), and the others as CSR rows by (tile, member).

    The extra member is all zeros, and pads an exchange that only adds or only removes.
    """
    fixed = np.rint(values.data * scale).astype(np.int16)
    tile, cell = np.divmod(values.col, TILE)
    width, is_dense = values.shape[0] + 1, tile < n_dense
    dense = np.zeros((n_dense, width, TILE), dtype=np.int16)
    dense[tile[is_dense], values.row[is_dense], cell[is_dense]] = fixed[is_dense]
    places = (tile * width + values.row)[~is_dense], cell[~is_dense]
    rest = sparse.csr_array((fixed[~is_dense], places), shape=(n_tiles * width, TILE))
    return dense, rest.indptr.astype(np.int64), rest.indices.astype(np.uint16), rest.data


@kernel
def _nearest(subsets: np.ndarray, row: int, stored: np.ndarray) -> tuple[int, int]:
    """The first slot that differs from the subset in the fewest members, and in how many."""
    best, fewest = 0, 1 << 62
    for slot in range(len(stored)):
        distance = 0
        for word in range(stored.shape[1]):
            distance += popcount(subsets[row, word] ^ stored[slot, word])
        if distance < fewest:
            best, fewest = slot, distance
    return best, fewest


@kernel
def _lowest_member(word: int, flags: np.uint64) -> int:
    return 64 * word + popcount(~flags & (flags - np.uint64(1)))


@kernel
def _route(
    subsets: np.ndarray, parents: np.ndarray, stored: np.ndarray, n_members: int
) -> tuple[np.ndarray, np.ndarray]:
    """Plan how to reach each new parent, then each subset, from the nearest stored sums.

    Most children die, so only parents get a slot. A step is (slot to start from, slot to write
    or -1, exchanges, size); `moves[step]` lists its entering and its leaving members.
    """
    wanted = np.concatenate((parents, subsets))
    steps = np.empty((len(wanted), 4), dtype=np.int64)
    moves = np.full((len(wanted), 2, n_members), n_members, dtype=np.int32)
    needed, done = np.zeros(len(stored), dtype=np.bool_), np.zeros(len(wanted), dtype=np.bool_)
    for row in range(len(parents)):
        slot, distance = _nearest(wanted, row, stored)
        done[row] = distance == 0
        needed[slot] |= done[row]
    step = 0
    for row in range(len(wanted)):
        if done[row]:
            continue
        base, distance = _nearest(wanted, row, stored)
        target = -1
        if row < len(parents):
            if distance == 0:
                continue
            target = 1
            while needed[target] or target == base:
                target += 1
            needed[target] = True
        size, entering, leaving = 0, 0, 0
        for word in range(stored.shape[1]):
            size += popcount(wanted[row, word])
            flags = wanted[row, word] & ~stored[base, word]
            while flags:
                moves[step, 0, entering] = _lowest_member(word, flags)
                flags, entering = flags & (flags - np.uint64(1)), entering + 1
            flags = stored[base, word] & ~wanted[row, word]
            while flags:
                moves[step, 1, leaving] = _lowest_member(word, flags)
                flags, leaving = flags & (flags - np.uint64(1)), leaving + 1
            if target >= 0:
                stored[target, word] = wanted[row, word]
        steps[step, 0], steps[step, 1] = base, target
        steps[step, 2], steps[step, 3] = max(entering, leaving, 1), size
        step += 1
    return steps[:step], moves


@kernel
def _follow(steps: np.ndarray, moves: np.ndarray, sums: np.ndarray, members: Members) -> np.ndarray:
    """Per step that writes no slot: the sum over cells of sqrt(size * squares - sum^2)."""
    dense, starts, cells, values = members
    width = dense.shape[1]
    roots = np.zeros(len(steps), dtype=np.int64)
    # No slices in here: each would cost as much as a pass over the tile.
    linear, squares = np.empty(TILE, dtype=np.int32), np.empty(TILE, dtype=np.int32)
    for tile in range(len(sums)):
        for step in range(len(steps)):
            base, target, size = steps[step, 0], steps[step, 1], np.float32(steps[step, 3])
            if tile < len(dense):
                new, old = moves[step, 0, 0], moves[step, 1, 0]
                for cell in range(TILE):
                    change = np.int16(dense[tile, new, cell] - dense[tile, old, cell])
                    both = np.int16(dense[tile, new, cell] + dense[tile, old, cell])
                    linear[cell] = sums[tile, base, 0, cell] + change
                    squares[cell] = sums[tile, base, 1, cell] + change * both
                for move in range(1, steps[step, 2]):
                    new, old = moves[step, 0, move], moves[step, 1, move]
                    for cell in range(TILE):
                        change = np.int16(dense[tile, new, cell] - dense[tile, old, cell])
                        both = np.int16(dense[tile, new, cell] + dense[tile, old, cell])
                        linear[cell] += change
                        squares[cell] += change * both
            else:
                for cell in range(TILE):
                    linear[cell] = sums[tile, base, 0, cell]
                    squares[cell] = sums[tile, base, 1, cell]
                for move in range(steps[step, 2]):
                    for side in range(2):
                        place, sign = tile * width + moves[step, side, move], 1 - 2 * side
                        for entry in range(starts[place], starts[place + 1]):
                            linear[cells[entry]] += sign * values[entry]
                            squares[cells[entry]] += sign * values[entry] * values[entry]
            if target >= 0:
                for cell in range(TILE):
                    sums[tile, target, 0, cell] = linear[cell]
                    sums[tile, target, 1, cell] = squares[cell]
                continue
            # Each root is rounded, so that the order of adding cannot matter on any processor.
            total = np.uint32(0)
            for cell in range(TILE):
                scatter = size * np.float32(squares[cell]) - np.float32(linear[cell]) ** 2
                total = np.uint32(total + np.int32(np.sqrt(np.abs(scatter)) + np.float32(0.5)))
            roots[step] += total
    return roots


@kernel
def _scores(subsets: np.ndarray, roots: np.ndarray, alone: np.ndarray) -> np.ndarray:
    scores = np.zeros(len(subsets))
    for row in range(len(subsets)):
        size, lone = 0, 0.0
        for word in range(subsets.shape[1]):
            flags = subsets[row, word]
            while flags:
                lone += alone[_lowest_member(word, flags)]
                flags, size = flags & (flags - np.uint64(1)), size + 1
        if size > 1:
            scores[row] = roots[row] / np.sqrt(size * (size - 1.0)) + lone / np.sqrt(size)
    return scores
