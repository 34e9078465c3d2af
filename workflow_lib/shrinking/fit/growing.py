"""Growing one tree on binned rows, best split first, by weighted least squares.

For a Newton step on any loss, the targets are -gradient / hessian and the weights the hessians.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.shrinking.fit.cutting import worthwhile_splits
from workflow_lib.shrinking.fit.kernels import project_row
from workflow_lib.shrinking.targets.bins import Bins
from workflow_lib.trees.form import Tree

SEARCHED_ROWS = 16_384
"""A larger node chooses its split on this many of its rows."""

LEAST_GAIN = 1e-9
LEFT, COLUMN, BIN, MISSING_RIGHT, START, STOP = range(6)


@dataclass(frozen=True)
class Grown:
    """A new tree, each row's leaf in it, and the (leaves, 2) bounds that keep it monotonic."""

    tree: Tree
    leaves: np.ndarray
    bounds: np.ndarray


def grow(
    bins: Bins,
    codes: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    n_leaves: int,
    *,
    probabilities: bool = False,
    prior: float = 1.0,
    monotonic: np.ndarray | None = None,
    limits: tuple[float, float] = (-np.inf, np.inf),
) -> Grown:
    """A tree of at most `n_leaves` leaves that comes near the targets.

    Missing values go to the side that fits them better, and to the heavier side where a node has
    none. Ties go to the first column and the lowest threshold.

    Parameters
    ----------
    codes : (rows, columns) uint8
        From `bins.codes`, with the rows in random order.
    targets, weights : (rows, outputs), (rows,)
    probabilities : bool
        Whether each leaf must hold probabilities. One output is then the second of two classes.
    prior : float
        A node's value counts in each of its children as a row of this weight.
    monotonic : (the model's columns,) of -1, 0 and 1
        The direction in which a single output must follow each column.
    """
    table = np.column_stack([targets * weights[:, None], weights])
    signs = np.zeros(len(bins.columns)) if monotonic is None else monotonic[bins.columns]
    rules = (bins.starts, signs.astype(np.int64), probabilities, float(prior))
    nodes, gains, values, bounds, order = _grow(codes, table, n_leaves, rules, limits)
    is_split = worthwhile_splits(nodes[:, LEFT, None] + [0, 1], gains, n_leaves - 1)
    children = nodes[is_split, LEFT, None] + [0, 1]
    is_leaf = np.isin(np.arange(len(nodes)), [0, *children.ravel()]) & ~is_split
    number = np.where(is_split, np.cumsum(is_split) - 1, -np.cumsum(is_leaf))
    splits, rows = nodes[is_split], nodes[is_leaf, STOP] - nodes[is_leaf, START]
    tree = Tree(
        bins.columns[splits[:, COLUMN]].astype(np.uint32),
        bins.thresholds[bins.starts[splits[:, COLUMN]] + splits[:, BIN]],
        splits[:, MISSING_RIGHT] == 1,
        number[children].astype(np.int32),
        values[is_leaf],
        rows,
    )
    leaves, by_start = np.empty(len(codes), np.uint32), np.argsort(nodes[is_leaf, START])
    leaves[order] = np.repeat(by_start, rows[by_start])
    return Grown(tree, leaves, bounds[is_leaf])


@kernel
def _grow(
    codes: np.ndarray, table: np.ndarray, n_leaves: int, rules: tuple, limits: tuple
) -> tuple:
    """The nodes, their gains, values and bounds, and the rows in the order of the nodes."""
    starts, signs, probabilities, prior = rules
    most, width = 2 * n_leaves - 1, table.shape[1]
    nodes, gains = np.full((most, 6), -1), np.zeros(most)
    values, bounds = np.zeros((most, width - 1)), np.empty((most, 2))
    order, spare = np.arange(len(codes)).astype(np.uint32), np.empty(len(codes), np.uint32)
    histogram, sums = np.empty((starts[-1], width)), np.zeros((most, width))
    nodes[0, START:], bounds[0], sums[0] = (0, len(codes)), limits, table.sum(axis=0)
    _settle(sums[0], values[0].copy(), 1e-12, probabilities, bounds[0], values[0])
    waiting, count, searched = [(0.0, -1)], 1, 0
    while count < most:
        for node in range(searched, count):
            rows = order[nodes[node, START] : nodes[node, STOP]]
            _fill(histogram, starts, codes, table, rows[:SEARCHED_ROWS])
            gain = _best_split(histogram, values[node], bounds[node], rules, nodes[node])
            if gain > LEAST_GAIN:
                heapq.heappush(waiting, (-gain * max(len(rows) / SEARCHED_ROWS, 1.0), node))
        searched, node = count, heapq.heappop(waiting)[1]
        if node < 0:
            break
        _, column, highest, missing_right, start, stop = nodes[node]
        missing, middle, n_right = starts[column + 1] - starts[column] - 1, start, 0
        for row in order[start:stop]:
            code = codes[row, column]
            right = missing_right if code == missing else int(code > highest)
            order[middle] = spare[n_right] = row
            middle, n_right = middle + 1 - right, n_right + right
        order[middle:stop] = spare[:n_right]
        nodes[node, LEFT], nodes[count, START:], nodes[count + 1, START:] = (
            count,
            (start, middle),
            (middle, stop),
        )
        smaller = count + (2 * n_right < stop - start)
        for row in order[nodes[smaller, START] : nodes[smaller, STOP]]:
            for output in range(width):
                sums[smaller, output] += table[row, output]
        sums[2 * count + 1 - smaller] = sums[node] - sums[smaller]
        for child in (count, count + 1):
            bounds[child] = bounds[node]
            gains[node] += _settle(
                sums[child], values[node], prior, probabilities, bounds[node], values[child]
            )
        if signs[column]:
            lower, upper = (count, count + 1) if signs[column] > 0 else (count + 1, count)
            between = (values[lower, 0] + values[upper, 0]) / 2
            bounds[lower, 1] = bounds[upper, 0] = between
            values[lower, 0] = min(values[lower, 0], between)
            values[upper, 0] = max(values[upper, 0], between)
        count += 2
    return nodes[:count], gains[:count], values[:count], bounds[:count], order


@kernel
def _fill(
    histogram: np.ndarray,
    starts: np.ndarray,
    codes: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Sum these rows of the table in each bin."""
    histogram[:] = 0
    width, flat = np.uint64(table.shape[1]), histogram.reshape(-1)
    for row in rows:
        if width == 2:
            target, weight = table[row, 0], table[row, 1]
            for column in range(codes.shape[1]):
                cell = np.uint64(2 * (starts[column] + codes[row, column]))
                flat[cell] += target
                flat[cell + np.uint64(1)] += weight
            continue
        for column in range(codes.shape[1]):
            cell = np.uint64(starts[column] + codes[row, column]) * width
            for output in range(width):
                flat[cell + output] += table[row, output]


@kernel
def _best_split(
    histogram: np.ndarray, value: np.ndarray, bounds: np.ndarray, rules: tuple, node: np.ndarray
) -> float:
    """Write the best split into `node`, and return its gain."""
    starts, signs, probabilities, prior = rules
    width, best = histogram.shape[1], 0.0
    total = histogram[: starts[1]].sum(axis=0)
    left, right, a, b = np.empty(width), np.empty(width), np.empty(width - 1), np.empty(width - 1)
    for column in range(len(signs)):
        first, missing = starts[column], starts[column + 1] - 1
        has_missing = histogram[missing, -1] > 0
        for missing_left in range(1 + has_missing):
            for output in range(width):
                left[output] = missing_left * histogram[missing, output]
            for at in range(first, missing):
                if histogram[at, -1] == 0:
                    continue
                for output in range(width):
                    left[output] += histogram[at, output]
                    right[output] = total[output] - left[output]
                if right[-1] <= 1e-9 * total[-1]:
                    break
                # Leaves without bounds gain at least as much, and are quicker to score.
                free = 0.0
                for output in range(width - 1):
                    free += (left[output] - left[-1] * value[output]) ** 2 * (right[-1] + prior)
                    free += (right[output] - right[-1] * value[output]) ** 2 * (left[-1] + prior)
                if free <= best * (left[-1] + prior) * (right[-1] + prior):
                    continue
                gain = _settle(left, value, prior, probabilities, bounds, a)
                gain += _settle(right, value, prior, probabilities, bounds, b)
                if gain > best and signs[column] * (b[0] - a[0]) >= 0:
                    best, gap = gain, 0
                    while at + gap + 1 < missing and histogram[at + gap + 1, -1] == 0:
                        gap += 1
                    node[COLUMN], node[BIN] = column, at - first + gap // 2
                    heavier_right = right[-1] > left[-1]
                    node[MISSING_RIGHT] = 1 - missing_left if has_missing else heavier_right
    return best


@kernel
def _settle(
    sums: np.ndarray,
    parent: np.ndarray,
    prior: float,
    probabilities: bool,
    bounds: np.ndarray,
    value: np.ndarray,
) -> float:
    """Write a node's best allowed value, and return how much better it fits than its parent's."""
    weight, gain = sums[-1] + prior, 0.0
    for output in range(len(value)):
        value[output] = (sums[output] + prior * parent[output]) / weight
    if probabilities:
        project_row(value)
    value[0] = min(max(value[0], bounds[0]), bounds[1])
    for output in range(len(value)):
        step = value[output] - parent[output]
        gain += step * (2 * (sums[output] - sums[-1] * parent[output]) - weight * step)
    return gain
