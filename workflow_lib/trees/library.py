"""What ensprune needs from each library. The defaults suit a scikit-learn estimator."""

from abc import ABC, abstractmethod

import numpy as np
from sklearn.exceptions import NotFittedError

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.rows import as_numbers, check_column_names, check_width


class Library(ABC):
    """One fitted model, outside any pipeline. Making this refuses a model that cannot be read."""

    boosted = True

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    @abstractmethod
    def n_rounds(self) -> int:
        """The trees of a forest, or the rounds that a boosted model predicts with."""

    @abstractmethod
    def read(self) -> TreeSum: ...

    @abstractmethod
    def write(self, form: TreeSum) -> Model:
        """A new model like this one, with the trees and the base of `form`."""

    @abstractmethod
    def first_rounds(self, count: int) -> Model:
        """A new model of the first trees or rounds, untouched."""

    @property
    def classes(self) -> np.ndarray | None:
        return getattr(self.model, "classes_", None)

    def rows(self, X: Table) -> Table:
        """`X` as the numbers that `read`'s trees split: an array, or a CSR matrix."""
        check_column_names(getattr(self.model, "feature_names_in_", None), X)
        rows = as_numbers(X)
        check_width(rows.shape, self.model.n_features_in_)
        return rows

    def answers(self, X: Table) -> np.ndarray:
        """The library's own probabilities, (rows, classes), or predictions, (rows,)."""
        return self.model.predict(X) if self.classes is None else self.model.predict_proba(X)


SEVERAL_OUTPUTS = "has several outputs (multi-output or multi-label), and only one is supported."


def check_fitted(model: Model, attribute: str) -> None:
    if not hasattr(model, attribute):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call fit first.")


def refuse_several_outputs(model: Model, n_outputs: int) -> None:
    if n_outputs > 1:
        raise UserError(f"{type(model).__name__} {SEVERAL_OUTPUTS}")
