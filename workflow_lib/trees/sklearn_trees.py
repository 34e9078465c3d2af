"""One scikit-learn decision tree, read and written through the state that it is pickled with.

Version 1.10 added splits on categories. Their meaning is that of `goes_left` in its
sklearn/tree/_utils.pxd.
"""

import math
from copy import copy
from dataclasses import replace

import numpy as np

from workflow_lib.core.compiled import lean_kernel
from workflow_lib.trees.codes import words_of
from workflow_lib.trees.form import Model, Table, Tree
from workflow_lib.trees.nodes import Nodes, nodes_of

LEAF = -1
UNDEFINED = -2

# The values of `split_kind`, which is LEAF at a leaf.
BY_THRESHOLD = 0
BY_SET = 1
BY_HASH = 2

CATEGORY_WORDS = 8
"""The uint32 words in a set of categories, here and in histogram boosting."""


def has_own_encoder(model: Model) -> bool:
    """Whether a forest or a tree turns categories into codes before its trees are walked."""
    return getattr(model, "_categorical_encoder", None) is not None


def encoded_values(encoder: Model, coded: np.ndarray) -> dict[int, list[object]]:
    """For each column that is `coded`, what an ordinal encoder knows of it, without NaN."""
    return {
        int(column): [value for value in values.tolist() if value == value]
        for column, values in zip(np.flatnonzero(coded), encoder.categories_, strict=True)
    }


def category_counts(member: Model) -> np.ndarray | None:
    """The categories of each of the tree's columns, and 0 for numbers. None if there are none."""
    counts = getattr(member, "_categorical_counts", None)
    return None if counts is None else np.where(counts < 0, 0, np.maximum(counts, 1))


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
    is_leaf = tree.children_left == LEAF
    leaves = np.flatnonzero(is_leaf)
    splits = np.flatnonzero(~is_leaf)
    number = np.empty(len(is_leaf), dtype=np.int32)
    number[splits] = np.arange(len(splits))
    number[leaves] = ~np.arange(len(leaves))
    children = np.column_stack([tree.children_left[splits], tree.children_right[splits]])
    values = own_values = node_values(member).take(leaves, axis=0)
    if not np.array_equal(codes, np.arange(n_outputs)):
        values = np.zeros((len(leaves), n_outputs))
        values[:, codes] = own_values
    read = Tree(
        column=columns[tree.feature[splits]].astype(np.uint32),
        # Version 1.6 may leave a threshold of NaN, at which every number goes right.
        threshold=np.fmax(tree.threshold[splits], np.finfo(np.float32).min),
        missing_right=tree.missing_go_to_left[splits] == 0,
        children=number[children],
        values=values,
        rows=tree.n_node_samples[leaves],
    )
    counts = category_counts(member)
    if counts is None:
        return read
    return _with_categories(read, tree.__getstate__()["nodes"][splits], counts)


def _with_categories(tree: Tree, splits: np.ndarray, counts: np.ndarray) -> Tree:
    """The tree with its splits on categories, from their records. An unknown one is missing."""
    coded = splits["split_kind"] != BY_THRESHOLD
    if not coded.any():
        return tree
    codes = np.arange(counts.max() + 1, dtype=np.uint32)
    words = splits["left_cat_bitset"]
    in_set = words[:, codes // 32 % CATEGORY_WORDS] >> codes % 32
    is_hashed = splits["split_kind"][:, None] == BY_HASH
    left = np.where(is_hashed, _mixed(words[:, :1] ^ codes), in_set) & 1
    known = codes < counts[splits["feature"], None]
    return replace(
        tree,
        threshold=np.where(coded, np.nan, tree.threshold),
        categories_right=np.where(known, left == 0, tree.missing_right[:, None]),
    )


def _mixed(words: np.ndarray) -> np.ndarray:
    """Chris Wellons' hash lowbias32, by which extra trees send categories to either side."""
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        words = (words ^ words >> shift) * np.uint32(factor)
    return words ^ words >> 16


def with_tree(template: Model, tree: Tree, columns: np.ndarray, shift: np.ndarray) -> Model:
    """A copy of a fitted member that holds `tree`, with `shift` added to its values.

    It takes only the model's `columns`, which are sorted.
    """
    kind, arguments, state = template.tree_.__reduce__()
    nodes = nodes_of(tree)
    splits = slice(len(tree.column))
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

    shape = [len(columns), np.array([values.shape[1]], dtype=np.intp), 1]
    if "split_kind" in state["nodes"].dtype.names:
        counts = category_counts(template)
        shape.append(np.full(len(columns), -1, np.intp) if counts is None else arguments[3])
        _write_kinds(table, tree, counts)
    member = copy(template)
    member.n_features_in_ = len(columns)
    member.tree_ = kind(*shape)
    size = {"max_depth": int(nodes.depth.max()), "node_count": tree.n_nodes}
    member.tree_.__setstate__({**state, **size, "nodes": table, "values": values[:, None]})
    return member


def _write_kinds(table: np.ndarray, tree: Tree, counts: np.ndarray | None) -> None:
    table["split_kind"][len(tree.column) :] = LEAF
    if counts is None:
        return
    for split in np.flatnonzero(np.isnan(tree.threshold)):
        right = tree.categories_right[split, : counts[tree.column[split]]]
        table["split_kind"][split] = BY_SET
        table["threshold"][split] = UNDEFINED
        table["left_cat_bitset"][split] = words_of(np.flatnonzero(~right), CATEGORY_WORDS)


def _impurity(nodes: Nodes) -> np.ndarray:
    impurity = np.zeros(len(nodes.rows))
    _fill_impurity(nodes.children, nodes.rows, nodes.gain, impurity)
    return impurity


@lean_kernel
def _fill_impurity(
    children: np.ndarray, rows: np.ndarray, gain: np.ndarray, impurity: np.ndarray
) -> None:
    """The variance of the leaves below each split, which `feature_importances_` is made from.

    It is kept to 16 bits so that files compress, and rounded up so that no split seems to lose.
    """
    for split in range(len(gain) - 1, -1, -1):
        left = children[split, 0]
        right = children[split, 1]
        total = impurity[left] * rows[left] + impurity[right] * rows[right] + gain[split]
        fraction, exponent = math.frexp(total / rows[split])
        impurity[split] = math.ldexp(float(int(fraction * 65536) + (total > 0)), exponent - 16)
