"""A data file's columns and labels, in the names, order and types that a model was fitted on."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.spec import Reading
from workflow_lib.data.table import Table, about, read_table
from workflow_lib.pools.refusals import unwrapped
from workflow_lib.shrinking.model_files import parts_of
from workflow_lib.shrinking.models import forest_rows

TRUTHS = {"true": True, "false": False}


def read_for(model: Any, path: Path, reading: Reading) -> tuple[Any, np.ndarray, list[str]]:
    """The rows, their labels, and notes on how they were read.

    Columns are found by name if the model knows names, and else taken in the file's order.
    """
    names = list(getattr(model, "feature_names_in_", ()))
    table = _table(model, path, reading, names)
    with about(path):
        if absent := [name for name in names if name.strip() not in table.features]:
            raise UserError(
                f"the model needs the columns {quoted(absent)}, which are not among the "
                f"features. The label is {table.label!r}; check --label and --drop."
            )
        steps = unwrapped(model)[1]
        known = _categories(steps)
        frame = pd.DataFrame(
            {
                name: _like_model(table.features[name.strip()], known.get(name), reading)
                for name in names or table.features
            }
        )
        if not steps and len(text := frame.select_dtypes(object).columns):
            raise UserError(
                f"the columns {quoted(text)} hold text, but the forest takes numbers. Encode "
                "them as for training, or save the forest in a Pipeline with its encoder."
            )
        X = frame if names else frame.to_numpy()
        try:
            forest_rows(model, X)
        except (ValueError, TypeError, KeyError) as error:
            raise UserError(f"the model cannot take these rows: {error}") from None
        return X, table.labels_like(model.classes_), table.notes


def stacked(first: Any, second: Any) -> Any:
    """Two results of `read_for`, one below the other."""
    both = [first, second]
    return pd.concat(both, ignore_index=True) if hasattr(first, "iloc") else np.vstack(both)


def _table(model: Any, path: Path, reading: Reading, names: list[str]) -> Table:
    """The reader drops what looks like ids. Read again if the model was fitted on those."""
    table, width = read_table(path, reading), getattr(model, "n_features_in_", None)
    guessed = [name for name in table.dropped if name not in reading.drop]
    if names:
        wanted = [name for name in guessed if name in map(str.strip, names)]
    else:
        wanted = guessed if table.features.shape[1] + len(guessed) == width else []
    if wanted:
        table = read_table(path, reading.model_copy(update={"keep": [*reading.keep, *wanted]}))
    if not names and width not in (None, table.features.shape[1]):
        raise UserError(
            f"{path}: it has {table.features.shape[1]} features besides the label "
            f"{table.label!r}, but the model takes {width} and knows no names to find them by. "
            "Use --drop or --keep; `ensprune inspect` lists the columns."
        )
    return table


def _categories(steps: tuple[Any, ...]) -> dict[str, np.ndarray]:
    """The values that the model's encoders know, by column."""
    known: dict[str, np.ndarray] = {}
    for part in parts_of(steps):
        chain = [step for _, step in part.steps] if isinstance(part, Pipeline) else [part]
        names = getattr(chain[0], "__dict__", {}).get("feature_names_in_", ())
        for step in chain:
            categories = getattr(step, "__dict__", {}).get("categories_", ())
            if len(categories) == len(names):
                known |= zip(names, categories, strict=True)
    return known


def _like_model(column: pd.Series, categories: np.ndarray | None, reading: Reading) -> pd.Series:
    """Text as objects, true and false as booleans, and categories as the encoder spells them."""
    texts = [] if categories is None else [value for value in categories if isinstance(value, str)]
    if texts:
        keys = [text.strip() for text in texts]
        if not isinstance(column.dtype, pd.CategoricalDtype):  # Such as "01", read as a number.
            keys = pd.to_numeric(keys, errors="coerce").tolist()
        spelled = dict(zip(keys, texts, strict=True))
        values = column.astype(object).map(lambda x: spelled.get(x, x), na_action="ignore")
        markers = [text for text in texts if text.strip() in reading.markers]
        return (values.fillna(markers[0]) if len(markers) == 1 else values).astype(object)
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if {str(value).lower() for value in column.cat.categories} <= TRUTHS.keys():
        truths = column.astype(object).map(lambda value: TRUTHS.get(str(value).lower(), np.nan))
        return truths.astype(float if truths.hasnans else bool)
    try:
        return column.astype(object).astype(float)
    except ValueError:
        return column.astype(object)
