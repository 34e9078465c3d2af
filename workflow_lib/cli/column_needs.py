"""What the last models need of each column: numbers, or categories in their library's way."""

import numpy as np
import pandas as pd

from workflow_lib.cli.category_lists import FileColumn, placed_lists
from workflow_lib.cli.fitted_columns import FittedColumn
from workflow_lib.cli.model_inputs import final_models, package_of
from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.columns import ColumnTyper
from workflow_lib.data.notation import is_gap, tidy
from workflow_lib.trees.form import Model
from workflow_lib.trees.library import Categories
from workflow_lib.trees.models import stored_categories

COMPARED_ROWS = 2000


def column_needs(
    model: Model, names: list[str], typer: ColumnTyper, positions: list[int]
) -> list[FittedColumn]:
    """What each of the model's columns must hold.

    The training file, which has them at `positions`, settles what a model's file leaves open.
    """
    columns = [FittedColumn() for _ in positions]
    in_file = dict(zip(columns, positions, strict=True))
    for final, own in final_models(model, columns, names):
        package = package_of(final)
        places = [in_file.get(column) for column in own]
        if package is None:
            continue
        if package == "lightgbm":
            categories = _of_lightgbm(getattr(final, "booster_", final), typer, places)
        elif package == "xgboost":
            categories = _of_xgboost(final, typer, places)
        else:
            categories = stored_categories(final)
        hashed = _of_catboost(final) if package == "catboost" else set()
        for at, column in enumerate(own):
            if at in categories:
                column.take_as_categories(categories[at])
            elif at in hashed:
                column.hashed = True
            else:
                column.numeric = True
    return columns


def _of_lightgbm(booster: Model, typer: ColumnTyper, places: list[int | None]) -> Categories:
    if not booster.pandas_categorical:
        return {}
    return placed_lists(booster, [None if at is None else _sampled(typer, at) for at in places])


def _sampled(typer: ColumnTyper, column: int) -> FileColumn:
    grid = typer.grid
    rows = np.arange(0, len(grid.lines), len(grid.lines) // COMPARED_ROWS + 1)
    cells = grid.columns[column].take(rows).drop_null().to_pylist()
    filled = pd.Series([text for text in map(tidy, map(str, cells)) if not is_gap(text)])
    asked = column in {grid.find(own, "categorical") for own in typer.reading.categorical}
    return FileColumn(grid.names[column], filled.value_counts(normalize=True), asked)


def _of_catboost(model: Model) -> set[int]:
    return {*model.get_cat_feature_indices(), *model.get_text_feature_indices()}


def _of_xgboost(model: Model, typer: ColumnTyper, places: list[int | None]) -> Categories:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    if not booster.get_categories().empty():
        return stored_categories(model)
    # Only an array's numbers have the type "q", and an array's categories were codes already.
    if booster.feature_names and "q" not in (booster.feature_types or ()):
        _check_codes(booster, typer, places)
    return {}


def _check_codes(booster: Model, typer: ColumnTyper, places: list[int | None]) -> None:
    """XGBoost before 3.1 learned pandas' codes of categories, and did not store their values."""
    for kind, column in zip(booster.feature_types or (), places, strict=False):
        if kind != "c" or column is None:
            continue
        numbers = typer.numbers(column)
        values = [] if numbers is None else np.unique(numbers[~np.isnan(numbers)]).tolist()
        if not values or values != list(range(len(values))):
            name = typer.grid.names[column]
            raise UserError(
                f"this XGBoost model takes {name!r} as categories, but has not stored them, as "
                "versions before 3.1 did not. It knows only their codes 0, 1, 2 and so on, and the "
                f"file has {quoted(sorted(typer.grid.distinct(column)[1]))}. Write the column's "
                "`.cat.codes` to the file, shrink the model in Python on its own frame, or fit it "
                "again with XGBoost 3.1 or newer."
            )
