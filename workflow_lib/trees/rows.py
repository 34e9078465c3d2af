"""A user's rows on their way to the trees: through a pipeline's steps, checked, and as numbers."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.utils.validation import check_array

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.trees.form import Model, Table


class AbsentIsMissing(sparse.csr_matrix):
    """Sparse rows in which a cell that is not stored is missing, as it is to XGBoost."""

    def toarray(self, order: None = None, out: None = None) -> np.ndarray:
        rows = np.full(self.shape, np.nan, dtype=self.dtype)
        rows[np.repeat(np.arange(len(rows)), np.diff(self.indptr)), self.indices] = self.data
        return rows


def transformed(steps: Sequence[Model], X: Table) -> Table:
    for step in steps:
        if not isinstance(step, ColumnTransformer):  # That one finds its columns by name.
            check_column_names(getattr(step, "feature_names_in_", None), X)
        X = step.transform(X)
    return X


def take_rows(X: Table, positions: np.ndarray) -> Table:
    """These rows of a frame, sparse matrix, list or array, in the same kind of container."""
    if sparse.issparse(X):
        return X.tocsr()[positions]
    if hasattr(X, "iloc"):
        return X.iloc[positions]
    if isinstance(X, list | tuple):
        return [X[position] for position in positions]
    return X[positions] if hasattr(X, "shape") else np.asarray(X)[positions]


def column_names(X: Table) -> list[str] | None:
    names = list(getattr(X, "columns", ()))
    return names if any(isinstance(name, str) for name in names) else None


def check_column_names(fitted: Sequence[str] | np.ndarray | None, X: Table) -> None:
    """Refuse a frame whose columns are not the `fitted` ones in their order."""
    given = None if fitted is None else column_names(X)
    if fitted is None or given is None or given == list(fitted):
        return
    missing = set(fitted).difference(given)
    unseen = set(given).difference(fitted)
    faults = [f"lacks [{quoted([n for n in fitted if n in missing], 20)}]"] * bool(missing)
    faults += [f"adds [{quoted([n for n in given if n in unseen], 20)}]"] * bool(unseen)
    fault = " and ".join(faults) or "has them in another order"
    raise UserError(
        f"the feature names should match those that were passed during fit, but X {fault}. "
        f"Expected the columns [{quoted(fitted, 20)}], got [{quoted(given, 20)}]."
    )


def check_width(shape: tuple[int, ...], n_columns: int) -> None:
    if len(shape) < 2:
        raise UserError(f"X has shape {shape}. Reshape your data to (rows, columns).")
    if shape[1] != n_columns:
        raise UserError(
            f"X has {shape[1]} features, but ensemble is expecting {n_columns} features as input."
        )


def as_numbers(X: Table, dtype: type[np.floating] = np.float32, infinite: bool = False) -> Table:
    """`X` as a C-ordered array or a CSR matrix. Cells may be missing, unless it is sparse."""
    finite = False if infinite else True if sparse.issparse(X) else "allow-nan"
    try:
        X = check_array(
            X, accept_sparse="csr", dtype=dtype, order="C", ensure_all_finite=finite, input_name="X"
        )
    except ValueError as error:
        raise UserError(f"the trees cannot take X: {error}") from None
    if sparse.issparse(X) and X.indices.dtype != np.int32 and max(X.nnz, *X.shape) < 2**31:
        # scikit-learn's trees take no wider indices.
        X = type(X)((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
    return X
