"""Early stopping on decision trees, with the walk and the rule in one compiled loop."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.sequential.stopping import Poll, StoppingTable, add_votes
from workflow_lib.trees.form import Tree, rounded_down

# Rows that pass through a tree together: they and the tree stay in the processor's cache.
BLOCK = 1024
LEFT, RIGHT, FEATURE, THRESHOLD = range(4)


@dataclass(frozen=True)
class PackedTrees:
    """The inner nodes of many trees. A link below zero is a leaf, and is `~` its class code.

    Attributes
    ----------
    roots : (trees,) int32
        A link per tree.
    nodes : (nodes, 4) int32
        The left link, the right link, twice the column plus 1 if missing values go right, and
        the bits of the float32 threshold.
    """

    roots: np.ndarray
    nodes: np.ndarray
    n_features: int
    n_classes: int


def pack_trees(trees: Iterable[Tree], n_features: int, n_classes: int) -> PackedTrees:
    """Each leaf votes for its most probable class, and for the first of several."""
    roots = []
    packed = []
    start = 0
    for tree in trees:
        if tree.categories_right.size:
            raise ValueError("the compiled walk knows no splits on categories")
        n_splits = len(tree.column)
        # The leaves stand reversed at the end, where a child's `~number` finds them.
        links = np.concatenate([start + np.arange(n_splits), ~tree.values.argmax(axis=1)[::-1]])
        nodes = np.empty((n_splits, 4), dtype=np.int32)
        nodes[:, [LEFT, RIGHT]] = links[tree.children]
        nodes[:, FEATURE] = 2 * tree.column + tree.missing_right
        nodes[:, THRESHOLD] = rounded_down(tree.threshold).view(np.int32)
        roots.append(links[0])
        packed.append(nodes)
        start += n_splits
    return PackedTrees(np.array(roots, dtype=np.int32), np.vstack(packed), n_features, n_classes)


def poll_trees(trees: PackedTrees, X: np.ndarray, table: StoppingTable) -> Poll:
    """Walk each row of `X`, (rows, features), through only the trees that the rule asks for."""
    if X.ndim != 2 or X.shape[1] != trees.n_features:  # The kernel checks no bounds.
        raise ValueError(f"X has shape {X.shape}, but the trees need {trees.n_features} columns")
    poll = Poll(np.zeros((len(X), trees.n_classes), dtype=np.int32), np.zeros(len(X), dtype=bool))
    # Arrays that were memory-mapped are read-only, for which the kernel would be compiled again.
    values = np.require(X, np.float32, ["C", "W"])
    thresholds = trees.nodes.view(np.float32)
    _walk(trees.roots, trees.nodes, thresholds, values, table, poll.counts, poll.stopped)
    return poll


@kernel
def _walk(
    roots: np.ndarray,
    nodes: np.ndarray,
    thresholds: np.ndarray,
    X: np.ndarray,
    table: StoppingTable,
    counts: np.ndarray,
    stopped: np.ndarray,
) -> None:
    """The open rows descend a tree one level at a time, which needs no branch on the data.

    The rows that have arrived leave in a pass of their own, so that no step waits for another.
    """
    rows, places, links = np.empty((3, BLOCK), dtype=np.uint32)
    votes = np.empty(BLOCK, dtype=np.int32)
    for start in range(0, len(X), BLOCK):
        n_open = min(BLOCK, len(X) - start)
        for place in range(n_open):
            rows[place] = start + place
        for tree, root in enumerate(roots):
            for place in range(n_open):
                places[place] = place
                links[place] = root
                votes[place] = ~root
            descending = n_open * (root >= 0)
            while descending:
                for slot in range(descending):
                    node = links[slot]
                    feature = np.uint32(nodes[node, FEATURE])
                    value = X[rows[places[slot]], feature >> np.uint32(1)]
                    side = (value > thresholds[node, THRESHOLD]) | (np.isnan(value) & feature)
                    links[slot] = nodes[node, np.uint8(side)]
                kept = 0
                for slot in range(descending):
                    position = places[slot]
                    link = np.int32(links[slot])
                    votes[position] = ~link
                    places[np.uint32(kept)] = position
                    links[np.uint32(kept)] = link
                    kept += int(link >= 0)
                descending = kept
            add_votes(counts, stopped, rows[:n_open], votes, tree + 1, table)
            kept = 0
            for row in rows[:n_open]:
                rows[kept] = row
                kept += not stopped[row]
            n_open = kept
            if not n_open:
                break
