"""Fitted classifiers behind one face: original columns in, the pool's class codes out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Tree
from workflow_lib.trees.rows import take_rows
from workflow_lib.trees.sklearn_trees import (
    category_counts,
    has_own_encoder,
    node_values,
    reached_nodes,
    read_tree,
)


class Rows:
    """Input rows, converted at most once for all the members that will see them."""

    def __init__(self, X: Any) -> None:
        self.given: Any = X if hasattr(X, "shape") or isinstance(X, list | tuple) else np.asarray(X)

    def __len__(self) -> int:
        return int(self.given.shape[0]) if hasattr(self.given, "shape") else len(self.given)

    def take(self, positions: np.ndarray) -> "Rows":
        return Rows(take_rows(self.given, positions))

    @cached_property
    def array(self) -> Any:
        return self.given.tocsr() if sparse.issparse(self.given) else np.asarray(self.given)

    @cached_property
    def float32(self) -> Any:
        """As scikit-learn's trees compare them."""
        if sparse.issparse(self.given):
            matrix = self.array.astype(np.float32)
            if max(matrix.nnz, *matrix.shape) < 2**31:  # The trees take no wider indices.
                matrix.indices = matrix.indices.astype(np.int32, copy=False)
                matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
            return matrix
        if hasattr(self.given, "iloc"):
            return np.ascontiguousarray(self.given.to_numpy(np.float32, na_value=np.nan))
        return np.ascontiguousarray(self.given, dtype=np.float32)


Labelled = tuple[Rows, np.ndarray]
"""Rows and their class codes."""


@dataclass(frozen=True)
class Member:
    """One fitted classifier.

    Attributes
    ----------
    codes : (its classes,) int
        The pool's class code for each entry of `estimator.classes_`.
    columns : (its features,) int or None
        The original columns that it was fitted on, in its order. None means all.
    """

    estimator: Any
    codes: np.ndarray
    columns: np.ndarray | None = None

    @property
    def is_tree(self) -> bool:
        """Whether it can be walked directly. A subclass may predict in a way of its own."""
        is_plain = type(self.estimator) in (DecisionTreeClassifier, ExtraTreeClassifier)
        return is_plain and not has_own_encoder(self.estimator)

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def leaves(self, rows: Rows) -> np.ndarray:
        """For a tree: the node that each row ends in."""
        X = rows.float32 if self.columns is None else rows.float32[:, self.columns]
        return reached_nodes(self.estimator, X)

    def answers_at(self, leaves: np.ndarray) -> np.ndarray:
        """For a tree: the class code that each of these nodes predicts."""
        values = node_values(self.estimator)
        if len(leaves) < len(values):
            return self.codes.take(values.take(leaves, axis=0).argmax(axis=1))
        return self.codes[values.argmax(axis=1)].take(leaves)

    def tree(self, n_classes: int) -> Tree:
        """For a tree: its form, in the pool's columns and class codes."""
        every = np.arange(self.estimator.n_features_in_)
        columns = every if self.columns is None else self.columns
        return read_tree(self.estimator, columns, self.codes, n_classes)

    def predict(self, rows: Rows) -> np.ndarray:
        """The class code for each row."""
        if self.is_tree:
            return self.answers_at(self.leaves(rows))
        labels = np.ravel(self.estimator.predict(self.view(rows)))
        classes = np.asarray(self.estimator.classes_)
        order = np.argsort(classes)
        own = order.take(np.searchsorted(classes, labels, sorter=order), mode="clip")
        if len(labels) != len(rows) or np.any(classes[own] != labels):
            name = type(self.estimator).__name__
            raise UserError(f"{name}.predict must give one of its classes_ for each row.")
        return self.codes[own]

    def predict_proba(self, rows: Rows, n_classes: int) -> np.ndarray:
        """(rows, n_classes), with 0 for a class that this member never saw.

        Where a member's probabilities are not finite, the class that it predicts gets 1.
        """
        if self.is_tree:
            shares = node_values(self.estimator).take(self.leaves(rows), axis=0)
            return self._spread(shares, n_classes)
        spread = self._spread(self.estimator.predict_proba(self.view(rows)), n_classes)
        broken = np.flatnonzero(~np.isfinite(spread).all(axis=1))
        if len(broken):
            spread[broken] = 0
            spread[broken, self.predict(rows.take(broken))] = 1
        return spread

    def _spread(self, shares: np.ndarray, n_classes: int) -> np.ndarray:
        spread = np.zeros((len(shares), n_classes))
        spread[:, self.codes] = shares
        return spread

    def view(self, rows: Rows) -> Any:
        """The rows as the estimator itself takes them."""
        if self.columns is not None:
            return rows.array[:, self.columns]
        model = self.estimator
        unnamed = hasattr(model, "n_features_in_") and not hasattr(model, "feature_names_in_")
        return rows.array if unnamed else rows.given


@dataclass(frozen=True)
class Pool:
    """Members that share their input columns and their class codes.

    Attributes
    ----------
    classes : (classes,)
        The label behind each code.
    feature_names : (features,) or None
        The column names that the members were fitted on.
    steps : tuple
        The fitted transformers of a pipeline, which lie between the user's rows and the members.
    """

    members: tuple[Member, ...]
    classes: np.ndarray
    n_features: int | None
    feature_names: np.ndarray | None = None
    steps: tuple[Any, ...] = ()

    @property
    def is_forest(self) -> bool:
        return all(member.is_tree for member in self.members)

    @property
    def has_categories(self) -> bool:
        """Whether its trees split on category codes, which the last of the `steps` then gives."""
        return any(category_counts(member.estimator) is not None for member in self.members)

    @property
    def has_probabilities(self) -> bool:
        return all(member.has_probabilities for member in self.members)
