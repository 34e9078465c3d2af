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
    """Training rows' class `codes`, with their `leaves` and `unseen` marks, both (trees, rows)."""

    trees: Sequence[Tree]
    leaves: np.ndarray
    unseen: np.ndarray
    codes: np.ndarray

    def probabilities(self) -> np.ndarray:
        """The mean over the trees that did not see each row; zeros if all did."""
        total = np.zeros((len(self.codes), self.trees[0].values.shape[1]))
        for tree, found, unseen in zip(self.trees, self.leaves, self.unseen, strict=True):
            rows = np.flatnonzero(unseen)
            total[rows] += tree.values[found[rows]]
        return total / np.maximum(self.unseen.sum(axis=0), 1)[:, None]

    def error_curve(self, rng: np.random.Generator) -> np.ndarray:
        """The error of 1, 2, ... untouched trees, averaged over random orders of the trees.

        A row is judged by the first k trees that did not see it, or by all of those if there are
        fewer. So the curve ends at the forest's out-of-bag error. Ties go to the first class.
        """
        n_trees, n_rows = self.leaves.shape
        repeats = int(np.clip(50_000 // n_rows, 1, 20))
        changes = np.zeros(n_trees)  # In the count of wrong rows, as the k-th tree joins.
        for _ in range(repeats):
            total = np.zeros((n_rows, self.trees[0].values.shape[1]))
            asked, wrong = np.zeros(n_rows, dtype=np.intp), np.zeros(n_rows)
            for position in rng.permutation(n_trees):
                rows = np.flatnonzero(self.unseen[position])
                total[rows] += self.trees[position].values[self.leaves[position, rows]]
                now = total[rows].argmax(axis=1) != self.codes[rows]
                changes += np.bincount(asked[rows], now - wrong[rows], minlength=n_trees)
                wrong[rows] = now
                asked[rows] += 1
        return np.cumsum(changes) / (repeats * self.unseen.any(axis=0).sum())


def out_of_bag(
    forest: Any,
    trees: Sequence[Tree],
    X: Any,
    codes: np.ndarray,
    rows: np.ndarray,
    threads: int = 1,
) -> OutOfBag | None:
    """The evidence on `X[rows]`. None if `X` is not the training set, or is seldom out of bag."""
    if not is_training_set(forest, trees, X):
        return None
    bags: Iterator[Any] = (drawn_rows(forest, position) for position in range(len(trees)))
    unseen = np.array([np.bincount(bag, minlength=len(codes))[rows] == 0 for bag in bags])
    if unseen.any(axis=0).mean() < 0.5:
        return None
    return OutOfBag(trees, route(trees, X[rows], threads), unseen, codes[rows])
