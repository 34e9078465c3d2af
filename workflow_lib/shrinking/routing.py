"""Which leaf each row reaches in each tree, and what the trees then say."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from workflow_lib.pools.chunks import chunks, dense
from workflow_lib.shrinking.kernels import add_leaf_values, find_leaves
from workflow_lib.shrinking.trees import FlatTree


def route(trees: Sequence[FlatTree], X: Any, threads: int = 1) -> np.ndarray:
    """Each row's leaf in each tree, of shape (trees, rows). `X` may be sparse."""
    leaves = np.empty((len(trees), X.shape[0]), dtype=np.uint32)

    def walk(rows: np.ndarray, chunk: slice, share: int) -> None:
        for tree, found in zip(trees[share::threads], leaves[share::threads], strict=True):
            splits = tree.column, tree.threshold, tree.missing_right, tree.children
            find_leaves(rows, *splits, found[chunk])

    with ThreadPoolExecutor(threads) as workers:
        for chunk in chunks(*X.shape):
            rows = dense(X[chunk])
            for done in [workers.submit(walk, rows, chunk, share) for share in range(threads)]:
                done.result()
    return leaves


def compact(probabilities: np.ndarray) -> np.ndarray:
    """The kernels' form of a table: of two classes, only the second."""
    return np.ascontiguousarray(probabilities[:, int(probabilities.shape[1] == 2) :])


def expanded(table: np.ndarray, n_classes: int) -> np.ndarray:
    """The inverse of `compact`."""
    return np.hstack([1 - table, table]) if n_classes == 2 else table


def mean_probabilities(trees: Sequence[FlatTree], leaves: np.ndarray) -> np.ndarray:
    """The forest's probabilities for routed rows, in compact form."""
    total = np.zeros((leaves.shape[1], compact(trees[0].values).shape[1]))
    for tree, found in zip(trees, leaves, strict=True):
        add_leaf_values(total, found, compact(tree.values))
    return total / len(trees)
