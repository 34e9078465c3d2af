"""What libraries store for each node of a tree, worked out from its leaves."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.compiled import lean_kernel
from workflow_lib.trees.form import Tree


@dataclass(frozen=True)
class Nodes:
    """What libraries store for each node of a tree. The splits come first, and then the leaves.

    Attributes
    ----------
    children : (splits, 2) int
    depth : (nodes,) int
    rows : (nodes,) int
        At least one for each leaf.
    values : (nodes, outputs)
        The mean of the leaves below, weighted by their rows.
    gain : (splits,)
        The squared error that each split removes, from which importances are computed.
    """

    children: np.ndarray
    depth: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    gain: np.ndarray


def nodes_of(tree: Tree) -> Nodes:
    n_splits = len(tree.column)
    children = tree.child_nodes.astype(np.intp, order="C")
    depth = np.zeros(tree.n_nodes, dtype=np.intp)
    rows = np.empty(tree.n_nodes, dtype=np.int64)
    rows[n_splits:] = np.maximum(tree.rows, 1)
    values = np.empty((tree.n_nodes, tree.values.shape[1]))
    values[n_splits:] = tree.values
    gain = np.empty(n_splits)
    _fill_splits(children, depth, rows, values, gain)
    return Nodes(children, depth, rows, values, gain)


@lean_kernel
def _fill_splits(
    children: np.ndarray, depth: np.ndarray, rows: np.ndarray, values: np.ndarray, gain: np.ndarray
) -> None:
    """Complete the arrays of `Nodes`, of which the leaves' `rows` and `values` are given."""
    for split in range(len(gain)):
        depth[children[split, 0]] = depth[children[split, 1]] = depth[split] + 1
    for split in range(len(gain) - 1, -1, -1):
        left = children[split, 0]
        right = children[split, 1]
        rows[split] = rows[left] + rows[right]
        distance = 0.0
        for output in range(values.shape[1]):
            step = values[right, output] - values[left, output]
            values[split, output] = values[left, output] + step * rows[right] / rows[split]
            distance += step * step
        gain[split] = distance * rows[left] * rows[right] / rows[split]
