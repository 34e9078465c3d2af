"""A node's best split, from its histogram, by weighted least squares."""

from typing import NamedTuple

import numpy as np

from workflow_lib.core.compiled import lean_helper
from workflow_lib.shrinking.fit.kernels import project_row

FEW_GAPS = 0.01
"""Gaps with less of a node's weight hardly move a threshold. Their side is chosen after it."""


class Scoring(NamedTuple):
    """How a split is scored.

    Attributes
    ----------
    starts : (columns + 1,)
    signs : (columns,)
        The direction in which a single output must follow each column.
    coded : (columns,) bool
    simplex : bool
        Whether the outputs must be probabilities that add up to 1.
    prior : float
        A node's value counts in each of its children as a row of this weight.
    weight_unit, target_unit : float
        What the histogram's 1 stands for.
    """

    starts: np.ndarray
    signs: np.ndarray
    coded: np.ndarray
    simplex: bool
    prior: float
    weight_unit: float
    target_unit: float


class Scratch(NamedTuple):
    """Room for one column: its bins in `order`, their running `sums` and the splits' `gains`.

    `weights` holds five numbers for each split, which all outputs share.
    """

    order: np.ndarray
    sums: np.ndarray
    gains: np.ndarray
    weights: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray


def scratch_for(lanes: int, n_outputs: int) -> Scratch:
    return Scratch(
        np.empty(257, dtype=np.uint32),
        np.empty((lanes, 256), dtype=np.int32),
        np.empty(256, dtype=np.float32),
        np.empty((5, 256), dtype=np.float32),
        np.zeros(lanes, dtype=np.int64),
        np.zeros(lanes, dtype=np.int64),
        np.empty((2, n_outputs)),
    )


@lean_helper
def best_split(
    histogram: np.ndarray,
    total: np.ndarray,
    value: np.ndarray,
    bounds: np.ndarray,
    allowed: np.ndarray,
    scoring: Scoring,
    room: Scratch,
    sides: np.ndarray,
) -> tuple[float, int]:
    """The gain and the column of the best split among the `allowed` columns. Writes its `sides`.

    Each column puts forward the split with the best estimate, whose gain is then worked out.
    `room.left` is left with the sums of its left child. Ties go to the first column, and a
    threshold lies midway between the bins that have rows.
    """
    best, best_column, best_count, best_gaps_left = 0.0, -1, 0, False
    for column in range(len(allowed)):
        if not allowed[column]:
            continue
        own = histogram[scoring.starts[column] : scoring.starts[column + 1]]
        count = _order_bins(own, total, len(value), scoring.coded[column], room)
        for gaps_left in range(1 + (own[len(own) - 1, 0] > FEW_GAPS * total[0])):
            _running_sums(own, count, gaps_left, len(value), room)
            _gains(count, total, value, bounds, scoring.signs[column], scoring, room)
            gain, last_left = best, -1
            for at in range(count):
                if room.gains[at] > gain:
                    gain, last_left = room.gains[at], at
            if last_left < 0:
                continue
            for lane in range(len(value) + 1):
                room.left[lane] = room.sums[lane, last_left]
            gain = _split_gain(total, value, bounds, scoring.signs[column], scoring, room)
            if gain > best:
                best, best_column, best_count = gain, column, last_left + 1
                best_gaps_left = gaps_left == 1
    if best_column < 0:
        return 0.0, 0
    own = histogram[scoring.starts[best_column] : scoring.starts[best_column + 1]]
    count = _order_bins(own, total, len(value), scoring.coded[best_column], room)
    gaps = len(own) - 1
    for lane in range(len(total)):
        room.left[lane] = 0
        for at in range(best_count):
            room.left[lane] += own[room.order[at], lane]
    if own[gaps, 0] == 0:
        best_gaps_left = 2 * room.left[0] >= total[0]
    else:
        sign = scoring.signs[best_column]
        without = _split_gain(total, value, bounds, sign, scoring, room)
        for lane in range(len(total)):
            room.left[lane] += own[gaps, lane]
        best_gaps_left = _split_gain(total, value, bounds, sign, scoring, room) > without
        for lane in range(0 if best_gaps_left else len(total)):
            room.left[lane] -= own[gaps, lane]
    if scoring.coded[best_column]:  # A category without rows goes with the gaps.
        for at in range(gaps):
            sides[at] = not best_gaps_left
        for at in range(count):
            sides[room.order[at]] = at >= best_count
    else:
        highest = gaps - 1
        if best_count < count:
            highest = (np.int64(room.order[best_count - 1]) + room.order[best_count] - 1) // 2
        for at in range(gaps):
            sides[at] = at > highest
    sides[gaps] = not best_gaps_left
    return best, best_column


@lean_helper
def _order_bins(
    own: np.ndarray, total: np.ndarray, n_outputs: int, coded: bool, room: Scratch
) -> int:
    """List the bins that have rows, other than the gaps', and return how many they are.

    Categories are ranked by their mean in the output in which they differ most.
    """
    order, count = room.order, np.uint64(0)
    for at in range(len(own) - 1):
        order[count] = at
        count += np.uint64(own[at, 0] > 0)
    n_bins = np.int64(count)
    if not coded:
        return n_bins  # type: ignore[return-value]
    widest, most = 1, -1.0
    for lane in range(1, n_outputs + 1):
        spread = 0.0
        for at in range(n_bins):
            excess = own[order[at], lane] - own[order[at], 0] * (total[lane] / total[0])
            spread += excess * excess / own[order[at], 0]
        if spread > most:
            widest, most = lane, spread
    means = room.gains
    for at in range(n_bins):
        bin_, place = order[at], at
        mean = own[bin_, widest] / own[bin_, 0]
        while place and means[place - 1] > mean:
            means[place], order[place] = means[place - 1], order[place - 1]
            place -= 1
        means[place], order[place] = mean, bin_
    return n_bins  # type: ignore[return-value]


@lean_helper
def _running_sums(
    own: np.ndarray, count: int, gaps_left: int, n_outputs: int, room: Scratch
) -> None:
    order = room.order
    for lane in range(n_outputs + 1):
        sums = room.sums[lane]
        running = gaps_left * own[len(own) - 1, lane]
        for at in range(count):
            running += own[order[at], lane]
            sums[at] = running


@lean_helper
def _gains(
    count: int,
    total: np.ndarray,
    value: np.ndarray,
    bounds: np.ndarray,
    sign: int,
    scoring: Scoring,
    room: Scratch,
) -> None:
    """About the gain of each split, with each output held within the bounds.

    The loops have no branch and use float32, so that they take many splits at a time.
    """
    gains, counted = room.gains, room.sums[0]
    rows, left_weights, right_weights = room.weights[0], room.weights[1], room.weights[2]
    left_inverses, right_inverses = room.weights[3], room.weights[4]
    unit, prior = np.float32(scoring.weight_unit), np.float32(scoring.prior)
    all_counted = np.int32(total[0])
    for at in range(count):
        gains[at] = 0
        rows[at] = np.float32(counted[at]) * unit
        left_weights[at] = rows[at] + prior
        right_weights[at] = np.float32(np.int32(all_counted - counted[at])) * unit + prior
    for at in range(count):
        left_inverses[at] = np.float32(1) / left_weights[at]
        right_inverses[at] = np.float32(counted[at] < all_counted) / right_weights[at]
    target_unit, direction = np.float32(scoring.target_unit), np.float32(sign)
    for output in range(len(value)):
        sums, own = room.sums[output + 1], np.float32(value[output])
        all_rows = total[0] * scoring.weight_unit
        all_pull = np.float32(total[output + 1] * scoring.target_unit - all_rows * value[output])
        lowest, highest = np.float32(bounds[0]) - own, np.float32(bounds[1]) - own
        for at in range(count):
            left_pull = np.float32(sums[at]) * target_unit - rows[at] * own
            right_pull = all_pull - left_pull
            left = min(max(left_pull * left_inverses[at], lowest), highest)
            right = min(max(right_pull * right_inverses[at], lowest), highest)
            gain = left * (left_pull + left_pull - left_weights[at] * left)
            gain += right * (right_pull + right_pull - right_weights[at] * right)
            usable = (direction * (right - left) >= 0) & (right_inverses[at] > 0)
            gains[at] += gain if usable else np.float32(0)


@lean_helper
def _split_gain(
    total: np.ndarray,
    value: np.ndarray,
    bounds: np.ndarray,
    sign: int,
    scoring: Scoring,
    room: Scratch,
) -> float:
    """The gain of the split whose left child has the sums `room.left`, or -1 if it is barred."""
    for lane in range(len(total)):
        room.right[lane] = total[lane] - room.left[lane]
    gain = settle(room.left, value, bounds, scoring, room.value[0])
    gain += settle(room.right, value, bounds, scoring, room.value[1])
    usable = room.right[0] > 0 and sign * (room.value[1, 0] - room.value[0, 0]) >= 0
    return gain if usable else -1.0


@lean_helper
def settle(
    sums: np.ndarray, parent: np.ndarray, bounds: np.ndarray, scoring: Scoring, value: np.ndarray
) -> float:
    """Write a node's best allowed value, and return how much better it fits than its parent's."""
    rows = sums[0] * scoring.weight_unit
    weight, gain = rows + scoring.prior, 0.0
    for output in range(len(value)):
        pull = sums[output + 1] * scoring.target_unit
        value[output] = (pull + scoring.prior * parent[output]) / weight
    if scoring.simplex:
        project_row(value)
    value[0] = min(max(value[0], bounds[0]), bounds[1])
    for output in range(len(value)):
        step = value[output] - parent[output]
        pull = sums[output + 1] * scoring.target_unit - rows * parent[output]
        gain += step * (2 * pull - weight * step)
    return gain
