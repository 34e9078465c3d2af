"""Growing one tree on binned rows, best split first, by weighted least squares.

For a Newton step on any loss, the targets are -gradient / hessian and the weights the hessians.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workflow_lib.core.compiled import lean_helper, lean_kernel
from workflow_lib.shrinking.fit.binned_tree import CODES, BinnedTree, leaves_of, part_rows
from workflow_lib.shrinking.fit.histograms import fill, fill_usual, subtract, whole_numbers
from workflow_lib.shrinking.fit.splitting import Scoring, Scratch, best_split, scratch_for, settle
from workflow_lib.shrinking.targets.binned_rows import BinnedRows
from workflow_lib.trees.form import TreeSum

LEAST_GAIN = 1e-9
HISTOGRAM_BYTES = 2**25
"""The most that is kept of nodes' histograms. A node without one sums both its children anew."""

LEFT, COLUMN, START, STOP, SLOT = range(5)


@dataclass(frozen=True)
class LeafRules:
    """What the leaves of a tree must be like.

    Attributes
    ----------
    limits : (lowest, highest)
        Of each output.
    simplex : bool
        Whether the outputs must be probabilities that add up to 1.
    prior : float
        A node's value counts in each of its children as a row of this weight.
    """

    limits: tuple[float, float] = (-np.inf, np.inf)
    simplex: bool = False
    prior: float = 1.0


class _Nodes(NamedTuple):
    """A row for each node. `sides` and `left_sums` describe its best split, whether made or not."""

    links: np.ndarray
    sides: np.ndarray
    gains: np.ndarray
    sums: np.ndarray
    left_sums: np.ndarray
    values: np.ndarray
    bounds: np.ndarray
    open_sets: np.ndarray


class _Growth(NamedTuple):
    """The rows in the `order` of their nodes, and room that the kernel cannot make cheaply."""

    order: np.ndarray
    spare: np.ndarray
    histograms: np.ndarray
    free_slots: np.ndarray
    winners: np.ndarray
    allowed: np.ndarray


class TreeGrower:
    """Grows trees on these rows, within the monotonic and interaction constraints of `outline`.

    Missing values go to the side that fits them better, and to the heavier side where a node has
    none. Ties go to the first node, the first column and the lowest threshold.
    """

    def __init__(self, rows: BinnedRows, outline: TreeSum) -> None:
        self._rows = rows
        columns = rows.bins.columns
        self._signs = outline.monotonic[columns].astype(np.int64)
        self._coded = np.isin(np.arange(len(columns)), list(rows.bins.categories))
        sets = [columns] if outline.interactions is None else outline.interactions
        members = [np.isin(columns, list(one)) for one in sets]
        self._sets = np.array(members, dtype=bool).reshape(len(members), len(columns))
        self._store = np.empty(0, dtype=np.int32)

    def grow(
        self, targets: np.ndarray, weights: np.ndarray, n_leaves: int, rules: LeafRules
    ) -> BinnedTree:
        """A tree of at most `n_leaves` that comes near the targets, (rows, outputs)."""
        rows = self._rows
        table, *units = whole_numbers(targets, weights)
        order = np.flatnonzero(weights).astype(np.uint32)
        n_leaves = max(min(int(n_leaves), len(order)), 1)
        most, lanes, n_outputs = 2 * n_leaves - 1, table.shape[1], targets.shape[1]
        nodes = _Nodes(
            links=np.full((most, 5), -1),
            sides=np.zeros((most, CODES), dtype=np.uint8),
            gains=np.zeros(most + 1),
            sums=np.zeros((most, lanes), dtype=np.int64),
            left_sums=np.zeros((most, lanes), dtype=np.int64),
            values=np.zeros((most, n_outputs)),
            bounds=np.tile(np.array(rules.limits, dtype=float), (most, 1)),
            open_sets=np.ones((most, len(self._sets)), dtype=bool),
        )
        histograms = self._histograms(lanes)
        work = _Growth(
            order=order,
            spare=np.empty_like(order),
            histograms=histograms,
            free_slots=np.arange(len(histograms))[::-1].copy(),
            winners=np.full(2 * 2 ** most.bit_length(), most),
            allowed=np.ones(len(self._signs), dtype=bool),
        )
        prior = max(rules.prior, 1e-12)
        scoring = Scoring(rows.bins.starts, self._signs, self._coded, rules.simplex, prior, *units)
        cells = rows.codes, rows.usual, rows.listed, rows.ends
        count = _grow(
            *cells, table, self._sets, scoring, nodes, work, scratch_for(lanes, n_outputs)
        )
        return self._tree(nodes, count, order)

    def _histograms(self, lanes: int) -> np.ndarray:
        """One store for all trees, since fresh memory is slow to touch."""
        shape = self._rows.bins.starts[-1], lanes
        if self._store.shape[1:] != shape:
            count = np.clip(HISTOGRAM_BYTES // (4 * shape[0] * lanes), 4, 4096)
            self._store = np.empty((count, *shape), dtype=np.int32)
        return self._store

    def _tree(self, nodes: _Nodes, count: int, order: np.ndarray) -> BinnedTree:
        is_split = nodes.links[:count, LEFT] >= 0
        splits, leaves = np.flatnonzero(is_split), np.flatnonzero(~is_split)
        number = np.where(is_split, np.cumsum(is_split) - 1, -np.cumsum(~is_split, dtype=int))
        column = nodes.links[splits, COLUMN].astype(np.uint32)
        children = number[nodes.links[splits, LEFT, None] + [0, 1]].astype(np.int32)
        sides = nodes.sides[splits]
        if len(order) < len(self._rows):
            reached = leaves_of(column, sides, children, self._rows)
        else:
            starts, stops = nodes.links[leaves, START], nodes.links[leaves, STOP]
            by_start = np.argsort(starts).astype(np.uint32)
            reached = np.empty_like(order)
            reached[order] = np.repeat(by_start, (stops - starts)[by_start])
        return BinnedTree(
            column, sides, children, nodes.values[leaves], nodes.bounds[leaves], reached
        )


@lean_kernel
def _grow(
    codes: np.ndarray,
    usual: np.ndarray,
    listed: np.ndarray,
    ends: np.ndarray,
    table: np.ndarray,
    sets: np.ndarray,
    scoring: Scoring,
    nodes: _Nodes,
    work: _Growth,
    room: Scratch,
) -> int:
    """Fill in the nodes, and return how many there are."""
    links, histograms, free = nodes.links, work.histograms, work.free_slots
    links[0, START] = 0
    links[0, STOP] = len(work.order)
    for lane in range(table.shape[1]):
        total = 0
        for row in work.order:
            total += table[row, lane]
        nodes.sums[0, lane] = total
    for output in range(nodes.values.shape[1]):
        mean = nodes.sums[0, output + 1] / max(nodes.sums[0, 0], 1)
        room.value[0, output] = mean * scoring.target_unit / scoring.weight_unit
    settle(nodes.sums[0], room.value[0], nodes.bounds[0], scoring, nodes.values[0])
    # With fewer rows than this, summing a node costs less than keeping and subtracting.
    fewest_kept = histograms.shape[1] * len(codes[0]) // max(2 * len(listed), 1)
    n_free, count, first_new, inherited = len(free), 1, 0, -1
    while count < len(links):
        smaller = first_new
        if first_new and _size(links, first_new + 1) < _size(links, first_new):
            smaller += 1
        for step in range(count - first_new):
            node = 2 * first_new + 1 - smaller if step else smaller
            if step and inherited >= 0:
                links[node, SLOT] = inherited
                subtract(histograms[inherited], histograms[links[smaller, SLOT]])
                continue
            n_free -= 1
            links[node, SLOT] = free[n_free]
            rows = work.order[links[node, START] : links[node, STOP]]
            fill(histograms[free[n_free]], table, rows, listed, ends)
            fill_usual(histograms[free[n_free]], nodes.sums[node], scoring.starts, usual)
        for node in range(first_new, count):
            _search(node, sets, scoring, nodes, work, room)
            if nodes.gains[node] == 0 or n_free < 2 or _size(links, node) < fewest_kept:
                free[n_free] = links[node, SLOT]
                n_free += 1
                links[node, SLOT] = -1
        node = work.winners[1]
        if nodes.gains[node] == 0:
            break
        _split(node, count, codes, sets, scoring, nodes, work)
        inherited = links[node, SLOT]
        first_new = count
        count += 2
    return count


@lean_helper
def _size(links: np.ndarray, node: int) -> int:
    return links[node, STOP] - links[node, START]


@lean_helper
def _search(
    node: int, sets: np.ndarray, scoring: Scoring, nodes: _Nodes, work: _Growth, room: Scratch
) -> None:
    """Find the node's best split, and let it wait for its turn."""
    for column in range(len(work.allowed)):
        work.allowed[column] = False
        for one in range(len(sets)):
            work.allowed[column] |= nodes.open_sets[node, one] & sets[one, column]
    gain, nodes.links[node, COLUMN] = best_split(
        work.histograms[nodes.links[node, SLOT]],
        nodes.sums[node],
        nodes.values[node],
        nodes.bounds[node],
        work.allowed,
        scoring,
        room,
        nodes.sides[node],
    )
    for lane in range(len(room.left)):
        nodes.left_sums[node, lane] = room.left[lane]
    _enter(node, gain if gain > LEAST_GAIN else 0.0, nodes.gains, work.winners)


@lean_helper
def _enter(node: int, gain: float, gains: np.ndarray, winners: np.ndarray) -> None:
    """Give a node its gain in a knockout tournament, whose winner stands at position 1."""
    gains[node] = gain
    at = len(winners) // 2 + node
    winners[at] = node
    while at > 1:
        at //= 2
        first, second = winners[2 * at], winners[2 * at + 1]
        winners[at] = second if gains[second] > gains[first] else first


@lean_helper
def _split(
    node: int,
    left: int,
    codes: np.ndarray,
    sets: np.ndarray,
    scoring: Scoring,
    nodes: _Nodes,
    work: _Growth,
) -> None:
    """Make the nodes `left` and `left + 1` the children of `node`."""
    links, values, bounds = nodes.links, nodes.values, nodes.bounds
    column, start, stop = links[node, COLUMN], links[node, START], links[node, STOP]
    middle = start + part_rows(work.order[start:stop], codes[column], nodes.sides[node], work.spare)
    _enter(node, 0.0, nodes.gains, work.winners)
    links[node, LEFT] = left
    for side in range(2):
        child = left + side
        links[child, START] = middle if side else start
        links[child, STOP] = stop if side else middle
        for lane in range(nodes.sums.shape[1]):
            own = nodes.left_sums[node, lane]
            nodes.sums[child, lane] = nodes.sums[node, lane] - own if side else own
        for one in range(len(sets)):
            nodes.open_sets[child, one] = nodes.open_sets[node, one] & sets[one, column]
        bounds[child, 0] = bounds[node, 0]
        bounds[child, 1] = bounds[node, 1]
        settle(nodes.sums[child], values[node], bounds[node], scoring, values[child])
    if scoring.signs[column]:
        lower = left + (scoring.signs[column] < 0)
        upper = 2 * left + 1 - lower
        between = (values[lower, 0] + values[upper, 0]) / 2
        bounds[lower, 1] = between
        bounds[upper, 0] = between
        values[lower, 0] = min(values[lower, 0], between)
        values[upper, 0] = max(values[upper, 0], between)
