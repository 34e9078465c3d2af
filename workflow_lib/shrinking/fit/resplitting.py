"""Improving each split of a tree while all that is below it stays.

This is tree alternating optimisation (Carreira-Perpiñán and Tavallali, 2018). A greedy split is
chosen as if its children were leaves; here it is chosen for the subtrees that they became.
"""

from dataclasses import replace

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.shrinking.fit.growing import LEAST_GAIN, SEARCHED_ROWS
from workflow_lib.shrinking.targets.bins import Bins
from workflow_lib.trees.form import Tree

COLUMN, BIN, MISSING_RIGHT = range(3)


def resplit(
    tree: Tree, bins: Bins, codes: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[Tree, np.ndarray]:
    """The tree with better splits, from the root down, and each row's leaf in it.

    The arguments are those of `grow`. A split stays unless another fits better.
    """
    splits = np.zeros((len(tree.column), 3), dtype=np.int64)
    splits[:, COLUMN] = np.searchsorted(bins.columns, tree.column)
    splits[:, MISSING_RIGHT] = tree.missing_right
    _find_bins(splits, tree.threshold, bins.starts, bins.thresholds)
    leaves = _resplit(splits, tree.children, tree.values, bins.starts, codes, targets, weights)
    better = replace(
        tree,
        column=bins.columns[splits[:, COLUMN]].astype(np.uint32),
        threshold=bins.thresholds[bins.starts[splits[:, COLUMN]] + splits[:, BIN]],
        missing_right=splits[:, MISSING_RIGHT] == 1,
        rows=np.bincount(leaves, minlength=len(tree.values)),
    )
    return better, leaves


@kernel
def _find_bins(splits: np.ndarray, own: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
    for split, column in enumerate(splits[:, COLUMN]):
        splits[split, BIN] = (ends[starts[column] : starts[column + 1]] < own[split]).sum()


@kernel
def _resplit(
    splits: np.ndarray,
    children: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    codes: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    missing = starts[1:] - starts[:-1] - 1
    order, spare = np.arange(len(codes)).astype(np.uint32), np.empty(len(codes), np.uint32)
    leaves, spans = np.zeros(len(codes), np.uint32), np.zeros((len(splits) + 1, 2), np.int64)
    spans[0, 1] = len(codes)
    costs, reached = np.empty(starts[-1]), np.empty((2, SEARCHED_ROWS), np.int32)
    walking = np.empty(SEARCHED_ROWS, np.uint32)

    def side_of(row: int, split: int | np.uint32) -> np.uint64:
        column = np.uint64(splits[split, COLUMN])
        code = codes[row, column]
        gap = code == missing[column]
        return np.uint64((code > splits[split, BIN]) & ((not gap) | splits[split, MISSING_RIGHT]))

    for split in range(len(splits)):
        start, stop = spans[split]
        rows = order[start : min(stop, start + SEARCHED_ROWS)]
        for side in range(2):  # All rows descend a level at a time, which needs no branch.
            reached[side, : len(rows)] = children[split, side]
            count = len(rows) * (children[split, side] >= 0)
            walking[:count] = np.arange(count)
            while count:
                kept = 0
                for slot in walking[:count]:
                    node = np.uint32(reached[side, slot])
                    child = children[node][side_of(rows[slot], node)]
                    reached[side, slot], walking[np.uint64(kept)] = child, slot
                    kept += int(child >= 0)
                count = kept
        costs[:] = 0  # In each bin, what its rows lose by going left and not right.
        for slot, row in enumerate(rows):
            left, right, cost = np.uint32(~reached[0, slot]), np.uint32(~reached[1, slot]), 0.0
            for output in range(values.shape[1]):
                a, b = values[left, output], values[right, output]
                cost += (a - b) * (a + b - 2 * targets[row, output]) * weights[row]
            for column in range(codes.shape[1] if cost else 0):
                costs[np.uint64(starts[column] + codes[row, column])] += cost
        _cheapest_split(costs, starts, splits[split])

        middle, n_right = start, 0
        for row in order[start:stop]:
            order[np.uint64(middle)] = spare[np.uint64(n_right)] = row
            step = int(np.int64(side_of(row, split)))
            middle, n_right = middle + 1 - step, n_right + step
        order[middle:stop] = spare[:n_right]
        for side, span in enumerate(((start, middle), (middle, stop))):
            if children[split, side] >= 0:
                spans[children[split, side]] = span
            else:
                leaves[order[span[0] : span[1]]] = ~children[split, side]
    return leaves


@kernel
def _cheapest_split(costs: np.ndarray, starts: np.ndarray, split: np.ndarray) -> None:
    own = costs[starts[split[COLUMN]] : starts[split[COLUMN] + 1]]
    best = own[: split[BIN] + 1].sum() + (1 - split[MISSING_RIGHT]) * own[-1]
    for column in range(len(starts) - 1):
        own = costs[starts[column] : starts[column + 1]]
        cost = min(own[-1], 0.0)
        for code in range(len(own) - 1):
            cost += own[code]
            if cost < best - LEAST_GAIN:
                best, split[COLUMN], split[BIN] = cost, column, code
                split[MISSING_RIGHT] = own[-1] > 0 if own[-1] else split[MISSING_RIGHT]
