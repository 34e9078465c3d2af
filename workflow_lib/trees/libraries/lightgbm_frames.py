"""LightGBM and pandas categories.

A model lists the values of every category column in `pandas_categorical`, but not which columns
those were. An ordered one is split as a number, and a declared one need not have been a category.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError
from workflow_lib.trees.codes import Codes
from workflow_lib.trees.library import Categories

Values = list[object]
Suits = Callable[[int, Values], bool]

MATCHING_SHARE = 0.8
"""Of a file's cells in one column. The others may be categories that are rare or new."""


def with_codes(frame: pd.DataFrame, known: list[Values] | None) -> pd.DataFrame:
    """Each category as its position among those of training, and an unknown one as missing."""
    coded = [at for at, kind in enumerate(frame.dtypes) if isinstance(kind, pd.CategoricalDtype)]
    if known is not None and len(known) != len(coded):
        raise UserError(
            f"the model was fitted on {len(known)} columns of the pandas dtype category, but X has "
            f"{len(coded)}. Give those columns that dtype."
        )
    frame = frame.copy(deep=False)
    for number, position in enumerate(coded):
        cells = frame.iloc[:, position]
        codes = (cells if known is None else cells.cat.set_categories(known[number])).cat.codes
        frame.isetitem(position, codes.where(codes >= 0))
    return frame


@dataclass(frozen=True)
class CategoryLists:
    """A model's `pandas_categorical`, its `feature_infos`, and the columns declared categorical."""

    lists: list[Values]
    infos: list[str]
    codes: Codes
    declared: list[int]

    def placed(self, cells: pd.DataFrame | None = None) -> Categories:
        """Each list at its column. Without `cells`, the declared columns settle a doubt."""

        def suits_model(column: int, values: Values) -> bool:
            return self._seen(column, values) is not None

        def suits_cells(column: int, values: Values) -> bool:
            seen = self._seen(column, values)
            return cells is not None and seen is not None and _holds(cells.iloc[:, column], seen)

        first, last = self._outermost(suits_model)
        if first is not None and first == last:
            return self._at(first)
        if cells is None:
            pairs = zip(self.declared, self.lists, strict=False)
            if len(self.declared) == len(self.lists) and all(suits_model(*pair) for pair in pairs):
                return self._at(self.declared)
        first, last = self._outermost(suits_cells)
        if first is not None and last is not None:
            doubted = (own for own, a, b in zip(self.lists, first, last, strict=True) if a != b)
            # A list of 0, 1 and so on turns each value into itself, wherever it stands.
            if all(own == list(range(len(own))) for own in doubted):
                return self._at(first)
        raise UserError(
            "this LightGBM model does not record which columns were pandas categories, and the "
            "data does not tell. Shrink it in Python, on a frame like its own."
        )

    def _at(self, columns: Sequence[int]) -> Categories:
        return dict(zip(columns, self.lists, strict=True))

    def _seen(self, column: int, values: Values) -> Values | None:
        """The values that the model saw if the column had this list, or None if it cannot have."""
        if column in self.codes:
            return values if self.codes[column][-1] < len(values) else None
        if not self.infos[column].startswith("["):
            return values
        low, high = map(float, self.infos[column].strip("[]").split(":"))
        are_codes = low.is_integer() and high.is_integer() and 0 <= low <= high < len(values)
        return values[int(low) : int(high) + 1] if are_codes else None

    def _outermost(self, suits: Suits) -> tuple[list[int] | None, list[int] | None]:
        """The lists keep their order. These are their first and their last possible columns."""
        columns = range(len(self.infos))
        last = _earliest(self.lists[::-1], columns[::-1], suits)
        return _earliest(self.lists, columns, suits), None if last is None else last[::-1]


def _earliest(lists: list[Values], columns: range, suits: Suits) -> list[int] | None:
    remaining = iter(columns)
    found = [next((at for at in remaining if suits(at, values)), -1) for values in lists]
    return None if -1 in found else found


def _holds(cells: pd.Series, values: Values) -> bool:
    """Whether a file's column could have had these categories."""
    texts = cells.dropna().astype(str).str.strip()
    texts = texts[texts != ""]
    numbers = pd.to_numeric(texts, errors="coerce")
    known = pd.Series(values, dtype=object)
    matches = texts.isin(known.astype(str))
    matches |= numbers.isin(pd.to_numeric(known, errors="coerce").dropna())
    if any(isinstance(value, str | bool) for value in values):
        matches |= numbers.isna()  # A column of words can only have been categories.
    return not len(texts) or bool(np.mean(matches) >= MATCHING_SHARE)
