"""Choosing members to minimise a quadratic form x'Qx, with Q symmetric and x of zeros and ones."""

import numpy as np

from workflow_lib.core.compiled import kernel


def greedy_order(matrix: np.ndarray) -> np.ndarray:
    """All members, each the one that adds least to those before. Ties go to the lowest index."""
    added_cost, order = np.diag(matrix).copy(), []
    for _ in matrix:
        order.append(int(added_cost.argmin()))
        added_cost += 2 * matrix[order[-1]]
        added_cost[order[-1]] = np.inf
    return np.array(order)


def descend(matrix: np.ndarray, chosen: np.ndarray) -> float:
    """Lower x'Qx by the best exchange until none helps. Changes `chosen`, (members,) bool.

    Returns the final value. Ties go to the first pair.
    """
    pull = matrix[chosen].cumsum(axis=0, dtype=float)[-1]  # Unlike `sum`, it adds in order.
    _exchange(matrix, chosen, pull)
    return float(pull[chosen].cumsum()[-1])


@kernel
def _exchange(matrix: np.ndarray, chosen: np.ndarray, pull: np.ndarray) -> None:
    n_members = len(chosen)
    while True:
        best, leaving, entering = -1e-9, -1, -1
        for old in range(n_members):
            if chosen[old]:
                saved = 2 * pull[old] - matrix[old, old]
                for new in range(n_members):
                    change = 2 * (pull[new] - matrix[old, new]) + matrix[new, new] - saved
                    if change < best and not chosen[new]:
                        best, leaving, entering = change, old, new
        if leaving < 0:
            return
        chosen[leaving], chosen[entering] = False, True
        for other in range(n_members):
            pull[other] += matrix[entering, other] - matrix[leaving, other]
