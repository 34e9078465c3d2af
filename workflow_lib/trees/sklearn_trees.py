"""Reading and rewriting scikit-learn's trees: the only module that relies on their internals.

It uses the state that a `Tree` is pickled with, a bagger's `_seeds`, and `_sample_weight`. Its
tests run on the oldest and the newest supported scikit-learn.
"""

from collections.abc import Sequence
from copy import copy, deepcopy
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Tree

LEAF = -1
UNDEFINED = -2


def member_columns(forest: Any) -> list[np.ndarray]:
    """For each tree, the forest's column behind each of its own."""
    every = [np.arange(forest.n_features_in_)] * len(forest.estimators_)
    return list(getattr(forest, "estimators_features_", every))


def flatten(forest: Any) -> list[Tree]:
    """Every tree of a fitted forest or bagger."""
    flat = []
    for member, columns in zip(forest.estimators_, member_columns(forest), strict=True):
        tree = member.tree_
        leaves, splits = tree.children_left == LEAF, tree.children_left != LEAF
        number = np.where(leaves, ~(np.cumsum(leaves) - 1), np.cumsum(splits) - 1)
        children = np.column_stack([tree.children_left[splits], tree.children_right[splits]])
        values = np.zeros((leaves.sum(), len(forest.classes_)))
        values[:, member.classes_.astype(np.intp)] = tree.value[leaves, 0]
        flat.append(
            Tree(
                columns[tree.feature[splits]].astype(np.uint32),
                tree.threshold[splits],
                tree.missing_go_to_left[splits] == 0,
                number[children].astype(np.int32),
                values,
                tree.n_node_samples[leaves],
            )
        )
    return flat


def class_shares(forest: Any) -> np.ndarray:
    """Each class's share of the weight that the trees were fitted on."""
    shares = np.zeros(len(forest.classes_))
    for member in forest.estimators_:
        shares[member.classes_.astype(np.intp)] += member.tree_.value[0, 0]
    return shares / len(forest.estimators_)


def check_tree(tree: Any, n_columns: int) -> None:
    """Refuse a `Tree` whose indices point outside it: scikit-learn follows them unchecked."""
    if not 0 < tree.node_count == tree.capacity:
        raise UserError("a tree is damaged: it miscounts its nodes.")
    splits = np.flatnonzero(tree.children_left != LEAF)
    children = np.stack([tree.children_left[splits], tree.children_right[splits]])
    columns = tree.feature[splits]
    if (children <= splits).any() or not np.array_equal(
        np.sort(children, axis=None), np.arange(1, tree.node_count)
    ):
        raise UserError("a tree is damaged: its nodes do not form a tree.")
    if ((columns < 0) | (columns >= n_columns)).any():
        raise UserError("a tree is damaged: it tests a column that the model does not have.")


def _view(forest: Any, kept: Sequence[int]) -> Any:
    """A forest of these trees, which shares them with the original."""
    view = copy(forest)
    for name in ("estimators_", "estimators_features_"):
        if hasattr(forest, name):
            setattr(view, name, [getattr(forest, name)[position] for position in kept])
    if len(getattr(forest, "_seeds", ())) == len(forest.estimators_):
        view._seeds = forest._seeds[list(kept)]
    elif hasattr(forest, "_seeds"):  # A warm start keeps only the seeds of its last trees.
        view._seeds = forest._seeds[:0]
    return view


def drawn_rows(forest: Any, position: int) -> np.ndarray | None:
    """One tree's entry in `estimators_samples_`, without drawing every tree's; None if lost."""
    return next(iter(getattr(_view(forest, [position]), "estimators_samples_", ())), None)


def subforest(forest: Any, kept: Sequence[int]) -> Any:
    """A copy of the forest with only these trees, and no stale count or out-of-bag figure."""
    small = _view(forest, kept)
    for name in ("oob_score_", "oob_decision_function_"):
        vars(small).pop(name, None)
    if getattr(small, "_sample_weight", None) is not None:
        del small._sample_weight  # A number per training row can outweigh all the trees.
    small.n_estimators, small.oob_score, small.warm_start = len(kept), False, False
    return deepcopy(small)


def set_leaves(member: Any, leaf_values: np.ndarray, merge_within: float) -> None:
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
