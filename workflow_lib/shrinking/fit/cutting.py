"""Cutting a tree back to the subtrees that gain most."""

from dataclasses import replace

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.shrinking.fit.kernels import project
from workflow_lib.trees.form import Tree, TreeSum, linked_tree
from workflow_lib.trees.nodes import Nodes, nodes_of


def cut(tree: Tree, n_leaves: int, probabilities: bool) -> tuple[Tree, np.ndarray]:
    """A tree of at most `n_leaves`, and the new leaf that each old one falls in.

    A new leaf holds the mean of the old ones, weighted by their rows, or the nearest
    `probabilities`.
    """
    nodes, n_splits = nodes_of(tree), len(tree.column)
    children, gains = np.full((tree.n_nodes, 2), -1), np.zeros(tree.n_nodes)
    children[:n_splits], gains[:n_splits] = nodes.children, nodes.gain
    kept = worthwhile_splits(children, gains, n_leaves - 1)
    smaller, leaves = collapsed(tree, kept[:n_splits], nodes)
    within = np.full(tree.n_nodes, -1)
    within[leaves] = np.arange(len(leaves))
    level = leaves
    while len(level := level[level < n_splits]):
        within[children[level]] = within[level, None]
        level = children[level].ravel()
    if probabilities:
        project(smaller.values)
    return smaller, within[n_splits:]


def merged_where_alike(tree: Tree, within: float) -> Tree:
    """A subtree whose leaves differ by at most `within` in every output becomes one leaf."""
    nodes, n_splits = nodes_of(tree), len(tree.column)
    lowest, highest = nodes.values.copy(), nodes.values.copy()
    for depth in reversed(range(nodes.depth.max())):
        level = np.flatnonzero(nodes.depth[:n_splits] == depth)
        lowest[level] = lowest[nodes.children[level]].min(axis=1)
        highest[level] = highest[nodes.children[level]].max(axis=1)
    return collapsed(tree, (highest - lowest)[:n_splits].max(axis=1) > within, nodes)[0]


def trimmed(form: TreeSum, count: int) -> TreeSum:
    """Without up to `count` of the lowest splits, those that matter least. No tree loses its root.

    The heavier leaf takes the place of both, so no new value arises.
    """
    losses = []
    for tree in form.trees:
        lowest = (tree.children < 0).all(axis=1) & (np.arange(len(tree.column)) > 0)
        pairs = ~tree.children[lowest]
        loss = np.full(len(lowest), np.inf)
        loss[lowest] = tree.rows[pairs].min(axis=1) * (
            np.diff(tree.values[pairs], axis=1) ** 2
        ).sum(axis=(1, 2))
        losses.append(loss)
    every = np.concatenate(losses)
    kept = np.ones(len(every), dtype=bool)
    kept[np.argsort(every, kind="stable")[: min(count, np.isfinite(every).sum())]] = False
    ends = np.cumsum([len(loss) for loss in losses])
    choices = zip(form.trees, np.split(kept, ends[:-1]), strict=True)
    return replace(
        form, trees=[tree if own.all() else _without(tree, ~own) for tree, own in choices]
    )


def _without(tree: Tree, dropped: np.ndarray) -> Tree:
    nodes = nodes_of(tree)
    left, right = nodes.children[dropped].T
    nodes.values[np.flatnonzero(dropped)] = nodes.values[
        np.where(nodes.rows[right] > nodes.rows[left], right, left)
    ]
    return collapsed(tree, ~dropped, nodes)[0]


def collapsed(tree: Tree, kept: np.ndarray, nodes: Nodes) -> tuple[Tree, np.ndarray]:
    """The tree with only the `kept` splits, (splits,), and the node behind each of its leaves."""
    children = np.full((tree.n_nodes, 2), -1)
    children[np.flatnonzero(kept)] = nodes.children[kept]
    splits, leaves, linked = linked_tree(children)
    by_category = np.isnan(tree.threshold[splits]).any()
    smaller = replace(
        tree,
        column=tree.column[splits],
        threshold=tree.threshold[splits],
        missing_right=tree.missing_right[splits],
        children=linked,
        values=nodes.values[leaves],
        rows=nodes.rows[leaves],
        categories_right=tree.categories_right[splits] if by_category else np.zeros((0, 0), bool),
    )
    return smaller, leaves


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
