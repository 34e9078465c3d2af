"""Improving each split of a tree while all that is below it stays.

This is tree alternating optimisation (Carreira-Perpiñán and Tavallali, 2018). A greedy split is
chosen as if its children were leaves; here it is chosen for the subtrees that they became.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from workflow_lib.core.compiled import LEAN_OPTIONS, lean_helper, lean_kernel
from workflow_lib.shrinking.fit.binned_tree import BinnedTree, descend, part_rows
from workflow_lib.shrinking.fit.growing import LEAST_GAIN
from workflow_lib.shrinking.targets.binned_rows import BinnedRows

SEARCHED_ROWS = 32_768
"""A larger node chooses its split on this many of its rows, which are in random order."""

LARGEST_SUBTREE = 0.2
"""The share of a tree's splits that one thread takes at a time."""

Spread = Callable[[Callable[[np.ndarray], None], list[np.ndarray]], Iterable[None]]
"""Like `map`."""


class _Splits(NamedTuple):
    column: np.ndarray
    sides: np.ndarray
    children: np.ndarray


class _Losses(NamedTuple):
    targets: np.ndarray
    weights: np.ndarray
    values: np.ndarray


class _Work(NamedTuple):
    order: np.ndarray
    spare: np.ndarray
    walking: np.ndarray
    reached: np.ndarray
    spans: np.ndarray
    row_costs: np.ndarray
    costs: np.ndarray
    old_sides: np.ndarray


def resplit(
    tree: BinnedTree,
    rows: BinnedRows,
    targets: np.ndarray,
    weights: np.ndarray,
    spread: Spread = map,
) -> BinnedTree:
    """The tree with better splits, from the root down. A split stays unless another fits better.

    `targets` is (rows, outputs). The tree may have no constraint, which a moved split would void.
    Subtrees share no row, so `spread` may hand them to threads without changing the result.
    """
    splits = _Splits(tree.column.copy(), tree.sides.copy(), tree.children)
    losses = _Losses(targets, weights, tree.values.astype(np.float32))
    order = np.arange(len(rows), dtype=np.uint32)
    spans = np.tile([0, len(rows)], (len(tree.column), 1))
    coded = np.isin(np.arange(len(rows.usual)), list(rows.bins.categories))
    leaves = tree.leaves.copy()

    def improve(chosen: np.ndarray) -> None:
        work = _Work(
            order=order,
            spans=spans,
            spare=np.empty_like(order),
            walking=np.empty_like(order),
            reached=np.empty(len(rows), dtype=np.int32),
            row_costs=np.empty(SEARCHED_ROWS),
            costs=np.empty(rows.bins.starts[-1]),
            old_sides=np.empty(tree.sides.shape[1], dtype=np.uint8),
        )
        cells = rows.codes, rows.usual, rows.listed, rows.ends
        _resplit(chosen, *cells, rows.bins.starts, coded, splits, losses, leaves, work)

    # One thread too takes a subtree at a time, whose rows then stay in the processor's cache.
    for wave in _waves(tree.children):
        list(spread(improve, wave))
    return replace(tree, column=splits.column, sides=splits.sides, leaves=leaves)


def _waves(children: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Groups of splits that share no row: the top ones level by level, and then whole subtrees."""
    pairs = children.tolist()
    below = [[split] for split in range(len(pairs))]
    for split in reversed(range(len(pairs))):
        for child in pairs[split]:
            below[split] += below[child] if child >= 0 else []
    level, subtrees = [0] if pairs else [], []
    while level:
        top = [split for split in level if len(below[split]) > LARGEST_SUBTREE * len(pairs)]
        subtrees += [np.array(below[split]) for split in level if split not in top]
        yield [np.array([split]) for split in top]
        level = [child for split in top for child in pairs[split] if child >= 0]
    yield sorted(subtrees, key=len, reverse=True)


@lean_kernel
def _resplit(
    chosen: np.ndarray,
    codes: np.ndarray,
    usual: np.ndarray,
    listed: np.ndarray,
    ends: np.ndarray,
    starts: np.ndarray,
    coded: np.ndarray,
    splits: _Splits,
    losses: _Losses,
    leaves: np.ndarray,
    work: _Work,
) -> None:
    column, sides, children = splits
    costs, reached, old_sides = work.costs, work.reached, work.old_sides
    for split in chosen:
        start, stop = work.spans[split, 0], work.spans[split, 1]
        rows = work.order[start:stop]
        searched = rows[:SEARCHED_ROWS]
        old_cells = codes[column[split]]
        for at in range(len(old_sides)):
            old_sides[at] = sides[split, at]
        # Each row's leaf on its own side is known, so it need only descend the other.
        for slot in range(len(searched)):
            reached[slot] = children[split, old_sides[old_cells[searched[slot]]] ^ np.uint8(1)]
        descend(column, sides, children, codes, searched, reached, work.walking)
        _row_costs(searched, leaves, old_cells, losses, work)
        total = _bin_costs(searched, listed, ends, work)
        if _move_split(costs, total, starts, usual, coded, splits, split):
            cells, count = codes[column[split]], 0
            for row in rows:
                side = sides[split, cells[row]]
                work.spare[count] = row
                reached[count] = children[split, side]
                count += side != old_sides[old_cells[row]]
            descend(column, sides, children, codes, work.spare[:count], reached, work.walking)
            for slot in range(count):
                leaves[work.spare[slot]] = ~reached[slot]
        if children[split, 0] < 0 and children[split, 1] < 0:
            continue
        middle = start + part_rows(rows, codes[column[split]], sides[split], work.spare)
        for side in range(2):
            if children[split, side] >= 0:
                work.spans[children[split, side], 0] = middle if side else start
                work.spans[children[split, side], 1] = stop if side else middle


@lean_helper
def _row_costs(
    rows: np.ndarray, leaves: np.ndarray, cells: np.ndarray, losses: _Losses, work: _Work
) -> None:
    """What each row loses by going left and not right."""
    for slot in range(len(rows)):
        row = rows[slot]
        own, other = leaves[row], np.uint32(~work.reached[slot])
        if losses.targets.shape[1] == 1:
            first, second = losses.values[own, 0], losses.values[other, 0]
            cost = (first - second) * (first + second - 2 * losses.targets[row, 0])
        else:
            cost = _excess(losses.values[own], losses.values[other], losses.targets[row])
        sign = 1 - 2 * np.int64(work.old_sides[cells[row]])
        work.row_costs[slot] = cost * losses.weights[row] * sign


@register_jitable(fastmath={"reassoc"}, **LEAN_OPTIONS)  # So that the sum uses vectors.
def _excess(first: np.ndarray, second: np.ndarray, target: np.ndarray) -> float:
    """How much further `first` is from the target than `second`, in squared distance."""
    total = np.float32(0)
    for at in range(len(target)):
        total += (first[at] - second[at]) * (first[at] + second[at] - target[at] - target[at])
    return float(total)


@lean_helper
def _bin_costs(rows: np.ndarray, listed: np.ndarray, ends: np.ndarray, work: _Work) -> float:
    """Sum the rows' costs in each listed bin, and return their total.

    Sampling the rows of little cost would be quicker, but gave higher test errors.
    """
    costs = work.costs
    for at in range(len(costs)):
        costs[at] = 0.0
    total = 0.0
    for slot in range(len(rows)):
        row, cost = rows[slot], work.row_costs[slot]
        if cost == 0:
            continue
        total += cost
        for bin_ in listed[ends[row] : ends[row + 1]]:
            costs[bin_] += cost
    return total


@lean_helper
def _move_split(
    costs: np.ndarray,
    total: float,
    starts: np.ndarray,
    usual: np.ndarray,
    coded: np.ndarray,
    splits: _Splits,
    split: int,
) -> bool:
    """Make the split the one whose left bins cost least, and say whether that moved it."""
    for column in range(len(usual)):
        if usual[column] >= 0:
            rest = total
            for cost in costs[starts[column] : starts[column + 1]]:
                rest -= cost
            costs[usual[column]] = rest if abs(rest) > LEAST_GAIN else 0.0
    sides, column = splits.sides[split], splits.column[split]
    gaps_right = sides[starts[column + 1] - starts[column] - 1]
    best, best_column, highest = 0.0, -1, 0
    for at in range(starts[column + 1] - starts[column]):
        best += 0.0 if sides[at] else costs[starts[column] + at]
    for column in range(len(usual)):
        own = costs[starts[column] : starts[column + 1]]
        cost = min(own[len(own) - 1], 0.0)
        for at in range(len(own) - 1):
            cost += min(own[at], 0.0) if coded[column] else own[at]
            if cost < best - LEAST_GAIN:
                best, best_column, highest = cost, column, at
    if best_column < 0:
        return False
    splits.column[split] = best_column
    own = costs[starts[best_column] : starts[best_column + 1]]
    gaps = len(own) - 1
    sides[gaps] = own[gaps] > 0 if own[gaps] else gaps_right == 1
    for at in range(gaps):
        if coded[best_column]:
            sides[at] = own[at] > 0 if own[at] else sides[gaps] == 1
        else:
            sides[at] = at > highest
    return True
