"""From a located source to a `Dataset`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError, about
from workflow_lib.core.seeds import named_rng
from workflow_lib.core.votes import CLASS_CODE
from workflow_lib.data.dataset import Dataset, Source
from workflow_lib.data.generators import generate
from workflow_lib.data.labels import check_task
from workflow_lib.data.limits import check_shape
from workflow_lib.data.spec import Reading
from workflow_lib.data.table import read_table
from workflow_lib.data.vote_files import load_votes


def load_dataset(source: Source) -> Dataset:
    """Read the source, refusing what no pool could be trained on."""
    recipe = source.recipe
    if source.path is None:
        return _generated(recipe)
    if source.holds_votes:
        folds = [
            load_votes(source, at).as_dataset(recipe.get("credit", ""))
            for at in range(len(source.folds))
        ]
        return folds[0]
    table = read_table(Path(source.path), Reading.of_recipe(recipe))
    with about(source.path):
        check_task(table.labels, table.label)
        if recipe.get("rows", len(table.labels)) != len(table.labels):
            raise UserError(
                f"it has {len(table.labels):,} rows, but `rows` expects {recipe['rows']:,}. "
                "To use fewer rows, set `sample`."
            )
    X = np.empty(table.features.shape)
    categorical = np.zeros(X.shape[1], dtype=bool)
    for column, (_, values) in enumerate(table.features.items()):
        categorical[column] = isinstance(values.dtype, pd.CategoricalDtype)
        X[:, column] = values.cat.codes.where(values.notna()) if categorical[column] else values
    y, classes = table.labels, []
    if not source.is_regression:
        y, classes = pd.factorize(table.labels, sort=True)
        y = y.astype(CLASS_CODE)
    return Dataset(
        X,
        y,
        list(classes),
        list(table.features),
        categorical,
        table.groups,
        recipe.get("credit", ""),
        table.notes,
    )


def _generated(recipe: dict[str, Any]) -> Dataset:
    name, rows = recipe["generator"], recipe["rows"]
    check_shape(rows, 1)
    X, y = generate(name, rows, named_rng(recipe["seed"], name, "generator"))
    check_task(y.astype(str), name)
    return Dataset(
        X,
        y.astype(CLASS_CODE),
        [str(code) for code in range(y.max() + 1)],
        [f"x{column + 1}" for column in range(X.shape[1])],
        np.zeros(X.shape[1], dtype=bool),
        credit=recipe.get("credit", ""),
        notes=[f"Drawn from the generator {name}."],
    )
