"""A data file's columns and labels, in the names, order and types that a model was fitted on.

The model's encoders and classes say what a cell is. Where they are silent, numbers are read as in
any data file, and text stays as it is written.
"""

import io
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from workflow_lib.cli.fitted_columns import FittedColumn, fitted_columns
from workflow_lib.core.errors import UserError, about
from workflow_lib.core.words import quoted
from workflow_lib.data.columns import ColumnTyper
from workflow_lib.data.formats.detection import read_grid
from workflow_lib.data.grid import Grid
from workflow_lib.data.labels import find_label, keep_labelled, read_targets
from workflow_lib.data.notation import spelling, tidy
from workflow_lib.data.spec import Reading
from workflow_lib.data.table import typed_features
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import classes_of, rows_of

TRUTHS = {"true": True, "false": False}
# What pandas reads as missing, besides our own markers.
PANDAS_MISSING = re.compile(r"None|#NA|#N/A N/A|-NaN|-nan|-?1\.#(IND|QNAN)")


def read_for(
    model: Model, path: Path, reading: Reading, labelled: bool = True, training: Path | None = None
) -> tuple[Table, np.ndarray | None, list[str]]:
    """The rows, their labels if `labelled`, and notes on how they were read.

    Columns are found by name if the model knows names, and else taken in the file's order. The
    `training` file tells whether a libsvm file's indices start from 0.
    """
    names, fitted = fitted_columns(model)
    with about(path):
        grid = read_grid(path, reading, {*map(tidy, names)})
        if grid.format == "libsvm":
            start = read_grid(training, reading).names[1] if training else None
            _widen(grid, len(fitted), from_zero=start == "0" or "0" in names)
        apart = {
            grid.find(own, "drop") for own in [*reading.drop, reading.group] if own is not None
        }
        found = _by_name(grid, names, apart)
        grid.label_is_last = True
        label = find_label(grid, reading.label, {*apart, *found}) if labelled else grid.label
        columns = found or _in_order(grid, reading, apart, label, len(fitted))
        y = _labels(grid, label or 0, classes_of(model), reading) if labelled else None
        typer = ColumnTyper(grid, reading)
        cells = [_cells(typer, *pair) for pair in zip(columns, fitted, strict=True)]
        X = pd.DataFrame(dict(zip(names or columns, cells, strict=True)), copy=False)
        X = X if names or any(own.native for own in fitted) else X.to_numpy()
        try:
            rows_of(model, X)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise UserError(f"the model cannot take these rows: {error}") from None
    return X, y, grid.notes + typer.notes()


def stacked(first: Table, second: Table) -> Table:
    """Two results of `read_for`, one below the other."""
    both = [first, second]
    return pd.concat(both, ignore_index=True) if hasattr(first, "iloc") else np.vstack(both)


def _widen(grid: Grid, width: int, from_zero: bool) -> None:
    """Add the indices that a libsvm file never uses."""
    zeros = pa.chunked_array([np.zeros(len(grid.lines))])
    first = 0 if from_zero or "0" in grid.names else 1
    for at, name in enumerate(map(str, range(first, first + width)), 1):
        if grid.names[at : at + 1] != [name]:
            grid.names.insert(at, name)
            grid.columns.insert(at, zeros)
    grid.written = grid.names


def _by_name(grid: Grid, names: list[str], apart: Collection[int]) -> list[int]:
    def as_pandas(header: list[str]) -> list[str]:
        """With "x.1" for a second "x"."""
        line = pd.DataFrame(columns=header).to_csv(index=False, quoting=1)
        return list(pd.read_csv(io.StringIO(line)).columns) if header else []

    # LightGBM stores a name's spaces as underscores.
    forms = [[name.replace(" ", "_") for name in grid.names], grid.names, as_pandas(grid.written)]
    position = {name: at for own in forms for at, name in enumerate(own) if at not in apart}
    wanted = [name if name in position else tidy(name) for name in names]
    if absent := [name for name in wanted if name not in position]:
        present = quoted(name for at, name in enumerate(grid.names) if at not in apart)
        raise UserError(f"the model needs the columns {quoted(absent)}, but it has {present}.")
    return [position[name] for name in wanted]


def _in_order(
    grid: Grid, reading: Reading, apart: Collection[int], label: int | None, width: int
) -> list[int]:
    columns = [at for at in range(len(grid.names)) if at != label and at not in apart]
    if len(columns) > width and grid.format != "libsvm":
        spare = replace(grid, columns=grid.columns.copy(), notes=[])
        columns = list(map(grid.names.index, typed_features(spare, reading, columns)))
        grid.notes += [note for note in spare.notes if note.startswith("Dropped")]
    if len(columns) != width:
        besides = "" if label is None else f" besides the label {grid.names[label]!r}"
        raise UserError(
            f"it has {len(columns)} features{besides}, but the model takes {width} and knows no "
            "names to find them by. Use --drop or --keep; `ensprune inspect` lists the columns."
        )
    return columns


def _labels(grid: Grid, column: int, classes: np.ndarray | None, reading: Reading) -> np.ndarray:
    """Numbers for regression, and else the values in `classes`."""
    if classes is None:
        return read_targets(grid, column, reading)
    codes, texts = grid.distinct(column, str)
    known = {own: at for at, own in enumerate(classes.tolist())}
    spelled = {spelling(str(own)): at for own, at in known.items()}

    def position(text: str) -> int:
        plain = spelling(text)
        number = pd.to_numeric(TRUTHS.get(plain.lower(), plain.replace(",", ".")), errors="coerce")
        return known.get(text, spelled.get(plain, known.get(number, -1)))

    positions = np.array(list(map(position, texts)))
    missing = np.array([_is_missing(text, reading, [*texts[positions >= 0]]) for text in texts])
    if unknown := sorted(texts[(positions < 0) & ~missing]):
        raise UserError(
            f"the label {grid.names[column]!r} holds {quoted(unknown)}, but the model's classes "
            f"are {quoted(known)}. Check --label."
        )
    keep_labelled(grid, column, ~missing[codes])
    return classes[positions[codes][~missing[codes]]]


def _is_missing(text: str, reading: Reading, known: Collection[object]) -> bool:
    """The user's markers overrule what the model knows, and that overrules the usual ones."""
    if reading.missing is not None:
        return tidy(text) in reading.missing or (not tidy(text) and text not in known)
    usual = tidy(text) in reading.markers or PANDAS_MISSING.fullmatch(text) is not None
    return usual and text not in known


def _cells(typer: ColumnTyper, column: int, fitted: FittedColumn) -> pd.Series:
    grid, known = typer.grid, pd.Index(fitted.known).dropna().unique()
    cells = _numbers(typer, column, known) if fitted.takes_numbers else None
    if cells is None:
        is_stored = grid.columns[column].type != "string" and not fitted.words
        cells = grid.columns[column].to_pandas() if is_stored else _texts(typer, column, fitted)
    if fitted.numeric and known.empty and pd.api.types.infer_dtype(cells) == "string":
        raise UserError(
            f"the cells of {grid.names[column]!r} hold text, but the model takes numbers there. "
            "Encode them as for training, or save the model in a Pipeline with its encoder."
        )
    if len(known) > 1 and len(new := cells[~cells.isin(known)].dropna().unique()):
        grid.notes.append(f"The model never saw {quoted(new)} in {grid.names[column]!r}.")
    if fitted.native:
        return pd.Series(pd.Categorical.from_codes(known.get_indexer(cells), known))
    return cells


def _numbers(typer: ColumnTyper, column: int, known: pd.Index) -> pd.Series | None:
    typer.grid.strings.discard(column)
    if (numbers := typer.numbers(column)) is None:
        return None
    if len(known):  # pandas' parser may miss the last digit of a float.
        values = pd.Index(known, dtype=float).sort_values()
        nearest = values.to_numpy()[values.get_indexer(np.nan_to_num(numbers), method="nearest")]
        numbers = np.where(np.isclose(numbers, nearest, rtol=1e-15, atol=0), nearest, numbers)
    return pd.Series(numbers, copy=False)


def _texts(typer: ColumnTyper, column: int, fitted: FittedColumn) -> pd.Series:
    """As written where the model knows texts, and else typed as pandas would type them."""
    grid, words = typer.grid, fitted.words
    codes, texts = grid.distinct(column, str)
    if not words.intersection(texts):  # A file that pads every cell means the same categories.
        spelled = {tidy(own): own for own in words}
        texts = np.array([spelled.get(tidy(text), text) for text in texts], dtype=object)
    declared = {*(texts if column in grid.strings else grid.nominal.get(column, ()))} - {""} | words
    gaps = np.array([_is_missing(text, typer.reading, declared) for text in texts])
    typer.markers.update(texts[gaps])
    gap = None if words and any(own is None for own in fitted.known) else np.nan
    values = pd.Series(np.where(gaps, np.array(gap), texts), dtype=object)
    plain = values.map(tidy, na_action="ignore").astype(object)
    truths = plain.map(lambda text: TRUTHS.get(str(text).lower(), np.nan))
    if not words and truths.count() == values.count() > 0:
        values = truths.astype(object if fitted.known or gaps.any() else bool)
    elif any(isinstance(own, np.datetime64 | pd.Timestamp) for own in fitted.known[:1]):
        values = pd.to_datetime(plain, errors="coerce")
    elif not words and column not in grid.strings:
        is_plain = typer.plain(column) is not None  # Then a comma is a decimal mark.
        with suppress(ValueError):
            values = pd.to_numeric(plain.replace(",", ".", regex=True) if is_plain else plain)
    return values.take(codes).reset_index(drop=True)
