"""Any accepted model, behind one face. Each function takes it alone or in a pipeline."""

from collections.abc import Sequence

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.library import Library
from workflow_lib.trees.rows import transformed
from workflow_lib.trees.sklearn_forests import FORESTS, Forest, subforest
from workflow_lib.trees.wrappers import rewrapped, unwrapped


def library_of(model: Model) -> Library:
    """The reader and writer of the model's last step. What has none is refused by name."""
    inner = unwrapped(model)[0]
    if isinstance(inner, FORESTS):
        return Forest(inner)
    raise UserError(
        f"a {type(inner).__name__} cannot be shrunk. Pass a random forest, extra trees, bagged "
        "trees, or a Pipeline that ends in one."
    )


def read(model: Model) -> TreeSum:
    return library_of(model).read()


def write(model: Model, form: TreeSum) -> Model:
    """A model of the class that came in, with the trees and the base of `form`."""
    return rewrapped(model, library_of(model).write(form))


def is_boosted(model: Model) -> bool:
    return library_of(model).boosted


def count_rounds(model: Model) -> int:
    """The trees of a forest, or the rounds that a boosted model predicts with."""
    return library_of(model).n_rounds


def classes_of(model: Model) -> np.ndarray | None:
    """The labels, or None for regression. A booster's labels are 0, 1 and so on."""
    return library_of(model).classes


def first_rounds(model: Model, count: int) -> Model:
    """A copy of the model with only its first trees or rounds, untouched."""
    return rewrapped(model, library_of(model).first_rounds(count))


def with_trees(model: Model, kept: Sequence[int]) -> Model:
    """A copy of a forest with only these trees, untouched."""
    return rewrapped(model, subforest(unwrapped(model)[0], kept))


def rows_of(model: Model, X: Table) -> Table:
    """`X` as the model's trees see it: checked, and an array or CSR matrix of the form's dtype."""
    return library_of(model).rows(transformed(unwrapped(model)[1], X))


def answers(model: Model, X: Table) -> np.ndarray:
    """The library's own probabilities, (rows, classes), or for regression predictions, (rows,)."""
    return library_of(model).answers(transformed(unwrapped(model)[1], X))
