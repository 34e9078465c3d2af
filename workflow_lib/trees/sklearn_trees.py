"""One scikit-learn decision tree, read and written through the state that it is pickled with."""

from copy import copy

import numpy as np

from workflow_lib.trees.form import Model, Nodes, Table, Tree, nodes_of

LEAF = -1
UNDEFINED = -2


def node_values(member: Model) -> np.ndarray:
    """(nodes, the member's own classes), in scikit-learn's numbering. It is a view, not a copy."""
    return member.tree_.value[:, 0]


def node_links(member: Model) -> np.ndarray:
    """(3, nodes): each node's left child, right child and own column, all negative at a leaf."""
    tree = member.tree_
    return np.stack([tree.children_left, tree.children_right, tree.feature])


def reached_nodes(member: Model, X: Table) -> np.ndarray:
    """The node that each float32 row ends in, without the checks that `apply` repeats per tree."""
    if X.shape[1] != member.n_features_in_:  # The walk itself checks no bounds.
        raise ValueError(f"X has {X.shape[1]} columns, not {member.n_features_in_}")
    return member.tree_.apply(X)


def read_tree(member: Model, columns: np.ndarray, codes: np.ndarray, n_outputs: int) -> Tree:
    """A fitted tree, whose own columns and outputs are the model's `columns` and `codes`."""
    tree = member.tree_
    leaves, splits = tree.children_left == LEAF, tree.children_left != LEAF
    number = np.where(leaves, ~(np.cumsum(leaves) - 1), np.cumsum(splits) - 1)
    children = np.column_stack([tree.children_left[splits], tree.children_right[splits]])
    values = np.zeros((leaves.sum(), n_outputs))
    values[:, codes] = tree.value[leaves, 0]
    return Tree(
        columns[tree.feature[splits]].astype(np.uint32),
        tree.threshold[splits],
        tree.missing_go_to_left[splits] == 0,
        number[children].astype(np.int32),
        values,
        tree.n_node_samples[leaves],
    )


def with_tree(template: Model, tree: Tree, columns: np.ndarray, shift: np.ndarray) -> Model:
    """A copy of a fitted member that holds `tree`, with `shift` added to its values.

    It takes only the model's `columns`, which are sorted.
    """
    kind, _, state = template.tree_.__reduce__()
    nodes, splits = nodes_of(tree), slice(len(tree.column))
    # Zeros first: the padding between a node's fields is saved too, and must not vary.
    table = np.zeros(tree.n_nodes, dtype=state["nodes"].dtype)
    table["left_child"] = table["right_child"] = LEAF
    table["feature"] = table["threshold"] = UNDEFINED
    table["left_child"][splits], table["right_child"][splits] = nodes.children.T
    table["feature"][splits] = np.searchsorted(columns, tree.column)
    table["threshold"][splits] = tree.threshold
    table["missing_go_to_left"][splits] = ~tree.missing_right
    table["n_node_samples"] = table["weighted_n_node_samples"] = nodes.rows
    table["impurity"] = _impurity(nodes)
    values = nodes.values + shift
    values[splits] = values[splits].astype(np.float32)  # No prediction reads them, so compress.

    member = copy(template)
    member.n_features_in_ = len(columns)
    member.tree_ = kind(len(columns), np.array([values.shape[1]], dtype=np.intp), 1)
    shape = {"max_depth": int(nodes.depth.max()), "node_count": tree.n_nodes}
    member.tree_.__setstate__({**state, **shape, "nodes": table, "values": values[:, None]})
    return member


def _impurity(nodes: Nodes) -> np.ndarray:
    """The variance of the leaves below each node, which `feature_importances_` is made from.

    It is kept to 16 bits so that files compress, and rounded up so that no split seems to lose.
    """
    impurity = np.zeros(len(nodes.rows))
    for depth in range(nodes.depth.max() - 1, -1, -1):
        level = np.flatnonzero(nodes.depth[: len(nodes.gain)] == depth)
        below = nodes.children[level]
        total = (impurity[below] * nodes.rows[below]).sum(axis=1) + nodes.gain[level]
        fraction, exponent = np.frexp(total / nodes.rows[level])
        impurity[level] = np.ldexp(np.floor(fraction * 2**16) + (total > 0), exponent - 16)
    return impurity


def set_leaves(member: Model, leaf_values: np.ndarray, merge_within: float) -> None:
    """Give a tree new leaf values, of shape (leaves, the forest's classes), in place.

    A subtree whose leaves differ by at most `merge_within` in every class becomes one leaf. Each
    node's value becomes the mean of the leaves below it, weighted by their training rows.
    """
    kind, (n_columns, _, n_outputs), state = member.tree_.__reduce__()
    nodes, n_classes = state["nodes"].copy(), leaf_values.shape[1]
    left, right = nodes["left_child"], nodes["right_child"]
    weight = nodes["weighted_n_node_samples"][:, None]
    values = np.zeros((len(nodes), n_classes))
    values[left == LEAF] = leaf_values
    lowest, highest = values.copy(), values.copy()
    for level in reversed(_levels(left, right)):
        parents = level[left[level] != LEAF]
        a, b = left[parents], right[parents]
        values[parents] = (weight[a] * values[a] + weight[b] * values[b]) / (weight[a] + weight[b])
        lowest[parents] = np.minimum(lowest[a], lowest[b])
        highest[parents] = np.maximum(highest[a], highest[b])

    merged = (highest - lowest).max(axis=1) <= merge_within
    left[merged] = right[merged] = LEAF
    nodes["feature"][merged] = nodes["threshold"][merged] = UNDEFINED
    levels = _levels(left, right)
    alive = np.sort(np.concatenate(levels))
    for side in (left, right):
        side[~merged] = np.searchsorted(alive, side[~merged])

    # Zeros first: the padding between a node's fields is saved too, and must not vary.
    kept = np.zeros(len(alive), dtype=nodes.dtype)
    for field in nodes.dtype.names:
        kept[field] = nodes[field][alive]
    member.tree_ = kind(n_columns, np.array([n_classes], dtype=np.intp), n_outputs)
    shape = {"max_depth": len(levels) - 1, "node_count": len(alive)}
    member.tree_.__setstate__({**state, **shape, "nodes": kept, "values": values[alive, None]})
    if member.n_classes_ != n_classes:  # A bagged tree that never saw a class may now vote for it.
        member.classes_, member.n_classes_ = np.arange(n_classes), np.intp(n_classes)


def _levels(left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
    """The nodes that the root leads to, depth by depth."""
    levels, level = [], np.zeros(1, dtype=np.intp)
    while len(level):
        levels.append(level)
        parents = level[left[level] != LEAF]
        level = np.concatenate([left[parents], right[parents]])
    return levels
