"""Fitted classifiers behind one face: original columns in, the pool's class codes out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier


class Rows:
    """Input rows, converted at most once for all the members that will see them."""

    def __init__(self, X: Any) -> None:
        self.given = X

    def __len__(self) -> int:
        return int(self.given.shape[0]) if hasattr(self.given, "shape") else len(self.given)

    @cached_property
    def array(self) -> Any:
        return self.given.tocsr() if sparse.issparse(self.given) else np.asarray(self.given)

    @cached_property
    def float32(self) -> Any:
        """As scikit-learn's trees compare them."""
        if sparse.issparse(self.given):
            return self.array.astype(np.float32)
        if hasattr(self.given, "iloc"):
            return np.ascontiguousarray(self.given.to_numpy(np.float32, na_value=np.nan))
        return np.ascontiguousarray(self.given, dtype=np.float32)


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
        # A subclass may predict in a way of its own.
        return type(self.estimator) in (DecisionTreeClassifier, ExtraTreeClassifier)

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def leaves(self, rows: Rows) -> np.ndarray:
        """For a tree: the node that each row ends in."""
        X = rows.float32 if self.columns is None else rows.float32[:, self.columns]
        if X.shape[1] != self.estimator.n_features_in_:  # The walk itself checks no bounds.
            raise ValueError(f"X has {X.shape[1]} columns, not {self.estimator.n_features_in_}")
        return self.estimator.apply(X, check_input=False)

    def node_answers(self) -> np.ndarray:
        """For a tree: the class code that each node would predict."""
        return self.codes[self.estimator.tree_.value[:, 0].argmax(axis=1)]

    def predict(self, rows: Rows) -> np.ndarray:
        """The class code for each row."""
        if self.is_tree:
            return self.node_answers()[self.leaves(rows)]
        labels = np.ravel(self.estimator.predict(self._view(rows)))
        classes = np.asarray(self.estimator.classes_)
        order = np.argsort(classes)
        return self.codes[order[np.searchsorted(classes, labels, sorter=order)]]

    def predict_proba(self, rows: Rows, n_classes: int) -> np.ndarray:
        """(rows, n_classes), with 0 for a class that this member never saw."""
        if self.is_tree:
            return self._spread(self.estimator.tree_.value[self.leaves(rows), 0], n_classes)
        return self._spread(self.estimator.predict_proba(self._view(rows)), n_classes)

    def _spread(self, shares: np.ndarray, n_classes: int) -> np.ndarray:
        spread = np.zeros((len(shares), n_classes))
        spread[:, self.codes] = shares
        return spread

    def _view(self, rows: Rows) -> Any:
        if self.columns is not None:
            return rows.array[:, self.columns]
        return rows.given if hasattr(self.estimator, "feature_names_in_") else rows.array


@dataclass(frozen=True)
class Pool:
    """Members that share their input columns and their class codes.

    Attributes
    ----------
    classes : (classes,)
        The label behind each code.
    feature_names : (features,) or None
        The column names that the members were fitted on.
    """

    members: tuple[Member, ...]
    classes: np.ndarray
    n_features: int | None
    feature_names: np.ndarray | None = None

    @property
    def is_forest(self) -> bool:
        return all(member.is_tree for member in self.members)

    @property
    def has_probabilities(self) -> bool:
        return all(member.has_probabilities for member in self.members)
