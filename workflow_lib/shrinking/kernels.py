"""The compiled loops of shrinking.

A table of probabilities has one column per class, but with two classes only the second's column.
"""

import numpy as np

from workflow_lib.core.compiled import kernel

BLOCK = 256


@kernel
def find_leaves(
    X: np.ndarray,
    column: np.ndarray,
    threshold: np.ndarray,
    missing_right: np.ndarray,
    children: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Write each row's leaf of a `FlatTree` to `leaves`.

    A block of rows descends one level at a time. That needs no branch on the data, and lets the
    processor wait for many nodes at once.
    """
    if not len(column):
        leaves[:] = 0
        return
    rows, nodes = np.empty(BLOCK, np.uint32), np.empty(BLOCK, np.uint32)
    for start in range(0, len(X), BLOCK):
        descending = min(BLOCK, len(X) - start)
        for slot in range(descending):
            rows[slot], nodes[slot] = start + slot, 0
        while descending:
            kept = np.uint64(0)
            for slot in range(descending):
                row, node = rows[slot], nodes[slot]
                x = X[row, column[node]]
                side = (x > threshold[node]) | (np.isnan(x) & missing_right[node])
                child = children[node, np.uint8(side)]
                leaves[row], rows[kept], nodes[kept] = ~child, row, child
                kept += np.uint64(child >= 0)
            descending = int(np.int64(kept))


@kernel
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


@kernel
def leaf_sums(table: np.ndarray, leaves: np.ndarray, n_leaves: int) -> np.ndarray:
    """The sum of the table's rows in each leaf, of shape (leaves, columns)."""
    sums = np.zeros((n_leaves, table.shape[1]))
    if table.shape[1] == 1:
        for row in range(len(leaves)):
            sums[leaves[row], 0] += table[row, 0]
        return sums
    for row in range(len(leaves)):
        leaf = leaves[row]
        for code in range(table.shape[1]):
            sums[leaf, code] += table[row, code]
    return sums


@kernel
def project(table: np.ndarray) -> None:
    """Move each row to the nearest probabilities, in place (Michelot, 1986)."""
    for row in table:
        if len(row) == 1:
            row[0] = min(max(row[0], 0.0), 1.0)
            continue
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
