"""Following each column through a pipeline's steps, for the formats that rebuild those steps."""

from collections import UserList
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)
from sklearn.utils import _safe_indexing

from workflow_lib.trees.form import Model, Table

ENCODERS = (OneHotEncoder, OrdinalEncoder, TargetEncoder)

Column = TypeVar("Column")
"""Whatever a format knows of one column."""

Convert = Callable[[Model, list[Column]], list[Column]]
"""From a step that computes something, and the columns that it takes, to those that it gives."""


def through_steps(
    steps: Sequence[Model], X: Table, columns: list[Column], convert: Convert
) -> list[Column]:
    """The columns that reach the trees, from one entry for each column of `X`."""
    fitted = getattr(steps[0], "feature_names_in_", None) if steps else None
    if fitted is not None and isinstance(X, pd.DataFrame):
        # A ColumnTransformer takes them in any order, and does without those that it drops.
        columns = [columns[position] for position in X.columns.get_indexer(fitted)]
    for step in steps:
        columns = _through(step, columns, convert)
    return columns


def _through(step: Model, columns: list[Column], convert: Convert) -> list[Column]:
    if step == "drop" or not columns:
        return []
    if _changes_no_value(step):
        return columns
    if isinstance(step, FrozenEstimator):
        return _through(step.estimator, columns, convert)
    if isinstance(step, Pipeline):
        for _, part in step.steps:
            columns = _through(part, columns, convert)
        return columns
    if isinstance(step, SelectorMixin):
        return [columns[position] for position in step.get_support(indices=True)]
    if isinstance(step, FeatureUnion) and not step.transformer_weights:
        return [
            new for _, part in step.transformer_list for new in _through(part, columns, convert)
        ]
    if isinstance(step, ColumnTransformer) and not step.transformer_weights:
        return [
            new
            for _, part, chosen in step.transformers_
            for new in _through(part, [columns[i] for i in _positions(step, chosen)], convert)
        ]
    return convert(step, columns)


def _changes_no_value(step: Model) -> bool:
    if type(step) is StandardScaler:
        return not step.with_mean and not step.with_std
    if type(step) is FunctionTransformer:
        return step.func in (None, np.expand_dims) or _converts(step, np.asarray, "float64")
    return step is None or step == "passthrough"


def spells_cells(step: Model) -> bool:
    """Whether it turns cells of any type into their texts, as a student's encoder may."""
    return _converts(step, np.asarray, "str")


def counts_seconds(step: Model) -> bool:
    """Whether it turns dates or durations into whole seconds, as a student's encoder may."""
    return _converts(step, np.asarray, "datetime64[s]", "timedelta64[s]")


def _converts(step: Model, function: object, *dtypes: str) -> bool:
    if type(step) is not FunctionTransformer or step.func is not function:
        return False
    return (step.kw_args or {}).get("dtype") in dtypes


def _positions(step: ColumnTransformer, chosen: object) -> np.ndarray:
    """The positions of columns that are chosen by name, by number, by a mask or by a slice."""
    names = getattr(step, "feature_names_in_", None)
    positions = pd.DataFrame([np.arange(step.n_features_in_)], columns=names)
    chosen = chosen.data if isinstance(chosen, UserList) else chosen
    return np.ravel(_safe_indexing(positions, chosen, axis=1))


def encoded_widths(encoder: Model) -> list[int]:
    """How many columns one of the `ENCODERS` gives for each that it takes."""
    count = len(encoder.categories_)
    if not isinstance(encoder, OneHotEncoder):
        return [len(encoder.classes_) if _per_class(encoder) else 1] * count
    rare = getattr(encoder, "infrequent_categories_", [None] * count)
    dropped = [None] * count if encoder.drop_idx_ is None else encoder.drop_idx_
    return [
        len(known) - (0 if merged is None else len(merged) - 1) - (drop is not None)
        for known, merged, drop in zip(encoder.categories_, rare, dropped, strict=True)
    ]


def _per_class(encoder: Model) -> bool:
    return isinstance(encoder, TargetEncoder) and encoder.target_type_ == "multiclass"


def without_gaps(categories: Sequence[object] | np.ndarray) -> list[object]:
    return [value for value in pd.Series(categories, dtype=object).tolist() if not pd.isna(value)]


def unseen_among(categories: Sequence[object]) -> object:
    """A category of the same kind that is none of these."""
    if all(isinstance(value, int | float | np.number) for value in categories):
        return 2 * max((abs(value) for value in categories), default=0) + 1  # type: ignore[arg-type]
    return max(map(str, categories)) + "?"


def step_name(step: Model) -> str:
    function = getattr(getattr(step, "func", None), "__name__", None)
    return type(step).__name__ + (f"({function})" if function else "")
