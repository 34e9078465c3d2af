"""What a fitted model's steps say about each of its input columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer

from workflow_lib.trees.form import Model


@dataclass(eq=False)
class FittedColumn:
    """What the cells of one column must be.

    Attributes
    ----------
    known : list
        The values that encoders, imputers and trees look for.
    numeric : bool
        The cells reach a step that computes with them.
    native : bool
        Trees take them as pandas categories.
    hashed : bool
        CatBoost takes them as categories: any text or whole number, but no gap.
    """

    known: list[object] = field(default_factory=list)
    numeric: bool = False
    native: bool = False
    hashed: bool = False

    def take_as_categories(self, values: Sequence[object]) -> None:
        self.known += values
        self.native = True

    @property
    def words(self) -> set[str]:
        return {own for own in self.known if isinstance(own, str)}

    @property
    def takes_numbers(self) -> bool:
        """As float64, which would merge whole numbers of 17 digits."""
        known = pd.Index(self.known).dropna().infer_objects()
        exact = known.dtype.kind == "f" or (known.dtype.kind in "iu" and abs(known).max() < 2**53)
        return bool(exact) if len(known) else self.numeric and not self.hashed


def through(steps: Sequence[Model], columns: list[FittedColumn]) -> list[FittedColumn]:
    """Record what the steps know, and return their output. A changed column is a new one."""
    for step in steps:
        if isinstance(step, Pipeline):
            columns = through([own for _, own in step.steps], columns)
        elif isinstance(step, FrozenEstimator):
            columns = through([step.estimator], columns)
        elif step == "drop" or getattr(step, "n_features_in_", len(columns)) != len(columns):
            return []
        elif isinstance(step, ColumnTransformer):
            columns = _through_branches(step, columns)
        elif isinstance(step, FeatureUnion):
            outputs = [through([own], columns) for _, own in step.transformer_list]
            columns = [column for own in takewhile(len, outputs) for column in own]
        elif hasattr(step, "transform") and not _is_identity(step):
            columns = _through_one(step, columns)
    return columns


def _is_identity(step: Model) -> bool:
    return isinstance(step, FunctionTransformer) and step.func is None


def _through_branches(step: ColumnTransformer, columns: list[FittedColumn]) -> list[FittedColumn]:
    positions = pd.Series(range(len(columns)), getattr(step, "feature_names_in_", None))
    outputs = []
    for name, branch, key in step.transformers_:
        ends = [key.start, key.stop] if isinstance(key, slice) else np.ravel(key)
        by_name = any(isinstance(end, str) for end in ends)
        chosen = np.ravel(positions.loc[key] if by_name else positions.iloc[key])
        own = through([branch], [columns[at] for at in chosen]) if len(chosen) else []
        width = step.output_indices_[name].stop - step.output_indices_[name].start
        outputs += own if len(own) == width else [FittedColumn() for _ in range(width)]
    return outputs


def _through_one(step: Model, columns: list[FittedColumn]) -> list[FittedColumn]:
    for column, values in zip(columns, getattr(step, "categories_", ()), strict=False):
        column.known += list(values)
    # Imputers and selectors pass cells on as they are. What a user's code does is unknown.
    if hasattr(step, "missing_values") or hasattr(step, "get_support"):
        for column in columns:
            column.known += [
                own for own in [vars(step).get("missing_values")] if isinstance(own, str)
            ]
            column.numeric |= vars(step).get("strategy") not in ("most_frequent", "constant")
        names = getattr(step, "feature_names_in_", [f"x{at}" for at in range(len(columns))])
        named = dict(zip(names, columns, strict=True))
        return [named.get(name, FittedColumn()) for name in step.get_feature_names_out(names)]
    if type(step).__module__.startswith("sklearn.") and not hasattr(step, "categories_"):
        for column in columns:
            column.numeric |= not (hasattr(step, "func") or hasattr(step, "analyzer"))
    return []
