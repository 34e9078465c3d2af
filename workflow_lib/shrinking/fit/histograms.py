"""Sums of rows in each bin, as whole numbers.

They are exact, so a child's sums are its parent's less its sibling's, in any order of adding. A row
has a weight, and then each output's weighted target, in 2 lanes or a multiple of 8.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from workflow_lib.core.compiled import lean_helper, lean_kernel

FULL_SCALE = 2.0**30
"""What a lane's magnitudes add up to. Rounding cannot take that past an int32."""


def lanes_for(n_outputs: int) -> int:
    return 2 if n_outputs == 1 else -(-(n_outputs + 1) // 8) * 8


def whole_numbers(targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The (rows, lanes) table, and what its 1 stands for as a weight and as a weighted target."""
    table = np.zeros((len(targets), lanes_for(targets.shape[1])), dtype=np.int32)
    units = np.empty(2)
    _round(targets, weights, table, units)
    return table, units[0], units[1]


@lean_kernel
def _round(targets: np.ndarray, weights: np.ndarray, table: np.ndarray, units: np.ndarray) -> None:
    total_weight = total_size = 1e-200
    for row in range(len(weights)):
        size = 0.0
        for output in range(targets.shape[1]):
            size = max(size, abs(targets[row, output]))
        total_weight += weights[row]
        total_size += size * weights[row]
    units[0] = total_weight / FULL_SCALE
    units[1] = total_size / FULL_SCALE
    per_weight = 1 / units[0]
    per_target = 1 / units[1]
    for row in range(len(weights)):
        # Upwards, so that a row with any target has a weight.
        table[row, 0] = np.int32(weights[row] * per_weight) + (weights[row] > 0)
        for output in range(targets.shape[1]):
            table[row, output + 1] = np.int32(targets[row, output] * weights[row] * per_target)


def _add_lanes(_context: Any, total: Any, at: Any, table: Any, row: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), count.literal_value)
        places = []
        for position in (0, 2):
            array = context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )
            place = builder.gep(array.data, [arguments[position + 1]])
            places.append(builder.bitcast(place, vector.as_pointer()))
        added = builder.add(*(builder.load(place, align=4) for place in places))
        builder.store(added, places[0], align=4)
        return context.get_dummy_value()

    return numba.none(total, numba.int64, table, numba.int64, count), generate


add_lanes: Any = intrinsic(prefer_literal=True)(_add_lanes)
"""`total.flat[at:][:count] += table.flat[row:][:count]` as one instruction. `count` is constant."""


@lean_helper
def fill(
    histogram: np.ndarray, table: np.ndarray, rows: np.ndarray, listed: np.ndarray, ends: np.ndarray
) -> None:
    """Sum these rows of the table in each of their listed bins."""
    lanes = table.shape[1]
    flat = histogram.reshape(-1)
    for at in range(len(flat)):
        flat[at] = 0
    if lanes == 2:
        for row in rows:
            for bin_ in listed[ends[row] : ends[row + 1]]:
                add_lanes(histogram, 2 * bin_, table, 2 * row, 2)
        return
    for row in rows:
        own = listed[ends[row] : ends[row + 1]]
        for lane in range(0, lanes, 8):
            for bin_ in own:
                add_lanes(histogram, lanes * bin_ + lane, table, lanes * row + lane, 8)


@lean_helper
def fill_usual(
    histogram: np.ndarray, total: np.ndarray, starts: np.ndarray, usual: np.ndarray
) -> None:
    """A usual bin has what the others of its column leave of the `total`."""
    for column in range(len(usual)):
        if usual[column] < 0:
            continue
        own = histogram[starts[column] : starts[column + 1]]
        for lane in range(len(total)):
            rest = total[lane]
            for at in range(len(own)):
                rest -= own[at, lane]
            histogram[usual[column], lane] = rest


@lean_helper
def subtract(histogram: np.ndarray, other: np.ndarray) -> None:
    flat, less = histogram.reshape(-1), other.reshape(-1)
    for at in range(len(flat)):
        flat[at] -= less[at]
