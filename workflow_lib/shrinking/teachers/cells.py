"""A user's table as numbers that can be mixed, and mixed numbers as such a table again."""

import numpy as np
import pandas as pd
from scipy import sparse

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Table


class Cells:
    """What comes back has the table's kind and types, and only values that a column can hold.

    Those are its own texts, categories and dates, and numbers within its range, which are whole if
    all of its own are.

    Attributes
    ----------
    numbers : (rows, columns) float64, as an array or a CSR matrix
        A gap is NaN. A cell that is no number is a code.
    coded : (columns,) bool
        Which columns hold codes.
    ends : (columns, 2)
        Each column's lowest and highest number, or a gap where it has none.
    """

    def __init__(self, X: Table) -> None:
        X = X.to_pandas() if hasattr(X, "to_pandas") else X
        self._like = X if sparse.issparse(X) or isinstance(X, pd.DataFrame) else np.asarray(X)
        if self._like.ndim != 2:
            raise UserError(
                f"X has shape {self._like.shape}, but the small model takes (rows, columns). If "
                "the model's first steps make such a table, shrink what follows them."
            )
        self._examples: dict[int, np.ndarray] = {}
        if sparse.issparse(X):
            self.numbers = sparse.csr_array(X, dtype=float, copy=True)
            self.numbers.sum_duplicates()
        elif isinstance(self._like, np.ndarray) and self._like.dtype.kind in "fiub":
            self.numbers = np.ascontiguousarray(self._like, dtype=float)
        else:
            self._frame = pd.DataFrame(self._like)
            columns = [self._numbers_of(position) for position in range(self._frame.shape[1])]
            self.numbers = np.column_stack(columns)
        self.coded = np.isin(np.arange(self.numbers.shape[1]), list(self._examples))
        lowest, highest, self._whole = _limits(self.numbers)
        self.ends = np.where((lowest <= highest)[:, None], np.c_[lowest, highest], np.nan)

    def _numbers_of(self, position: int) -> np.ndarray:
        column = self._frame.iloc[:, position]
        if isinstance(self._like, np.ndarray):
            column = column.infer_objects()
        if column.dtype.kind in "fiu" and not isinstance(column.dtype, pd.CategoricalDtype):
            numbers = column.to_numpy(dtype=float, na_value=np.nan)
            if column.dtype.kind == "f" or not (np.abs(numbers) >= 2**53).any():
                return numbers
        try:
            codes = pd.factorize(column, sort=column.dtype != object)[0]
        except TypeError:
            raise UserError(
                f"the cells of the column {column.name!r} are no plain values."
            ) from None
        # A row for each code. A gap has the code -1, and so takes the last.
        distinct, rows = np.unique(codes, return_index=True)
        self._examples[position] = np.roll(rows, -1) if distinct[0] < 0 else rows
        return np.where(codes < 0, np.nan, codes)

    def table(self, numbers: Table) -> Table:
        """Rows that were mixed from `self.numbers`, as the user's table would hold them."""
        if sparse.issparse(self._like):
            rows = sparse.csr_array(numbers, dtype=float, copy=True)
            rows.data = self._allowed(rows.data, rows.indices)
            rows.eliminate_zeros()
            return type(self._like)(rows.astype(self._like.dtype))
        numbers = self._allowed(numbers, slice(None))
        if isinstance(self._like, np.ndarray) and self._like.dtype.kind in "fiub":
            return numbers.astype(self._like.dtype)
        columns = {position: self._column(position, own) for position, own in enumerate(numbers.T)}
        frame = pd.DataFrame(columns).set_axis(self._frame.columns, axis=1)
        return frame.to_numpy(self._like.dtype) if isinstance(self._like, np.ndarray) else frame

    def _allowed(self, numbers: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        inside = np.clip(numbers, self.ends[columns, 0], self.ends[columns, 1])
        inside = np.where(self._whole[columns], np.round(inside), inside)
        return np.where(np.isinf(numbers), numbers, inside)

    def _column(self, position: int, numbers: np.ndarray) -> pd.Series:
        given = self._frame.iloc[:, position]
        if position in self._examples:
            codes = np.nan_to_num(numbers, nan=-1).astype(np.intp)
            return given.iloc[self._examples[position][codes]].reset_index(drop=True)
        return pd.Series(numbers).astype(given.dtype)


def _limits(numbers: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's lowest and highest finite number, and whether all of them are whole."""
    if sparse.issparse(numbers):
        finite = numbers.copy()
        finite.data[~np.isfinite(finite.data)] = 0
        fractions = np.bincount(finite.indices, finite.data % 1 != 0, finite.shape[1])
        ends = (end.toarray().ravel() for end in (finite.min(axis=0), finite.max(axis=0)))
        return next(ends), next(ends), fractions == 0
    known = np.isfinite(numbers)
    return (
        numbers.min(axis=0, where=known, initial=np.inf),
        numbers.max(axis=0, where=known, initial=-np.inf),
        np.all(numbers == np.round(numbers), axis=0, where=known),
    )
