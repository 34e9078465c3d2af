"""Entropy and mutual information between class codes."""

import numpy as np

from workflow_lib.core.compiled import kernel


def entropies(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """The entropy of each row of (members, rows), in nats."""
    return joint_entropies(codes, np.zeros(codes.shape[1], dtype=codes.dtype), n_classes)


@kernel
def joint_entropies(codes: np.ndarray, other: np.ndarray, n_classes: int) -> np.ndarray:
    """The joint entropy of each row of (members, rows) with `other`, (rows,), in nats."""
    n_members, n_rows = codes.shape
    result = np.zeros(n_members)
    cells = np.zeros(n_classes * n_classes, dtype=np.int64)
    for member in range(n_members):
        for row in range(n_rows):
            cells[np.uint64(other[row] * n_classes + codes[member, row])] += 1
        for cell in range(len(cells)):
            if cells[cell]:
                result[member] -= cells[cell] / n_rows * np.log(cells[cell] / n_rows)
                cells[cell] = 0
    return result
