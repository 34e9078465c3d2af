"""Routing sparse rows by their stored cells, which are far fewer than the splits on their paths.

A *chain* is the run of splits that a row without cells follows, from a root or from any child that
such a row would not reach. A row leaves a chain at the first split where one of its cells says so.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from workflow_lib.core.compiled import lean_kernel
from workflow_lib.trees.form import Table, Tree
from workflow_lib.trees.rows import AbsentIsMissing

TESTS_PER_STEP = 2
"""A step down a tree takes about as long as testing a cell against this many splits."""


class _Tests(NamedTuple):
    """The splits of all trees, column by column.

    Attributes
    ----------
    starts : (columns + 1,)
    split, head : (splits,)
        The split's number among those of all trees, and that of the first split of its chain.
    """

    starts: np.ndarray
    threshold: np.ndarray
    missing_right: np.ndarray
    absent_right: np.ndarray
    split: np.ndarray
    head: np.ndarray


class _Links(NamedTuple):
    """Each is a split's number among those of all trees, or `~number` for a tree's own leaf.

    Attributes
    ----------
    roots : (trees,)
    detour, end : (splits,)
        The child that an absent cell does not go to, and the leaf in which the chain ends.
    """

    roots: np.ndarray
    detour: np.ndarray
    end: np.ndarray


class Chains:
    """Trees without splits on categories, ready for rows of the kind and width of `X`, a CSR."""

    def __init__(self, trees: Sequence[Tree], X: Table) -> None:
        counts = np.array([len(tree.column) for tree in trees])
        firsts = np.cumsum(counts) - counts
        column, threshold, missing_right, children = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("column", "threshold", "missing_right", "children")
        )
        children = children + (children >= 0) * np.repeat(firsts, counts)[:, None]
        absent_right = missing_right if isinstance(X, AbsentIsMissing) else threshold < 0
        usual = np.where(absent_right, children[:, 1], children[:, 0])
        detour = np.where(absent_right, children[:, 0], children[:, 1])
        head, end = np.arange(len(column), dtype=np.uint32), usual.copy()
        _link(usual, head, end)
        self._links = _Links(np.where(counts > 0, firsts, ~0), detour, end)
        order = np.argsort(column).astype(np.uint32)
        self._tests = _Tests(
            starts=np.searchsorted(column[order], np.arange(X.shape[1] + 1)).astype(np.uint32),
            threshold=threshold[order],
            missing_right=missing_right[order],
            absent_right=absent_right[order],
            split=order,
            head=head[order],
        )

    def are_quicker_for(self, X: Table) -> bool:
        """Than descending, if a row's path is about as long as that of a row without cells."""
        tests = np.diff(self._tests.starts)[X.indices].sum()
        steps = X.shape[0] * np.isin(self._tests.head, self._links.roots).sum()
        return bool(tests < TESTS_PER_STEP * steps)

    def leaves(self, X: Table, dtype: type[np.floating]) -> Iterator[np.ndarray]:
        """For each tree, each row's leaf."""
        X = X.copy()
        X.sum_duplicates()
        leaves = np.empty((len(self._links.roots), X.shape[0]), dtype=np.intp)
        exits = np.full(len(self._links.end), -1)
        cells = X.indptr.astype(np.intp), X.indices.astype(np.intp), X.data.astype(dtype)
        _follow(*cells, self._tests, self._links, exits, leaves)
        return iter(leaves)


@lean_kernel
def _link(usual: np.ndarray, head: np.ndarray, end: np.ndarray) -> None:
    for split in range(len(usual)):
        if usual[split] >= 0:
            head[usual[split]] = head[split]
    for split in range(len(usual) - 1, -1, -1):
        if usual[split] >= 0:
            end[split] = end[usual[split]]


@lean_kernel
def _follow(
    ends: np.ndarray,
    columns: np.ndarray,
    cells: np.ndarray,
    tests: _Tests,
    links: _Links,
    exits: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Write the (trees, rows) `leaves`.

    A chain's exit is held as `mark - split`. The marks rise with the rows, so that no row's exits
    need be cleared, and a chain's first split has the highest.
    """
    for row in range(len(ends) - 1):
        stale = row * len(exits)
        mark = stale + len(exits)
        for at in range(ends[row], ends[row + 1]):
            x = cells[at]
            for place in range(tests.starts[columns[at]], tests.starts[columns[at] + 1]):
                test = np.uint32(place)  # Or each use would check for a negative one.
                right = tests.missing_right[test] if x != x else x > tests.threshold[test]
                leaving = (mark - tests.split[test]) * (right != tests.absent_right[test])
                exits[tests.head[test]] = max(exits[tests.head[test]], leaving)
        for tree in range(len(links.roots)):
            node = links.roots[tree]
            while node >= 0:
                node = links.detour[mark - exits[node]] if exits[node] > stale else links.end[node]
            leaves[tree, row] = ~node
