"""The form in which ensprune holds every tree and every model, whichever library made it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from scipy.special import expit, softmax

from workflow_lib.core.errors import UserError

Model = Any
"""A fitted model of some library, perhaps in a pipeline. The libraries share no base class."""

Table = Any
"""Rows as an array, a frame or a sparse matrix."""

Link = Literal["identity", "logistic", "softmax", "exp"]

NOT_A_TREE = "a tree is damaged: its nodes do not form a tree."


@dataclass(frozen=True)
class Tree:
    """A tree as arrays, in the model's own columns and outputs.

    Splits and leaves are numbered apart. Split 0 is the root, and a split comes before its
    children. A tree without splits is its one leaf.

    Attributes
    ----------
    column : (splits,) uint32
    threshold : (splits,) float64
        A row goes right if its value exceeds this. It is NaN where the split is on categories.
    missing_right : (splits,) bool
    children : (splits, 2) int32
        The left and the right child: a split's number, or `~number` for a leaf.
    values : (leaves, outputs) float64
    rows : (leaves,) int
        How many distinct rows each leaf was fitted on.
    output : int
        The model's output that the first column of `values` adds to. A boosted tree has one.
    categories_right : (splits, codes) bool
        Which category codes go right. The last column stands for every other code. It is empty in
        a tree without a split on categories.
    """

    column: np.ndarray
    threshold: np.ndarray
    missing_right: np.ndarray
    children: np.ndarray
    values: np.ndarray
    rows: np.ndarray
    output: int = 0
    categories_right: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), dtype=bool))

    @property
    def n_nodes(self) -> int:
        return len(self.column) + len(self.values)

    @property
    def child_nodes(self) -> np.ndarray:
        """`children` in one numbering of the nodes, in which the leaves follow the splits."""
        return np.where(self.children < 0, len(self.column) + ~self.children, self.children)


@dataclass(frozen=True)
class TreeSum:
    """A model: `link(base + the sum of the trees' leaves)`, or their mean if it is `averaged`.

    A forest of classifiers is averaged, with a probability per class in each leaf and the identity
    as its link. A boosted model has a tree per output in each round; two classes make one output.

    Attributes
    ----------
    base : (outputs,) float64
    classes : (classes,) or None
        The labels, or None for regression.
    monotonic : (columns,) int8
        1 where the prediction, or the second class's probability, may only rise with the column,
        and -1 where it may only fall.
    n_categories : (columns,) int
        How many codes a column of categories has, and 0 for a column of numbers.
    dtype : float32 or float64
        The width in which the library compares a cell with a threshold.
    interactions : sets of columns, or None
        The columns on each path from a root to a leaf lie within one of these sets. A column that
        is in none is never tested. None allows any path.
    own_codes : mapping from column to (codes,) int
        The library's own number for each category code, ascending. It lists only the columns whose
        numbers are not 0, 1 and so on, so that memory follows the count of codes.
    """

    trees: list[Tree]
    base: np.ndarray
    link: Link
    averaged: bool
    classes: np.ndarray | None
    monotonic: np.ndarray
    n_categories: np.ndarray
    dtype: type[np.floating]
    interactions: tuple[frozenset[int], ...] | None = None
    own_codes: Mapping[int, np.ndarray] = field(default_factory=dict)

    @property
    def n_columns(self) -> int:
        return len(self.monotonic)

    @property
    def n_nodes(self) -> int:
        return sum(tree.n_nodes for tree in self.trees)

    @property
    def n_rounds(self) -> int:
        """The trees of a forest, or the rounds of a boosted model."""
        return sum(tree.output == 0 for tree in self.trees)

    def trees_less(self, base: np.ndarray | float, scale: float = 1) -> list[Tree]:
        """Boosted trees for a library that starts from its own `base` and multiplies by `scale`."""
        shifts = dict(enumerate(self.base - base))  # Each output's first tree takes the rest.
        return [
            replace(tree, values=(tree.values + shifts.pop(tree.output, 0)) / scale)
            for tree in self.trees
        ]

    def answers(self, scores: np.ndarray) -> np.ndarray:
        """From scores, (rows, outputs), to probabilities, (rows, classes), or numbers, (rows,)."""
        if self.link == "softmax":
            return softmax(scores, axis=1)
        linked = {"identity": np.asarray, "logistic": expit, "exp": np.exp}[self.link](scores)
        if self.classes is None:
            return linked[:, 0]
        return np.hstack([1 - linked, linked]) if self.link == "logistic" else linked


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
    n_splits, children = len(tree.column), tree.child_nodes
    depth, levels = np.zeros(tree.n_nodes, dtype=np.intp), []
    level = np.arange(min(n_splits, 1))
    while len(level):
        levels.append(level)
        below = children[level].ravel()
        depth[below] = len(levels)
        level = below[below < n_splits]
    rows = np.concatenate([np.zeros(n_splits), np.maximum(tree.rows, 1)]).astype(np.int64)
    sums = np.vstack([np.zeros((n_splits, tree.values.shape[1])), tree.values]) * rows[:, None]
    for level in reversed(levels):
        rows[level], sums[level] = rows[children[level]].sum(1), sums[children[level]].sum(1)
    values = np.vstack([sums[:n_splits] / rows[:n_splits, None], tree.values])
    left, right = children.T
    distance = ((values[left] - values[right]) ** 2).sum(axis=1)
    return Nodes(
        children, depth, rows, values, distance * rows[left] * rows[right] / rows[:n_splits]
    )


def linked_tree(children: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Renumber nodes whose `children`, (nodes, 2), are negative at a leaf. Node 0 is the root.

    Returns the nodes that are splits, those that are leaves, and the `children` of a `Tree`. Nodes
    that the root does not lead to are left out.
    """
    levels = [np.zeros(1, dtype=np.intp)]
    while len(level := levels[-1][children[levels[-1], 0] >= 0]):
        levels.append(children[level].ravel())
        if sum(map(len, levels)) > len(children) or levels[-1].min() < 1:
            raise UserError(NOT_A_TREE)
    order = np.concatenate(levels)
    splits, leaves = order[children[order, 0] >= 0], order[children[order, 0] < 0]
    number = np.zeros(len(children), dtype=np.int32)
    number[splits], number[leaves] = np.arange(len(splits)), ~np.arange(len(leaves))
    return splits, leaves, number[children[splits]]


def with_rows_in_every_leaf(tree: Tree) -> Tree:
    """The tree with one row in each empty leaf, since SHAP values divide by these counts.

    They are taken from the fullest leaves, so that the root keeps its count if it can.
    """
    given = np.asarray(tree.rows).astype(np.int64)
    if given.min() >= 1:
        return tree
    rows = np.maximum(given, 1)
    fullest = np.argsort(-rows, kind="stable")
    spare = rows[fullest] - 1
    owed = (rows - given).sum() - (np.cumsum(spare) - spare)
    rows[fullest] -= owed.clip(0, spare)
    return replace(tree, rows=rows)


def rounded_down(threshold: np.ndarray) -> np.ndarray:
    """The largest float32 at or below each threshold, which splits float32 values as it does."""
    with np.errstate(over="ignore"):
        nearest = threshold.astype(np.float32)
    return np.where(nearest > threshold, np.nextafter(nearest, np.float32("-inf")), nearest)
