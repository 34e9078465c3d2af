"""The compiled loops that several fits share.

A table of probabilities has one column per class, but with two classes only the second's column.
"""

from collections.abc import Sequence

import numpy as np

from workflow_lib.core.compiled import lean_helper, lean_kernel
from workflow_lib.trees.form import Tree

GOLDEN_RATIO = (5**0.5 - 1) / 2


@lean_kernel
def add_leaf_values(total: np.ndarray, leaves: np.ndarray, values: np.ndarray) -> None:
    """`total += values[leaves]`."""
    if total.shape[1] == 1:
        for row in range(len(leaves)):
            total[row, 0] += values[leaves[row], 0]
        return
    for row in range(len(leaves)):
        leaf = leaves[row]
        for code in range(total.shape[1]):
            total[row, code] += values[leaf, code]


def leaf_sums(table: np.ndarray, leaves: np.ndarray, n_leaves: int) -> np.ndarray:
    """The sum of the table's rows in each leaf, of shape (leaves, columns)."""
    sums = np.zeros((n_leaves, table.shape[1]))
    _add_rows(sums, table, leaves)
    return sums


@lean_kernel
def _add_rows(sums: np.ndarray, table: np.ndarray, leaves: np.ndarray) -> None:
    if table.shape[1] == 1:
        for row in range(len(leaves)):
            sums[leaves[row], 0] += table[row, 0]
        return
    for row in range(len(leaves)):
        leaf = leaves[row]
        for code in range(table.shape[1]):
            sums[leaf, code] += table[row, code]


@lean_helper
def project_row(row: np.ndarray) -> None:
    """Move to the nearest probabilities, in place (Michelot, 1986)."""
    if len(row) == 1:
        row[0] = min(max(row[0], 0.0), 1.0)
        return
    shift = -np.inf
    for _ in range(len(row)):
        total, count = -1.0, 0
        for value in row:
            if value > shift:
                total += value
                count += 1
        if total / count <= shift:
            break
        shift = total / count
    for code in range(len(row)):
        row[code] = max(row[code] - shift, 0.0)


@lean_kernel
def project(table: np.ndarray) -> None:
    for row in range(len(table)):
        project_row(table[row])


@lean_helper
def luck(position: int, offset: float) -> float:
    """Numbers from 0 to 1 that are spread evenly over any run of positions."""
    turns = position * GOLDEN_RATIO + offset
    return turns - np.floor(turns)


def compact(probabilities: np.ndarray) -> np.ndarray:
    """The kernels' form of a table: of two classes, only the second."""
    return np.ascontiguousarray(probabilities[:, int(probabilities.shape[1] == 2) :])


def expanded(table: np.ndarray, n_classes: int) -> np.ndarray:
    """The inverse of `compact`."""
    return np.hstack([1 - table, table]) if n_classes == 2 else table


def mean_probabilities(trees: Sequence[Tree], leaves: np.ndarray) -> np.ndarray:
    """The forest's probabilities for routed rows, in compact form."""
    total = np.zeros((leaves.shape[1], compact(trees[0].values).shape[1]))
    for tree, found in zip(trees, leaves, strict=True):
        add_leaf_values(total, found, compact(tree.values))
    return total / len(trees)
