"""What kind of cells each column of a user's table holds."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Table

_NUMBERS = ("integer", "floating", "mixed-integer-float", "boolean", "decimal", "empty")


class CellKind(Enum):
    NUMBER = auto()
    """Of a numeric or boolean dtype, which may be one of pandas' nullable ones."""
    BOXED_NUMBER = auto()
    """Numbers or booleans in a column of objects."""
    CATEGORY = auto()
    """The pandas dtype, over texts or numbers."""
    TEXT = auto()
    DATE = auto()
    DURATION = auto()
    OTHER = auto()
    """What an encoder cannot sort as it is: texts with pd.NA, mixed objects, intervals."""


NAMED_KINDS = (CellKind.CATEGORY, CellKind.TEXT, CellKind.OTHER)


@dataclass(frozen=True)
class Columns:
    """A table's columns. `frame` is None for an array of numbers or a sparse matrix."""

    frame: pd.DataFrame | None
    kinds: list[CellKind]
    names: list[str]
    has_gaps: bool
    is_sparse: bool = False
    is_sparse_integers: bool = False

    @classmethod
    def of(cls, X: Table) -> "Columns":
        if sparse.issparse(X):
            gaps = bool(np.isnan(X.tocsr().data).any())
            kinds, whole = [CellKind.NUMBER] * X.shape[1], X.dtype.kind != "f"
            return cls(None, kinds, [], gaps, is_sparse=True, is_sparse_integers=whole)
        names = [str(name) for name in getattr(X, "columns", ())]
        if not isinstance(X, pd.DataFrame):
            X = X.to_pandas() if hasattr(X, "to_pandas") else np.asarray(X)
        if X.ndim != 2:
            raise UserError(
                f"X has shape {X.shape}, but trees take a table of (rows, columns). If a pipeline "
                "turns these rows into a table, shrink its last step on that table."
            )
        if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
            return cls(None, [CellKind.NUMBER] * X.shape[1], [], bool(np.isnan(X).any()))
        frame = pd.DataFrame(X)
        kinds = [_kind_of(cells) for _, cells in frame.items()]
        return cls(frame, kinds, names, bool(frame.isna().to_numpy().any()))

    @property
    def are_numbers(self) -> bool:
        return self.are(CellKind.NUMBER)

    def are(self, *kinds: CellKind) -> bool:
        return all(kind in kinds for kind in self.kinds)

    def positions(self, *kinds: CellKind) -> list[int]:
        return [position for position, kind in enumerate(self.kinds) if kind in kinds]

    def cells(self, position: int) -> pd.Series:
        assert self.frame is not None
        return self.frame.iloc[:, position]


def _kind_of(cells: pd.Series) -> CellKind:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        held = types.infer_dtype(cells.cat.categories)
        sortable = held == "string" or held in _NUMBERS
        has_na = getattr(cells.cat.categories.dtype, "na_value", None) is pd.NA
        return CellKind.CATEGORY if sortable and not has_na else CellKind.OTHER
    if types.is_numeric_dtype(cells):
        return CellKind.NUMBER
    if types.is_datetime64_any_dtype(cells):
        return CellKind.DATE
    if types.is_timedelta64_dtype(cells):
        return CellKind.DURATION
    held = types.infer_dtype(cells.dropna())
    gaps = cells[cells.isna()]
    if getattr(cells.dtype, "na_value", None) is pd.NA or any(gap is pd.NA for gap in gaps):
        return CellKind.OTHER
    if held == "string":
        return CellKind.TEXT
    is_boxed = held in _NUMBERS and types.is_object_dtype(cells) and len(gaps) < len(cells)
    return CellKind.BOXED_NUMBER if is_boxed else CellKind.OTHER
