"""The rows, labels and weights that a user gives, checked against the model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.pools.adapters import one_output
from workflow_lib.pools.members import take_rows
from workflow_lib.trees.form import Table


@dataclass(frozen=True)
class GivenRows:
    """Rows as the model takes them.

    Attributes
    ----------
    y : (rows,) or None
        The labels as the user gave them.
    truth : (rows,) or None
        The same as positions in the model's classes, or for regression as numbers.
    weights : (rows,) or None
    """

    X: Table
    y: np.ndarray | None = None
    truth: np.ndarray | None = None
    weights: np.ndarray | None = None

    @classmethod
    def checked(
        cls, classes: np.ndarray | None, X: Table, y: Table | None, weights: Table | None = None
    ) -> "GivenRows":
        n_rows = count_rows(X)
        truth = truth_of(classes, y, n_rows)
        return cls(X, None if y is None else one_output(y), truth, weights_of(weights, n_rows))

    def __len__(self) -> int:
        return count_rows(self.X)

    def take(self, positions: np.ndarray) -> "GivenRows":
        y, truth, weights = (
            None if column is None else column[positions]
            for column in (self.y, self.truth, self.weights)
        )
        return GivenRows(take_rows(self.X, positions), y, truth, weights)

    def unlabelled(self) -> "GivenRows":
        return GivenRows(self.X, weights=self.weights)


def count_rows(X: Table) -> int:
    if type(X).__module__.startswith(("lightgbm", "xgboost", "catboost")):
        raise UserError(f"X is a {type(X).__name__}. Give the array or frame that it was made of.")
    shape = X.shape if hasattr(X, "shape") else (len(X),) if hasattr(X, "__len__") else ()
    if not shape or isinstance(X, str):
        raise UserError(f"X is a {type(X).__name__}. Give the rows as an array or a frame.")
    return shape[0]


def truth_of(
    classes: np.ndarray | None, y: Table | None, n_rows: int, name: str = "y"
) -> np.ndarray | None:
    """`y` as positions in `classes`, or without classes as numbers."""
    if y is None:
        return None
    labels = one_output(y)
    if len(labels) != n_rows:
        raise UserError(f"X has {n_rows} rows, but {name} has {len(labels)} labels.")
    if pd.isna(labels).any():
        raise UserError(
            f"{name} has missing labels (NaN or None). Leave those rows out, or pass {name}=None."
        )
    if classes is None:
        numbers = np.asarray(pd.to_numeric(labels, errors="coerce"), dtype=float)
        if not np.isfinite(numbers).all():
            wrong = quoted(pd.unique(labels[~np.isfinite(numbers)]))
            raise UserError(
                f"the model is a regressor, but {name} has {wrong}: not finite numbers."
            )
        return numbers
    codes = positions_in(classes, labels)
    if (codes < 0).any():
        raise UserError(
            f"{name} has the labels {quoted(pd.unique(labels[codes < 0]))} in {(codes < 0).sum()} "
            f"of its rows, but the model knows only {quoted(classes, 20)}."
        )
    return codes


def positions_in(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each label's position in `classes`, or -1. As in Python, 1, 1.0 and True are one label."""
    position = {label: code for code, label in enumerate(classes.tolist())}
    return np.array([position.get(label, -1) for label in labels.tolist()], dtype=np.intp)


def weights_of(sample_weight: Table | None, n_rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError):
        raise UserError("sample_weight must hold a number for each row.") from None
    if weights.shape not in ((n_rows,), (n_rows, 1)):
        raise UserError(f"X has {n_rows} rows, but sample_weight has the shape {weights.shape}.")
    wrong = ~(np.isfinite(weights) & (weights >= 0))
    if wrong.any():
        raise UserError(
            f"sample_weight has {quoted(np.unique(weights[wrong]))} in {wrong.sum()} of its rows. "
            "Give finite numbers from 0."
        )
    if np.count_nonzero(weights) < min(2, n_rows):
        raise UserError("sample_weight leaves fewer than two rows with any weight.")
    return weights.ravel()
