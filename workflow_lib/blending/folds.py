"""Dealing rows to folds."""

import numpy as np

from workflow_lib.core.sampling import shuffled_by_class


def deal_folds(
    y: np.ndarray, folds: int, rng: np.random.Generator, groups: np.ndarray | None = None
) -> np.ndarray:
    """(rows,): each row's fold. Integers in `y` are classes, which are spread evenly.

    The rows of one group share a fold. With few rows or groups, the last folds stay empty.
    """
    if groups is not None:
        group_of = np.unique(groups, return_inverse=True)[1]
        return rng.permutation(group_of.max() + 1)[group_of] % folds
    order = shuffled_by_class(y, rng) if y.dtype.kind in "iu" else rng.permutation(len(y))
    return np.argsort(order) % folds
