"""What ensprune needs from each library. The defaults suit a scikit-learn estimator."""

from abc import ABC, abstractmethod
from copy import copy
from typing import NoReturn

import numpy as np
from sklearn.exceptions import NotFittedError

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Link, Model, Table, TreeSum
from workflow_lib.trees.rows import as_numbers, check_column_names, check_width


class Library(ABC):
    """One fitted model, outside any pipeline. Making this refuses a model that cannot be read."""

    boosted = True
    missing = np.nan
    """A number that the model takes for a missing value, as it does NaN."""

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

    @property
    def column_names(self) -> list[str] | None:
        names = getattr(self.model, "feature_names_in_", None)
        return None if names is None else list(names)

    @property
    def n_columns(self) -> int:
        return self.model.n_features_in_

    @property
    def categories(self) -> dict[int, list[object]]:
        """By position, the columns that must come as pandas categories, and the known values."""
        return {}

    def rows(self, X: Table) -> Table:
        """`X` as the numbers that `read`'s trees split: an array, or a CSR matrix."""
        check_column_names(self.column_names, X)
        rows = as_numbers(X)
        check_width(rows.shape, self.n_columns)
        return rows

    def answers(self, X: Table) -> np.ndarray:
        """The library's own probabilities, (rows, classes), or predictions, (rows,)."""
        return self.model.predict(X) if self.classes is None else self.model.predict_proba(X)

    def answers_on_rows(self, rows: np.ndarray) -> np.ndarray:
        """The same for an array such as `rows` gives. It raises ValueError if gaps are refused."""
        unnamed = copy(self)
        unnamed.model = copy(self.model)
        unnamed.model.__dict__.pop("feature_names_in_", None)
        return unnamed.answers(rows)

    def own_file(self, kind: str) -> bytes:
        """The model in a format of its library's own."""
        raise UserError(
            f"a {type(self.model).__name__} cannot be written as {kind}. End the name in .skops, "
            ".joblib or .onnx."
        )

    def refuse(self, what: str) -> NoReturn:
        raise UserError(f"this {type(self.model).__name__} {what}, which cannot be shrunk.")

    def link_of(self, objective: str, links: dict[str, Link]) -> Link:
        """The link of a known objective that suits the model's task. Others are refused."""
        if objective not in links:
            kinds = {"rank": "ranking ", "survival": "survival "}
            kind = "".join(word for part, word in kinds.items() if part in objective)
            self.refuse(
                "has a custom objective"
                if objective == "custom"
                else f"has the {kind}objective {objective!r}"
            )
        return links[objective]


SEVERAL_OUTPUTS = "has several outputs (multi-output or multi-label), and only one is supported."


def check_fitted(model: Model, attribute: str) -> None:
    if not hasattr(model, attribute):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call fit first.")


def refuse_several_outputs(model: Model, n_outputs: int) -> None:
    if n_outputs > 1:
        raise UserError(f"{type(model).__name__} {SEVERAL_OUTPUTS}")
