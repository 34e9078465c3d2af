"""Taking a model apart for a format that holds trees and not objects."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from workflow_lib.core.errors import UserError
from workflow_lib.trees.calibrated import is_wrapped
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.library import Categories, Library, Unreadable
from workflow_lib.trees.models import library_of
from workflow_lib.trees.rows import transformed
from workflow_lib.trees.wrappers import unwrapped

SAMPLE_ROWS = 200
BOXED_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


def bare_library(model: Model, name: str) -> tuple[Library, tuple[Model, ...]]:
    """The reader of the model's trees, and the steps before them."""
    inner, steps = unwrapped(model)
    if is_wrapped(model):
        raise UserError(
            f"a {type(inner).__name__} cannot be written as {name}. Write .skops or .joblib."
        )
    try:
        return library_of(model), steps
    except Unreadable as refusal:
        raise UserError(f"only trees can be written as {name}, and {refusal}") from None


def as_table(X: Table) -> Table:
    """A frame, an array or a CSR matrix, whose rows can be sliced."""
    if sparse.issparse(X):
        return X.tocsr()
    X = X.to_pandas() if hasattr(X, "to_pandas") else X
    return X if isinstance(X, pd.DataFrame) else np.asarray(X)


def clear_of_zero(edges: np.ndarray, near_zero: float) -> np.ndarray:
    """Thresholds that part values as they do for a library that reads tiny ones as zero."""
    beside = np.where(edges < 0, np.nextafter(-near_zero, -1), near_zero)
    return np.where(np.abs(edges) <= near_zero, beside, edges)


def listed_categories(library: Library, X: Table, steps: Sequence[Model]) -> Categories:
    """The categories that the library knows, or none if it cannot tell. X's then stand in."""
    taken = transformed(steps, X[:SAMPLE_ROWS]) if steps else X
    try:
        return (
            library.categories_in(taken) if isinstance(taken, pd.DataFrame) else library.categories
        )
    except UserError:
        return {}


def holds_numbers(cells: pd.Series | pd.Index) -> bool:
    """Whatever the dtype, unless it is the pandas category."""
    if cells.dtype == object:
        return pd.api.types.infer_dtype(cells.dropna()) in BOXED_NUMBERS
    return pd.api.types.is_numeric_dtype(cells)


def as_floats(cells: pd.Series) -> np.ndarray:
    """A gap is NaN. Dates count seconds from 1970, and durations count seconds."""
    if cells.dtype.kind == "M":
        cells = cells - pd.Timestamp(0, tz=cells.dt.tz).as_unit("s")
    if cells.dtype.kind == "m":
        cells = cells.dt.total_seconds()
    return cells.to_numpy(float, na_value=np.nan) if cells.dtype.kind != "O" else _unboxed(cells)


def _unboxed(cells: pd.Series) -> np.ndarray:
    return np.where(cells.isna(), np.nan, cells.astype(object)).astype(float)
