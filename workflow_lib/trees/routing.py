"""Which leaf each row reaches in each tree, and what the trees then say."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from workflow_lib.core.chunks import chunks
from workflow_lib.core.compiled import kernel
from workflow_lib.trees.form import Table, Tree, TreeSum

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
    """Write each row's leaf of a `Tree` to `leaves`.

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
def _find_leaves_by_category(
    X: np.ndarray,
    column: np.ndarray,
    threshold: np.ndarray,
    missing_right: np.ndarray,
    children: np.ndarray,
    categories_right: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """The plain walk, for a tree with splits on categories."""
    other = categories_right.shape[1] - 1
    for row in range(len(X)):
        node = 0
        while node >= 0:
            x = X[row, column[node]]
            if np.isnan(x):
                side = missing_right[node]
            elif np.isnan(threshold[node]):
                side = categories_right[node, int(x) if 0 <= x < other else other]
            else:
                side = x > threshold[node]
            node = children[node, np.uint8(side)]
        leaves[row] = ~node


def route(
    trees: Sequence[Tree], X: Table, threads: int = 1, dtype: type[np.floating] = np.float32
) -> np.ndarray:
    """Each row's leaf in each tree, of shape (trees, rows). `X` may be sparse."""
    leaves = np.empty((len(trees), X.shape[0]), dtype=np.uint32)

    def walk(rows: np.ndarray, chunk: slice, share: int) -> None:
        for tree, found in zip(trees[share::threads], leaves[share::threads], strict=True):
            splits = tree.column, tree.threshold, tree.missing_right, tree.children
            if tree.categories_right.size:
                _find_leaves_by_category(rows, *splits, tree.categories_right, found[chunk])
            else:
                find_leaves(rows, *splits, found[chunk])

    with ThreadPoolExecutor(threads) as workers:
        for chunk in chunks(*X.shape):
            rows = X[chunk].toarray() if sparse.issparse(X) else X[chunk]
            rows = np.require(rows, dtype, ["C", "W"])
            for done in [workers.submit(walk, rows, chunk, share) for share in range(threads)]:
                done.result()
    return leaves


def scores(form: TreeSum, X: Table, threads: int = 1) -> np.ndarray:
    """What the model says before its link, of shape (rows, outputs)."""
    total = np.zeros((len(form.base), X.shape[0]))
    for chunk in chunks(X.shape[0], len(form.trees) // 16):
        reached = route(form.trees, X[chunk], threads, form.dtype)
        for tree, leaves in zip(form.trees, reached, strict=True):
            for output, values in enumerate(tree.values.T, tree.output):
                total[output, chunk] += values.take(leaves)
    return np.ascontiguousarray(total.T) / (form.n_rounds if form.averaged else 1) + form.base
