"""The form in which ensprune holds every tree and every model, whichever library made it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from scipy.special import expit, softmax

from workflow_lib.core.errors import UserError
from workflow_lib.core.floats import usual_float_errors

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

    @usual_float_errors
    def answers(self, scores: np.ndarray) -> np.ndarray:
        """From scores, (rows, outputs), to probabilities, (rows, classes), or numbers, (rows,)."""
        if self.link == "softmax":
            return softmax(scores, axis=1)
        linked = {"identity": np.asarray, "logistic": expit, "exp": np.exp}[self.link](scores)
        if self.classes is None:
            return linked[:, 0]
        return np.hstack([1 - linked, linked]) if self.link == "logistic" else linked


def linked_tree(children: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Renumber nodes whose `children`, (nodes, 2), are negative at a leaf. Node 0 is the root.

    Returns the nodes that are splits, those that are leaves, and the `children` of a `Tree`. Nodes
    that the root does not lead to are left out.
    """
    links = children.tolist()
    reached = [0]
    for node in reached:  # It grows while it is read, level by level.
        left, right = links[node]
        if left >= 0:
            reached += left, right
            if len(reached) > len(links) or not (0 < left < len(links) and 0 < right < len(links)):
                raise UserError(NOT_A_TREE)
    order = np.array(reached)
    is_split = children[order, 0] >= 0
    splits = order[is_split]
    leaves = order[~is_split]
    number = np.zeros(len(children), dtype=np.int32)
    number[splits] = np.arange(len(splits))
    number[leaves] = ~np.arange(len(leaves))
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
