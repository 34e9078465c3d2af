"""Cutting a tree back to the subtrees that gain most."""

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.shrinking.kernels import project
from workflow_lib.trees.form import Tree, linked_tree, nodes_of


def cut(tree: Tree, n_leaves: int, probabilities: bool) -> tuple[Tree, np.ndarray]:
    """A tree of at most `n_leaves`, and the new leaf that each old one falls in.

    A new leaf holds the mean of the old ones, weighted by their rows, or the nearest
    `probabilities`.
    """
    nodes, n_splits = nodes_of(tree), len(tree.column)
    children, gains = np.full((tree.n_nodes, 2), -1), np.zeros(tree.n_nodes)
    children[:n_splits], gains[:n_splits] = nodes.children, nodes.gain
    kept = worthwhile_splits(children, gains, n_leaves - 1)
    splits, leaves, linked = linked_tree(np.where(kept[:, None], children, -1))
    within = np.full(tree.n_nodes, -1)
    within[leaves] = np.arange(len(leaves))
    level = leaves
    while len(level := level[level < n_splits]):
        within[children[level]] = within[level, None]
        level = children[level].ravel()
    values = nodes.values[leaves]
    if probabilities:
        project(values)
    tests = tree.column[splits], tree.threshold[splits], tree.missing_right[splits]
    return Tree(*tests, linked, values, nodes.rows[leaves]), within[n_splits:]


@kernel
def worthwhile_splits(children: np.ndarray, gains: np.ndarray, most: int) -> np.ndarray:
    """Mark at most `most` nodes that stay splits, by cost-complexity pruning (Breiman, 1984).

    `children` (nodes, 2) follow their parent, and the first is -1 at a leaf.
    """
    kept, low, high = np.zeros(len(gains), np.bool_), 0.0, np.abs(gains).sum()
    for step in range(50):
        price = (low + high) / 2 if step else 0.0
        profit, reached = np.zeros(len(gains)), np.zeros(len(gains), np.bool_)
        for node in range(len(gains) - 1, -1, -1):
            if children[node, 0] >= 0:
                below = profit[children[node, 0]] + profit[children[node, 1]]
                profit[node] = max(gains[node] - price + below, 0.0)
        reached[0] = True
        for node in range(len(gains)):
            reached[node] &= profit[node] > 0
            if reached[node]:
                reached[children[node, 0]] = reached[children[node, 1]] = True
        if reached.sum() > most:
            low = price
            continue
        kept, high = reached, price
        if reached.sum() == most or not step:
            break
    return kept
