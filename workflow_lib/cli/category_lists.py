"""Finding the column of each list in a LightGBM model's `pandas_categorical`.

LightGBM stores a list for every column of the dtype category, declared or not, in the columns'
order but without their names. It also stores which numbers it saw in each column. So a list belongs
where the file's cells give those numbers once they are turned into the list's codes.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.notation import readings, tidy
from workflow_lib.trees.form import Model

CLEAR_LEAD = 0.01
"""A placement must explain this share of a column's cells more than any other."""
# Scores beside the share of cells: what the user says decides, and a declaration breaks a tie.
ASKED = 100.0
DECLARED = 1e-6


@dataclass(frozen=True)
class FileColumn:
    """A column's `name`, the `shares` of its distinct filled cells, and whether the user `asked`
    that it be read as categories."""

    name: str
    shares: pd.Series
    asked: bool


class SeenNumbers:
    """An entry of `feature_infos`: "[low:high]", the codes of a declared column, or "none"."""

    def __init__(self, info: str) -> None:
        self.is_declared = info != "none" and not info.startswith("[")
        numbers = [] if info == "none" else list(map(float, info.strip("[]").split(":")))
        self._numbers = np.array([own for own in numbers if own >= 0 or not self.is_declared])

    def may_be_codes(self, count: int) -> bool:
        return bool(np.isin(self._numbers, np.arange(count)).all())

    def holds(self, numbers: np.ndarray) -> np.ndarray:
        if self.is_declared:
            return np.isin(numbers, self._numbers)
        if not len(self._numbers):
            return ~np.isnan(numbers)
        return (self._numbers[0] <= numbers) & (numbers <= self._numbers[1])


def placed_lists(booster: Model, columns: Sequence[FileColumn | None]) -> dict[int, list[object]]:
    """Each list, by its column's position. A column that a step has made is None."""
    lists = booster.pandas_categorical or []
    if not lists:
        return {}
    header = booster.model_to_string(num_iteration=1)
    seen = list(map(SeenNumbers, re.findall(r"(?m)^feature_infos=(.*)", header)[0].split()))
    pairs = list(zip(seen, columns, strict=True))
    gains = np.array([[_gain(values, *pair) for pair in pairs] for values in lists])
    total, places = _best_placement(gains)
    if total == -np.inf:
        raise UserError(
            "this LightGBM model's pandas categories fit none of its columns. Shrink it in Python, "
            "on a frame like its own."
        )
    for number, place in enumerate(places):
        if lists[number] == list(range(len(lists[number]))):
            continue  # These values are their own codes, in whichever column they are.
        without = gains.copy()
        without[number, place] = -np.inf
        rival_total, rival_places = _best_placement(without)
        either = [own.name for at in (place, rival_places[number]) if (own := columns[at])]
        if either and rival_total > total - CLEAR_LEAD:
            raise UserError(
                f"this LightGBM model does not record which column had the pandas categories "
                f"{quoted(lists[number])}, and {quoted(either)} would do alike. Name each column "
                "that had the dtype category with --categorical."
            )
    return dict(zip(places, lists, strict=True))


def _gain(values: list[object], seen: SeenNumbers, column: FileColumn | None) -> float:
    """How many more of the cells the model has seen as this list's codes than as numbers."""
    if not seen.may_be_codes(len(values)):
        return -np.inf
    if column is None:
        return DECLARED * seen.is_declared
    texts = column.shares.index
    shares = column.shares.to_numpy()
    numbers = np.array([_number(text) for text in texts])
    by_text = {tidy(str(value)).lower(): code for code, value in enumerate(values)}
    by_number = {value: code for code, value in enumerate(values) if not isinstance(value, str)}
    codes = [
        by_text.get(text.lower(), by_number.get(number, np.nan))
        for text, number in zip(texts, numbers, strict=True)
    ]
    as_codes = shares @ seen.holds(np.array(codes, dtype=float))
    # Text counts against numbers, so that even a misspelt column gets its list.
    as_numbers = shares @ seen.holds(numbers) - shares @ np.isnan(numbers)
    return float(as_codes - as_numbers) + ASKED * column.asked + DECLARED * seen.is_declared


def _number(text: str) -> float:
    truth = {"true": 1.0, "false": 0.0}.get(text.lower(), np.nan)
    return next(iter(readings(text).values()), truth)


def _best_placement(gains: np.ndarray) -> tuple[float, list[int]]:
    """The rising columns, one for each row of `gains`, whose gains add up highest."""
    totals = gains.copy()
    for number in range(1, len(gains)):
        totals[number, 0] = -np.inf
        totals[number, 1:] += np.maximum.accumulate(totals[number - 1])[:-1]
    places = [int(totals[-1].argmax())]
    for row in totals[-2::-1]:
        places.insert(0, int(row[: max(places[0], 1)].argmax()))
    return float(totals[-1].max()), places
