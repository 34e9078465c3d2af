"""Taking a model apart for a format that holds trees and not objects."""

import numpy as np
import pandas as pd
from scipy import sparse

from workflow_lib.core.errors import UserError
from workflow_lib.trees.calibrated import is_wrapped
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.library import Library
from workflow_lib.trees.models import library_of
from workflow_lib.trees.wrappers import unwrapped


def bare_library(model: Model, name: str) -> tuple[Library, tuple[Model, ...]]:
    """The reader of the model's trees, and the steps before them."""
    inner, steps = unwrapped(model)
    if is_wrapped(model):
        raise UserError(
            f"a {type(inner).__name__} cannot be written as {name}. Write .skops or .joblib."
        )
    return library_of(model), steps


def as_table(X: Table) -> Table:
    """A frame, an array or a CSR matrix, whose rows can be sliced."""
    if sparse.issparse(X):
        return X.tocsr()
    return X if isinstance(X, pd.DataFrame) else np.asarray(X)


def clear_of_zero(edges: np.ndarray, near_zero: float) -> np.ndarray:
    """Thresholds that part values as they do for a library that reads tiny ones as zero."""
    beside = np.where(edges < 0, np.nextafter(-near_zero, -1), near_zero)
    return np.where(np.abs(edges) <= near_zero, beside, edges)


def listed_categories(library: Library) -> dict[int, list[object]]:
    """The library's `categories`, or none if it cannot tell. The dtypes of X then stand in."""
    try:
        return library.categories
    except UserError:
        return {}
