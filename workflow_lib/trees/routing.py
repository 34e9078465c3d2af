"""Which leaf each row reaches in each tree, and what the trees then say."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from scipy import sparse

from workflow_lib.core.chunks import CELLS_AT_ONCE
from workflow_lib.core.compiled import lean_kernel
from workflow_lib.trees.form import Table, Tree, TreeSum
from workflow_lib.trees.sparse_routing import Chains

BLOCK = 256
FEW_ROWS = 100
MANY_OUTPUTS = 6
ROWS_AT_ONCE = 8192
"""Few enough to stay in the processor's cache from tree to tree, and enough to hide Python."""


@lean_kernel
def _find_leaves(
    X: np.ndarray,
    column: np.ndarray,
    threshold: np.ndarray,
    missing_right: np.ndarray,
    children: np.ndarray,
    categories_right: np.ndarray,
    leaves: np.ndarray,
    work: np.ndarray,
) -> None:
    """Write each row's leaf of a `Tree` with splits to `leaves`. `work` is (2, BLOCK) int32.

    A block of rows descends one level at a time, which needs no branch on the data. The rows that
    have arrived leave in a pass of their own, so that no step waits for the step before it.
    """
    other = categories_right.shape[1] - 1
    for start in range(0, len(X), BLOCK):
        descending = min(BLOCK, len(X) - start)
        for slot in range(descending):
            work[0, slot] = start + slot
            work[1, slot] = 0
        while descending:
            for slot in range(descending):
                node = np.uint32(work[1, slot])
                x = X[np.uint32(work[0, slot]), column[node]]
                side = (x > threshold[node]) | ((x != x) & missing_right[node])
                if other > 0 and threshold[node] != threshold[node] and x == x:
                    side = categories_right[node, int(x) if 0 <= x < other else other]
                work[1, slot] = children[node, np.uint8(side)]
            kept = np.uint64(0)
            for slot in range(descending):
                row = work[0, slot]
                child = work[1, slot]
                leaves[np.uint32(row)] = ~child
                work[0, kept] = row
                work[1, kept] = child
                kept += np.uint64(child >= 0)
            descending = int(np.int64(kept))


@lean_kernel
def _add_sparse_leaves(
    starts: np.ndarray,
    outputs: np.ndarray,
    values: np.ndarray,
    leaves: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each row's leaf to its `sums`. The leaves' values are the rows of a CSR matrix."""
    for row in range(len(leaves)):
        for cell in range(starts[leaves[row]], starts[leaves[row] + 1]):
            sums[row, outputs[cell]] += values[cell]


def route(
    trees: Sequence[Tree], X: Table, threads: int = 1, dtype: type[np.floating] = np.float32
) -> np.ndarray:
    """Each row's leaf in each tree, of shape (trees, rows). `X` may be sparse."""
    leaves = np.empty((len(trees), X.shape[0]), dtype=np.uint32)

    def keep(chunk: slice, walks: Iterator[np.ndarray]) -> None:
        for number, reached in enumerate(walks):
            leaves[number, chunk] = reached

    _for_each_chunk(keep, trees, X, dtype, threads)
    return leaves


def scores(form: TreeSum, X: Table, threads: int = 1) -> np.ndarray:
    """What the model says before its link, of shape (rows, outputs)."""
    n_outputs = len(form.base)
    total = np.empty((X.shape[0], n_outputs))
    trees = form.trees
    is_wide = any(tree.values.shape[1] > 1 for tree in trees)
    thinned = [_sparse_leaves(tree, X.shape[0]) for tree in trees]

    def add(chunk: slice, walks: Iterator[np.ndarray]) -> None:
        # What one tree adds to lies together in memory.
        sums = np.zeros((chunk.stop - chunk.start, n_outputs), order="C" if is_wide else "F")
        for tree, thin, reached in zip(trees, thinned, walks, strict=True):
            if thin is None:
                outputs = slice(tree.output, tree.output + tree.values.shape[1])
                sums[:, outputs] += tree.values.take(reached, axis=0)
            else:
                _add_sparse_leaves(*thin, reached, sums)
        total[chunk] = sums

    _for_each_chunk(add, trees, X, form.dtype, threads)
    if form.averaged:
        total /= form.n_rounds
    total += form.base
    return total


def _sparse_leaves(tree: Tree, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The leaves as a CSR matrix, where that pays: most leaves of a forest hold one class."""
    n_leaves, n_outputs = tree.values.shape
    if n_outputs < MANY_OUTPUTS or n_rows < 4 * n_leaves:
        return None
    filled = np.flatnonzero(tree.values != 0)
    if 4 * len(filled) > tree.values.size:
        return None
    starts = np.searchsorted(filled, n_outputs * np.arange(n_leaves + 1))
    return starts, filled % n_outputs, tree.values.take(filled)


def _leaves(trees: Sequence[Tree], X: Table, dtype: type[np.floating]) -> Iterator[np.ndarray]:
    """For each tree, each row's leaf. It is the same array each time."""
    rows = np.require(X.toarray() if sparse.issparse(X) else X, dtype, ["C", "W"])
    reached = np.empty(len(rows), dtype=np.intp)
    work = np.empty((2, BLOCK), dtype=np.int32)
    for tree in trees:
        if len(tree.column):
            splits = tree.column, tree.threshold, tree.missing_right, tree.children
            _find_leaves(rows, *splits, tree.categories_right, reached, work)
        else:
            reached[:] = 0
        yield reached


def _narrowed(trees: Sequence[Tree], X: Table) -> tuple[Sequence[Tree], Table]:
    """Sparse rows without the columns that no tree tests, and the trees renumbered for them."""
    if not sparse.issparse(X) or not len(trees):
        return trees, X
    is_tested = np.zeros(X.shape[1], dtype=bool)
    for tree in trees:
        is_tested[tree.column] = True
    if is_tested.all() or not is_tested.any():
        return trees, X
    place = (np.cumsum(is_tested) - 1).astype(np.uint32)
    narrow = [replace(tree, column=place[tree.column]) for tree in trees]
    return narrow, X[:, np.flatnonzero(is_tested)]


def _chains(trees: Sequence[Tree], X: Table) -> Chains | None:
    """Where they are the quicker way."""
    if not (sparse.issparse(X) and X.format == "csr" and len(trees) and X.shape[0] >= FEW_ROWS):
        return None
    if any(tree.categories_right.size for tree in trees):
        return None
    chains = Chains(trees, X)
    return chains if chains.are_quicker_for(X) else None


def _for_each_chunk(
    work: Callable[[slice, Iterator[np.ndarray]], None],
    trees: Sequence[Tree],
    X: Table,
    dtype: type[np.floating],
    threads: int,
) -> None:
    """Hand `work` each chunk of rows, with their leaves in one tree after another."""
    chains = _chains(trees, X)
    if chains is None:
        trees, X = _narrowed(trees, X)

    def walk(chunk: slice) -> None:
        rows = X[chunk]
        work(chunk, chains.leaves(rows, dtype) if chains else _leaves(trees, rows, dtype))

    n_rows = X.shape[0]
    held_dense = CELLS_AT_ONCE // max(len(trees) if chains else X.shape[1], 1)
    step = max(min(ROWS_AT_ONCE, held_dense, -(-n_rows // threads)), 1)
    chunks = [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]
    if threads == 1:
        for chunk in chunks:
            walk(chunk)
        return
    with ThreadPoolExecutor(threads) as workers:
        list(workers.map(walk, chunks))
