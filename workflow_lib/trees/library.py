"""What ensprune needs from each library. The defaults suit a scikit-learn estimator."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy
from typing import Any, ClassVar, NoReturn

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from workflow_lib.core.errors import UserError
from workflow_lib.trees.columns import Columns
from workflow_lib.trees.form import Link, Model, Table, TreeSum
from workflow_lib.trees.rows import as_numbers, check_column_names, check_width

SEVERAL_OUTPUTS = "has several outputs (multi-output or multi-label), and only one is supported."

Categories = dict[int, list[object]]
"""The known values of each column of categories, by its position."""


class Unreadable(UserError):
    """The model is no sum of trees that we can read exactly. It can still teach by its answers."""


class Library(ABC):
    """One fitted model, outside any pipeline.

    Making this refuses only what nothing can be done with: ranking, survival and several outputs.
    A model whose trees cannot be read still gives its classes, its columns and its answers.

    Parameters
    ----------
    labels : (classes,) or None
        What a wrapper calls the model's classes 0, 1 and so on.
    """

    boosted: ClassVar[bool] = True
    takes_gaps: ClassVar[bool] = True
    takes_sparse: ClassVar[bool] = True
    takes_sparse_integers: ClassVar[bool] = True
    takes_labels: ClassVar[bool] = True
    """Whether its classes may be other than 0, 1 and so on."""

    precision: ClassVar[float] = 1e-9
    """How far, relative to their size, its answers may be from the exact sum of a few rounds."""

    adds_in: ClassVar[type[np.floating]] = np.float64
    """The width in which the library adds up its leaves."""

    second_wins_ties: ClassVar[bool] = False
    """Whether a score of exactly 0 predicts the second of two classes."""

    near_zero: ClassVar[float] = 0.0
    """The library reads a cell within this of zero as zero."""

    def __init__(self, model: Model, labels: np.ndarray | None = None) -> None:
        self.model = model
        self._labels = labels

    # What the model is.

    @property
    @abstractmethod
    def n_rounds(self) -> int:
        """The trees of a forest, or the rounds that a boosted model predicts with."""

    @property
    def classes(self) -> np.ndarray | None:
        return getattr(self.model, "classes_", None) if self._labels is None else self._labels

    @property
    def column_names(self) -> list[str] | None:
        names = getattr(self.model, "feature_names_in_", None)
        return None if names is None else list(names)

    @property
    def n_columns(self) -> int:
        return self.model.n_features_in_

    @property
    def missing(self) -> float:
        """A number that the model takes for a missing value, as it does NaN."""
        return np.nan

    @property
    def categories(self) -> Categories:
        """The values that it stores for its columns of categories. It may be unable to tell."""
        return {}

    def categories_in(self, X: Table) -> Categories:
        """The same, where a table that the model takes shows which columns those are."""
        return self.categories

    # Reading and writing.

    @abstractmethod
    def read(self) -> TreeSum:
        """The model's trees, or `Unreadable` with the feature that stands in the way."""

    @abstractmethod
    def write(self, form: TreeSum) -> Model:
        """A new model like this one, with the trees and the base of `form`."""

    @abstractmethod
    def first_rounds(self, count: int) -> Model:
        """A new model of the first trees or rounds, untouched."""

    def own_file(self, kind: str) -> bytes:
        """The model in a format of its library's own."""
        raise UserError(
            f"a {type(self.model).__name__} cannot be written as {kind}. End the name in .skops, "
            ".joblib or .onnx."
        )

    def refuse(self, what: str) -> NoReturn:
        raise Unreadable(
            f"this {type(self.model).__name__} {what}, so it cannot be read as a sum of trees."
        )

    def link_of(self, objective: str, links: Mapping[str, Link]) -> Link:
        """The link of a known objective. Others are refused."""
        if objective == "custom":
            self.refuse("has a custom objective")
        if objective not in links:
            self.refuse(f"has the objective {objective!r}")
        return links[objective]

    # Rows and answers.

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
        """The same for an array of numbers and the library's own category codes.

        It raises ValueError if gaps are refused.
        """
        unnamed = copy(self)
        unnamed.model = copy(self.model)
        unnamed.model.__dict__.pop("feature_names_in_", None)
        return unnamed.answers(rows)

    # Training again.

    @classmethod
    def unfitted(cls, estimator: Model) -> Model:
        """A clone that can be fitted on rows and labels alone, and that obeys its count."""
        return clone(estimator)

    def copy_parameters(self) -> dict[str, Any]:
        """What `unfitted` must be told besides, to become this model again."""
        return {}

    def copy_fit_arguments(self) -> dict[str, Any]:
        """What this model was told by `fit`, and still remembers."""
        return {}

    # Students.

    @classmethod
    def takes(cls, columns: Columns) -> bool:
        """Whether a new model takes a table of such columns, texts and all, without an encoder."""
        return columns.are_numbers

    @classmethod
    def blank(cls, estimator: Model, X: Table, y: np.ndarray, coded: list[int]) -> Model:
        """Fit one round on a few rows, which hold every category of the `coded` columns."""
        return estimator.fit(X, y)

    def student_parameters(self) -> dict[str, Any]:
        """What a blank model needs in order to have this one's link, if that keeps it positive."""
        return {}


def check_fitted(model: Model, attribute: str) -> None:
    if not hasattr(model, attribute):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet. Call fit first.")


def refuse_several_outputs(model: Model, n_outputs: int) -> None:
    if n_outputs > 1:
        raise UserError(f"{type(model).__name__} {SEVERAL_OUTPUTS}")


def refuse_other_tasks(model: Model, objective: str) -> None:
    """Ranking and survival have neither classes nor a number to be near to."""
    for part, task in {"rank": "ranking", "survival": "survival"}.items():
        if part in objective:
            raise UserError(
                f"this {type(model).__name__} has the {task} objective {objective!r}, which cannot "
                "be shrunk."
            )
