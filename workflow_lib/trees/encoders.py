"""Plain scikit-learn steps that turn a user's table into numbers, for a student that needs them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder, StandardScaler

from workflow_lib.trees.columns import NAMED_KINDS, CellKind, Columns
from workflow_lib.trees.form import Model
from workflow_lib.trees.library import Library

# Every known value is stored. So where a column has many, as names and free texts do, only the most
# frequent are known, and the others count as missing.
MANY_VALUES = 255
MOST_VALUES = 2000
FEWEST_ROWS = 3

GAP = -1e30
"""What stands for a gap where none is taken. A threshold can part it from every number."""

_BRANCHES = (
    (CellKind.CATEGORY, CellKind.TEXT),
    (CellKind.OTHER,),
    (CellKind.NUMBER, CellKind.BOXED_NUMBER),
    (CellKind.DATE,),
    (CellKind.DURATION,),
)


@dataclass(frozen=True)
class Encoding:
    """Unfitted steps, and the positions of the categories. Every column keeps its place."""

    steps: list[tuple[str, Model]]
    coded: list[int]


def encoding_for(library: type[Library], columns: Columns, answers: np.ndarray | None) -> Encoding:
    """The fewest steps after which a model of this library takes the table.

    Texts are numbered in the order of their mean `answers`, so that a threshold parts them well.
    """
    needs_imputer = columns.has_gaps and not library.takes_gaps
    steps: list[tuple[str, Model]] = []
    coded = columns.positions(*NAMED_KINDS)
    if columns.is_sparse and not library.takes_sparse:
        every = [("all", "passthrough", slice(0, None))]
        steps.append(("dense", ColumnTransformer(every, sparse_threshold=0)))
    elif columns.is_sparse_integers and not library.takes_sparse_integers:
        steps.append(("numbers", _converter()))
    elif not library.takes(columns):
        # Where gaps are not taken, an unknown text must not become one.
        unknown = np.nan if library.takes_gaps else -1
        steps.append(("numbers", _encoder(columns, unknown, answers)))
        places = np.argsort([at for kinds in _BRANCHES for at in columns.positions(*kinds)])
        if (np.diff(places) < 0).any():
            steps.append(("order", ColumnTransformer([("all", "passthrough", places.tolist())])))
    if needs_imputer:
        steps.append(
            ("gaps", SimpleImputer(strategy="constant", fill_value=GAP, keep_empty_features=True))
        )
    return Encoding(steps, coded)


def _encoder(columns: Columns, unknown: float, answers: np.ndarray | None) -> ColumnTransformer:
    """Its output has the columns in the order of `_BRANCHES`."""
    order = None if answers is None else _main_direction(answers)

    def ordinal(cells: list[pd.Series]) -> OrdinalEncoder:
        return OrdinalEncoder(
            categories=[_known_values(own, order) for own in cells],
            handle_unknown="use_encoded_value",
            unknown_value=unknown,
            encoded_missing_value=unknown,
        )

    texts, others, numbers, dates, durations = (columns.positions(*kinds) for kinds in _BRANCHES)
    spelled = [
        pd.Series(np.asarray(columns.cells(at).to_frame(), dtype=str)[:, 0]) for at in others
    ]
    branches = [
        ("texts", ordinal([columns.cells(at) for at in texts]), texts),
        ("others", make_pipeline(_cast("str"), ordinal(spelled)), others),
        ("numbers", _converter(), numbers),
    ]
    branches = [branch for branch in branches if branch[2]]
    # One column at a time, since only a Series turns time zones into UTC.
    times = [(f"date {at}", _seconds("datetime64[s]"), at) for at in dates]
    times += [(f"duration {at}", _seconds("timedelta64[s]"), at) for at in durations]
    return ColumnTransformer([*branches, *times], sparse_threshold=0)


def _converter() -> StandardScaler:
    """It only makes floats: unlike "passthrough", it takes booleans and pd.NA."""
    return StandardScaler(with_mean=False, with_std=False)


def _cast(dtype: str) -> FunctionTransformer:
    return FunctionTransformer(np.asarray, kw_args={"dtype": dtype})


def _seconds(dtype: str) -> Model:
    """A Series of times in any unit, as a column of seconds. A gap becomes the lowest int64."""
    upright = FunctionTransformer(np.expand_dims, kw_args={"axis": 1})
    return make_pipeline(_cast(dtype), upright, _cast("float64"))


def _known_values(cells: pd.Series, order: np.ndarray | None) -> np.ndarray:
    positions, values = pd.factorize(cells)
    values = np.asarray(values)
    present = positions >= 0
    counts = np.bincount(positions[present], minlength=len(values))
    kept = np.arange(len(values))
    if len(values) > MANY_VALUES:
        frequent = np.argsort(-counts, kind="stable")[:MOST_VALUES]
        kept = frequent[: max(np.count_nonzero(counts[frequent] >= FEWEST_ROWS), 1)]
    if order is None or values.dtype != object:  # The encoder takes numbers only in their order.
        return np.sort(values[kept])
    means = np.bincount(positions[present], order[present], len(values)) / counts
    return values[kept[np.argsort(means[kept], kind="stable")]]


def _main_direction(answers: np.ndarray) -> np.ndarray:
    """One number for each row: its answer, or the first principal component of probabilities."""
    if answers.ndim == 1:
        return answers
    centred = answers - answers.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
