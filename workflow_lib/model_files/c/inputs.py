"""The floats that a C caller passes, and how they become the columns that the trees test.

The header holds no pipeline. Each column that the trees test must be made from one input, by steps
that keep the order of numbers or that encode categories. Those fold into the trees' questions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from workflow_lib.core.errors import UserError
from workflow_lib.model_files.step_columns import (
    ENCODERS,
    counts_seconds,
    encoded_widths,
    spells_cells,
    step_name,
    through_steps,
    unseen_among,
    without_gaps,
)
from workflow_lib.model_files.tree_models import (
    as_floats,
    as_table,
    bare_library,
    holds_numbers,
    listed_categories,
)
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.models import rows_of
from workflow_lib.trees.rows import AbsentIsMissing

SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)
UNSEEN_CODE = -1
MOST_SECONDS = 6e10
"""Dates so far from 1970 still have a year of at most four digits."""


@dataclass(frozen=True)
class ColumnOrigin:
    """The input that a column is made from, and the categories that a step has looked it up in."""

    position: int
    rescaled: bool = False
    categories: tuple[object, ...] | None = None


@dataclass(frozen=True)
class CategoryInput:
    """An input of categories. The caller passes `numbers[i]` for `known[i]`.

    Attributes
    ----------
    coded : bool
        Whether the numbers are positions in `known`. If not, the categories are those numbers.
    truncated : bool
        Whether the library reads a fraction as the whole number below it.
    """

    known: list[object]
    numbers: np.ndarray
    coded: bool
    truncated: bool = False

    @property
    def unseen_number(self) -> float:
        return UNSEEN_CODE if self.coded else 2 * float(np.abs(self.numbers).max(initial=0)) + 1


class Inputs:
    """One float for each column of `X`.

    Attributes
    ----------
    sources : list of ColumnOrigin
        One for each column of the trees.
    categories : dict
        By position, the inputs that hold categories.
    times : dict
        By position, the dtype of each input that holds dates or durations, in seconds.
    """

    def __init__(self, model: Model, X: Table, form: TreeSum) -> None:
        self.model = model
        self.library, self.steps = bare_library(model, "C")
        self.X = as_table(X)
        self.count = self.X.shape[1]
        self.sources = sources_of(model, self.X)
        self.categories = self._categories(form)
        self.times = self._times()
        reached = rows_of(model, self.X[:1])
        self.absent_is_missing = isinstance(reached, AbsentIsMissing)

    @property
    def names(self) -> Sequence[object] | None:
        if isinstance(self.X, pd.DataFrame):
            return list(self.X.columns)
        return None if self.steps else self.library.column_names

    def _categories(self, form: TreeSum) -> dict[int, CategoryInput]:
        known: dict[int, list[object]] = {}
        truncated = set()
        listed = listed_categories(self.library, self.X, self.steps)
        for column, source in enumerate(self.sources):
            position = source.position
            if source.categories is not None:
                own = list(source.categories)
            elif column in listed:
                own = listed[column]
            elif self._is_pandas_category(position):
                own = self._cells(position).cat.categories.tolist()
            elif form.n_categories[column]:
                own = list(form.own_codes.get(column, range(form.n_categories[column])))
                truncated.add(position)
            else:
                continue
            if source.rescaled and source.categories is None:
                raise UserError("categories that pass through a scaler have no C form.")
            known[position] = list(dict.fromkeys([*known.get(position, ()), *without_gaps(own)]))
        return {
            position: self._category_input(position, own, position in truncated)
            for position, own in sorted(known.items())
        }

    def _times(self) -> dict[int, np.dtype | pd.DatetimeTZDtype]:
        kinds = enumerate(self.X.dtypes) if isinstance(self.X, pd.DataFrame) else ()
        return {at: kind for at, kind in kinds if kind.kind in "Mm" and at not in self.categories}

    def _category_input(self, position: int, known: list[object], cut: bool) -> CategoryInput:
        if holds_numbers(self._cells(position)) and not _are_texts(known):
            numbers = np.array(known, dtype=np.float32)
            if len(np.unique(numbers)) == len(known):
                return CategoryInput(known, numbers, coded=False, truncated=cut)
        return CategoryInput(known, np.arange(len(known), dtype=np.float32), coded=True)

    def _is_pandas_category(self, position: int) -> bool:
        is_frame = isinstance(self.X, pd.DataFrame)
        return is_frame and isinstance(self.X.dtypes.iloc[position], pd.CategoricalDtype)

    def _cells(self, position: int) -> pd.Series:
        if sparse.issparse(self.X):
            return pd.Series(self.X[:, [position]].toarray()[:, 0])
        return pd.DataFrame(self.X, copy=False).iloc[:, position].infer_objects()

    def encoded(self, X: Table) -> np.ndarray:
        """Rows of the model's own kind, as the float32 rows that a C caller passes."""
        if sparse.issparse(X):
            gaps = self.absent_is_missing and not self.steps
            X = (AbsentIsMissing(X) if gaps else X).toarray()
        with np.errstate(over="ignore"):
            if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and not self.categories:
                return X.astype(np.float32)
            frame = pd.DataFrame(X)
            rows = np.zeros(frame.shape, dtype=np.float32)
            for position in {source.position for source in self.sources}:
                rows[:, position] = self._encoded_column(position, frame.iloc[:, position])
        return rows

    def _encoded_column(self, position: int, cells: pd.Series) -> np.ndarray:
        entry = self.categories.get(position)
        if entry is None or not entry.coded:
            return as_floats(cells)
        values = cells.astype(object).map(str) if _are_texts(entry.known) else cells.astype(object)
        return np.where(cells.isna(), np.nan, pd.Index(entry.known, object).get_indexer(values))

    def decoded(self, rows: np.ndarray) -> Table:
        """The inverse of `encoded`. Numbers stay float32."""
        if sparse.issparse(self.X) and self.steps:
            return sparse.csr_matrix(rows)
        is_frame = isinstance(self.X, pd.DataFrame)
        if not is_frame and not self.categories:
            return rows
        frame = pd.DataFrame(rows, columns=self.X.columns if is_frame else None, copy=True)
        for position, entry in self.categories.items():
            frame.isetitem(position, self._decoded_column(position, entry, rows[:, position]))
        for position, kind in self.times.items():
            frame.isetitem(position, _as_times(rows[:, position], kind))
        return frame if is_frame else frame.to_numpy()

    def _decoded_column(self, position: int, entry: CategoryInput, cells: np.ndarray) -> pd.Series:
        found = pd.Index(entry.numbers).get_indexer(cells)
        if not entry.coded:
            exact = np.array([*entry.known, 0], dtype=float)[found]
            return pd.Series(np.where(found < 0, cells, exact))
        given = self._cells(position)
        gap = next(iter(given[given.isna()]), np.nan)  # An encoder tells None from NaN.
        options = pd.Series([*entry.known, gap, unseen_among(entry.known)], dtype=object)
        values = options.iloc[np.where(np.isnan(cells), -2, found)].reset_index(drop=True)
        if not self._is_pandas_category(position):
            return values
        listed = list(dict.fromkeys([*entry.known, *values.dropna()]))
        return values.astype(pd.CategoricalDtype(listed, given.cat.ordered))


def _are_texts(known: list[object]) -> bool:
    return all(isinstance(value, str) for value in known)


def _as_times(seconds: np.ndarray, kind: np.dtype | pd.DatetimeTZDtype) -> pd.Series:
    whole = np.floor(seconds.astype(float).clip(-MOST_SECONDS, MOST_SECONDS))
    times = pd.Series(np.nan_to_num(whole).astype(np.int64).view(f"{kind.kind}8[s]"))
    times = times.mask(np.isnan(seconds))
    return times.dt.tz_localize("UTC") if isinstance(kind, pd.DatetimeTZDtype) else times


def sources_of(model: Model, X: Table) -> list[ColumnOrigin]:
    """For each column of the trees. A step that has no C form is refused by name."""
    steps = bare_library(model, "C")[1]
    count = X.shape[1] if X.ndim == 2 else 1
    return through_steps(steps, X, [ColumnOrigin(position) for position in range(count)], _after)


def _after(step: Model, sources: list[ColumnOrigin]) -> list[ColumnOrigin]:
    if spells_cells(step):
        return sources
    if type(step) in SCALERS or counts_seconds(step):
        return [replace(source, rescaled=True) for source in sources]
    if type(step) is SimpleImputer and pd.isna(step.missing_values):
        kept = [sources[position] for position in np.flatnonzero(~pd.isna(step.statistics_))]
        flagged = step.indicator_.features_ if step.add_indicator else ()
        return kept + [replace(sources[position], rescaled=True) for position in flagged]
    if type(step) in ENCODERS and not any(one.rescaled and not one.categories for one in sources):
        parts = zip(sources, step.categories_, encoded_widths(step), strict=True)
        return [
            replace(source, categories=source.categories or tuple(known))
            for source, known, width in parts
            for _ in range(width)
        ]
    raise UserError(
        f"the pipeline's step {step_name(step)} has no C form. A header can hold scalers, an "
        "imputer of NaN, encoders of categories, and choices of columns. Shrink the last step "
        "alone on the transformed rows, or choose another format."
    )
