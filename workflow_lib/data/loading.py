"""From a located source to a `Dataset`."""

from dataclasses import replace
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
    credit = source.recipe.get("credit", "")
    if source.path is None:
        return replace(_generated(source.recipe), credit=credit)
    if source.holds_votes:  # All folds are checked. The first gives a column per member.
        given, *_ = (load_votes(source, at) for at in range(len(source.folds)))
        X, y = given.held_out.predictions.T.astype(float), given.held_out.y
        coded = np.ones(len(given.members), bool)
        return Dataset(X, y, given.classes, given.members, coded, given.groups, credit, given.notes)
    reading = Reading.of_recipe(source.recipe)
    table = read_table(Path(source.path), reading, source.recipe.get("label_is_last", False))
    y, classes, features = table.labels, [], table.features
    with about(source.path):
        check_task(y, table.label)
        if (rows := source.recipe.get("rows", len(y))) != len(y):
            raise UserError(f"it has {len(y):,} rows, but `rows` expects {rows:,}; see `sample`.")
    X, coded = np.empty(features.shape), np.array([own == "category" for own in features.dtypes])
    for column, (_, values) in enumerate(features.items()):
        X[:, column] = values.cat.codes.where(values.notna()) if coded[column] else values
    if not source.is_regression:
        y, classes = pd.factorize(y, sort=True)
        y = y.astype(CLASS_CODE)
    return Dataset(X, y, list(classes), list(features), coded, table.groups, credit, table.notes)


def _generated(recipe: dict[str, Any]) -> Dataset:
    name, rows = recipe["generator"], recipe["rows"]
    check_shape(rows, 1)
    X, y = generate(name, rows, named_rng(recipe["seed"], name, "generator"))
    check_task(y.astype(str), name)
    classes, columns = list(map(str, range(y.max() + 1))), [f"x{at + 1}" for at in range(len(X.T))]
    coded, notes = np.zeros(len(columns), bool), [f"Drawn from the generator {name}."]
    return Dataset(X, y.astype(CLASS_CODE), classes, columns, coded, notes=notes)
