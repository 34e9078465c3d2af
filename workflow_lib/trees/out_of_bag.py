"""What the trees say about training rows that they were not fitted on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from workflow_lib.trees.form import Tree
from workflow_lib.trees.routing import route
from workflow_lib.trees.sklearn_forests import drawn_rows

CHECKED_TREES = 3


def is_training_set(forest: Any, trees: Sequence[Tree], X: Any) -> bool:
    """Whether these are the forest's training rows in their order, as its leaves counted them."""
    for position, tree in enumerate(trees[:CHECKED_TREES]):
        bag = drawn_rows(forest, position)
        if bag is None or bag.max() >= X.shape[0]:
            return False
        found = route([tree], X[np.unique(bag)])[0]
        if not np.array_equal(np.bincount(found, minlength=len(tree.rows)), tree.rows):
            return False
    return True


@dataclass(frozen=True)
class OutOfBag:
    """Training rows' `leaves` and `unseen` marks, both (trees, rows)."""

    trees: Sequence[Tree]
    leaves: np.ndarray
    unseen: np.ndarray

    @property
    def judged(self) -> np.ndarray:
        """Which rows some tree did not see."""
        return np.asarray(self.unseen.any(axis=0))

    def means(self, order: np.ndarray | None = None, most: float = np.inf) -> np.ndarray:
        """For each row, the mean of the first `most` trees in `order` that did not see it.

        It is of shape (rows, outputs), and zero where all trees saw the row.
        """
        total = np.zeros((self.leaves.shape[1], self.trees[0].values.shape[1]))
        asked = np.zeros(len(total), dtype=int)
        for tree in range(len(self.trees)) if order is None else order:
            rows = np.flatnonzero(self.unseen[tree] & (asked < most))
            total[rows] += self.trees[tree].values[self.leaves[tree, rows]]
            asked[rows] += 1
        return total / np.maximum(asked, 1)[:, None]


def out_of_bag(forest: Any, trees: Sequence[Tree], X: Any, rows: np.ndarray) -> OutOfBag | None:
    """The evidence on `X[rows]`. None if `X` is not the training set, or is seldom out of bag."""
    if not is_training_set(forest, trees, X):
        return None
    bags: Iterator[Any] = (drawn_rows(forest, position) for position in range(len(trees)))
    unseen = np.array([np.bincount(bag, minlength=X.shape[0])[rows] == 0 for bag in bags])
    if unseen.any(axis=0).mean() < 0.5:
        return None
    return OutOfBag(trees, route(trees, X[rows]), unseen)
