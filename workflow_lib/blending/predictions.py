"""Predictions as people hold them, checked and brought into one shape."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from workflow_lib.blending.class_columns import column_classes, lone_column_class
from workflow_lib.blending.limits import check_limits
from workflow_lib.core.errors import UserError, about
from workflow_lib.core.words import counted, quoted

Held: TypeAlias = np.ndarray | pd.Series | pd.DataFrame
"""One member's predictions, with a row for each row."""

GivenPredictions: TypeAlias = Mapping[Any, Any] | pd.DataFrame | np.ndarray | Sequence[Any]

ROUNDING = 1e-5
SUM_ROUNDING = 0.02
"""Probabilities that were saved with two decimals sum to 1 about this well."""


def members_of(given: GivenPredictions) -> dict[Hashable, Any]:
    """Each member's predictions, unchecked. The members of an array are named by position."""
    if isinstance(given, pd.DataFrame):
        for name in given.columns[given.columns.duplicated()]:
            raise UserError(f"two members are named {name!r}. Give each column its own name.")
        return {name: given[name] for name in given.columns.unique(0)}
    if isinstance(given, Mapping):
        return dict(given)
    if isinstance(given, np.ndarray | list | tuple) and all(map(np.ndim, given[:1])):
        return dict(enumerate(given))
    raise UserError(
        "give the predictions as a dict from each member's name to its array, as a frame with a "
        "column per member, or as one array with the members first."
    )


def as_held(name: Hashable, given: Any) -> Held:
    with about(f"the member {name!r}"):
        if isinstance(given, pd.Series | pd.DataFrame):
            return given
        try:
            array = np.asarray(given)
        except ValueError:
            raise UserError("its rows differ in length.") from None
        if array.ndim not in (1, 2):
            raise UserError(f"its shape is {array.shape}, but must be (rows, classes) or (rows,).")
        return array


def width_of(held: Held) -> int:
    return 1 if held.ndim == 1 else held.shape[1]


@dataclass(frozen=True)
class RowOrder:
    """The rows that every member must have. `owner` is what set them, for messages."""

    count: int
    index: pd.Index | None
    owner: str

    @classmethod
    def of(cls, candidates: Iterable[tuple[str, Held]]) -> "RowOrder":
        """As the first of them that has an index, or else as the first."""
        listed = list(candidates)
        labelled = (one for one in listed if not isinstance(one[1], np.ndarray))
        owner, held = next(labelled, listed[0])
        return cls(len(held), getattr(held, "index", None), owner)

    def arranged(self, held: Held) -> Held:
        """A frame's rows are matched by their labels, and an array's by their position."""
        if len(held) != self.count:
            raise UserError(
                f"it has {counted(len(held), 'row')}, but {self.owner} has {self.count:,}."
            )
        if isinstance(held, np.ndarray) or self.index is None or held.index.equals(self.index):
            return held
        advice = "To match rows by their position, pass arrays, as with .to_numpy()."
        if not (held.index.is_unique and self.index.is_unique):
            raise UserError(f"its index is not that of {self.owner}, and labels repeat. {advice}")
        places = held.index.get_indexer(self.index)
        if len(lacking := self.index[places < 0]):
            shown = quoted(lacking.tolist(), most=3)
            raise UserError(f"its index lacks {shown}, which {self.owner} has. {advice}")
        return held.iloc[places]

    def place(self, row: int) -> str:
        return f"row {row if self.index is None else self.index[row]}"


def stacked_predictions(
    members: Mapping[Any, Held], rows: RowOrder, classes: np.ndarray | None
) -> np.ndarray:
    """The `checked_predictions` of all, with the members first."""
    checked = (checked_predictions(name, held, rows, classes) for name, held in members.items())
    first = next(checked)
    check_limits(len(members), rows.count, first[0].size)
    stacked = np.empty((len(members), *first.shape))
    stacked[0] = first
    for place, own in enumerate(checked, 1):
        stacked[place] = own
    return stacked


def checked_predictions(
    name: Hashable, held: Held, rows: RowOrder, classes: np.ndarray | None
) -> np.ndarray:
    """(rows, classes) that sum to 1, in the order of `classes`; or (rows,) if there are none."""
    with about(f"the member {name!r}"):
        values = _numbers(rows.arranged(held), rows)
        if classes is None:
            if values.shape[1] != 1:
                raise UserError(
                    f"it has {values.shape[1]} columns, but a number is predicted by one. For "
                    "classes, use a metric such as log_loss."
                )
            return values[:, 0]
        if values.shape[1] != len(classes) and (values.shape[1], len(classes)) != (1, 2):
            hint = "Make any column of ids the index. If y lacks a class, list all in `classes`."
            raise UserError(
                f"it has {counted(values.shape[1], 'column')}, but there are {len(classes)} "
                f"classes ({quoted(classes.tolist())}), and each needs its probability. {hint}"
            )
        return _shares(values, classes_of_columns(held, classes), rows)


def classes_of_columns(held: Held, classes: np.ndarray) -> np.ndarray:
    """(columns,): the position in `classes` of each column's class."""
    if not isinstance(held, pd.DataFrame):
        return np.arange(len(classes))[-width_of(held) :]
    if width_of(held) == 1:
        return np.array([lone_column_class(held.columns[0], classes)])
    return column_classes(held.columns, classes)


def _numbers(held: Held, rows: RowOrder) -> np.ndarray:
    """(rows, columns), all finite."""
    try:
        if isinstance(held, np.ndarray):
            values = held.astype(float, copy=False)
        else:
            values = held.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise UserError(
            f"it must hold probabilities or numbers, and no labels or ids ({error})."
        ) from None
    values = values.reshape(len(held), width_of(held))
    if not np.isfinite(values).all():
        bad = np.flatnonzero(~np.isfinite(values).all(axis=1))
        raise UserError(
            f"it is NaN or infinite in {counted(len(bad), 'row')}, first in {rows.place(bad[0])}. "
            "Every row needs a prediction."
        )
    return values


def _shares(values: np.ndarray, columns: np.ndarray, rows: RowOrder) -> np.ndarray:
    advice = "Give predict_proba, or apply a sigmoid or softmax to scores."
    lowest = values.min(initial=0)
    highest = values.max(initial=1)
    if lowest < -ROUNDING or highest > 1 + ROUNDING:
        if len(columns) == 1:
            advice += " If y is a quantity, say metric='rmse'."
        raise UserError(
            f"its values run from {values.min():.4g} to {values.max():.4g}, so they are no "
            f"probabilities. {advice}"
        )
    if lowest < 0 or highest > 1:
        values = values.clip(0, 1)
    if len(columns) == 1:
        return np.hstack([1 - values, values] if columns[0] else [values, 1 - values])
    sums = values @ np.ones(len(columns))
    off = abs(sums - 1)
    if off.max(initial=0) > SUM_ROUNDING:
        raise UserError(
            f"its values sum to {sums[off.argmax()]:.4g} in {rows.place(int(off.argmax()))}, so "
            f"they are no probabilities. {advice}"
        )
    if off.max(initial=0) > 1e-12:
        values = values / sums[:, None]
    return values if (np.diff(columns) > 0).all() else values[:, np.argsort(columns)]


def in_form_of(
    like: Held, predicted: np.ndarray, rows: RowOrder, classes: np.ndarray | None
) -> Held:
    """`predicted` with the columns and the type of a member's predictions."""
    values = (
        predicted[:, None] if classes is None else predicted[:, classes_of_columns(like, classes)]
    )
    if isinstance(like, pd.DataFrame):
        return pd.DataFrame(values, rows.index, like.columns)
    if isinstance(like, pd.Series):
        return pd.Series(values[:, 0], rows.index)
    return values.reshape(like.shape)
