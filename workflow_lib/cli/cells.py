"""A file's cells as the values that a model saw in training.

The model's encoders and classes say what a cell is. Where they are silent, numbers are read as in
any data file, and text stays as it is written.
"""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workflow_lib.cli.fitted_columns import FittedColumn
from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.columns import ColumnTyper
from workflow_lib.data.grid import Grid
from workflow_lib.data.labels import keep_labelled
from workflow_lib.data.notation import spelling, tidy
from workflow_lib.data.spec import Reading

TRUTHS = {"true": True, "false": False}
# What pandas reads as missing, besides our own markers.
PANDAS_MISSING = re.compile(r"None|#NA|#N/A N/A|-NaN|-nan|-?1\.#(IND|QNAN)")
ENCODING_ADVICE = "If letters look wrong, name the file's code page, as in --encoding cp1250."
FEWEST_UNSEEN = 5


@dataclass(frozen=True)
class UnseenLimits:
    """The shares of a column that may hold categories which the model lacks.

    A value that comes once is to be expected among many categories, so it counts only `in_all`.
    """

    repeated: float
    in_all: float


IN_TRAINING = UnseenLimits(repeated=0.1, in_all=0.5)
IN_HELD_OUT = UnseenLimits(repeated=0.5, in_all=1.0)


def read_cells(
    typer: ColumnTyper, column: int, fitted: FittedColumn, limits: UnseenLimits = IN_TRAINING
) -> pd.Series:
    """One column, in the type that the model takes."""
    grid = typer.grid
    known = pd.Index(fitted.known).dropna().unique()
    cells = _numbers(typer, column, known) if fitted.takes_numbers else None
    if cells is None and grid.columns[column].type != "string" and not fitted.words:
        cells = grid.columns[column].to_pandas()
    elif cells is None and fitted.hashed and known.empty:
        cells = _texts_for_catboost(grid, column)
    elif cells is None:
        cells = _texts(typer, column, fitted)
    if fitted.numeric and known.empty and pd.api.types.infer_dtype(cells) == "string":
        raise UserError(
            f"the cells of {grid.names[column]!r} hold text, but the model takes numbers there. "
            "Encode them as for training, or save the model in a Pipeline with its encoder."
        )
    if len(known) > 1:
        _check_unseen(typer, column, cells, known, limits)
    if fitted.native:
        return pd.Series(pd.Categorical.from_codes(known.get_indexer(cells), known))
    if fitted.hashed and cells.dtype == np.float64 and (cells % 1 == 0).all():
        return cells.astype(np.int64)
    return cells


def read_classes(grid: Grid, column: int, classes: np.ndarray, reading: Reading) -> np.ndarray:
    """The label as values of `classes`. Rows without one leave the grid."""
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
            f"are {quoted(known)}. Check --label.{encoding_advice(grid)}"
        )
    keep_labelled(grid, column, ~missing[codes])
    return classes[positions[codes][~missing[codes]]]


def encoding_advice(grid: Grid) -> str:
    return f" {ENCODING_ADVICE}" if grid.guessed_code_page else ""


def _is_missing(text: str, reading: Reading, known: Collection[object]) -> bool:
    """The user's markers overrule what the model knows, and that overrules the usual ones."""
    if reading.missing is not None:
        return tidy(text) in reading.missing or (not tidy(text) and text not in known)
    usual = tidy(text) in reading.markers or PANDAS_MISSING.fullmatch(text) is not None
    return usual and text not in known


def _check_unseen(
    typer: ColumnTyper, column: int, cells: pd.Series, known: pd.Index, limits: UnseenLimits
) -> None:
    """Note new categories, and refuse those that are more likely misread than new."""
    grid = typer.grid
    unseen = cells[~cells.isin(known)].value_counts()
    if unseen.empty:
        return
    name = grid.names[column]
    lacking = known[~known.isin(cells)]
    are_many = unseen.sum() >= FEWEST_UNSEEN and (
        unseen[unseen > 1].sum() > limits.repeated * len(cells)
        or unseen.sum() > limits.in_all * len(cells)
    )
    is_kept = column in {grid.find(own, "keep") for own in typer.reading.keep}
    if not is_kept and (are_many or _are_misspelt(grid, unseen.index, lacking)):
        raise UserError(
            f"{unseen.sum():,} of the {len(cells):,} cells of {name!r} match no category of the "
            f"model, such as {quoted(unseen.index)}. It knows "
            f"{quoted(lacking.append(known).unique())}. {ENCODING_ADVICE} If they really are new, "
            f"add --keep {name!r}."
        )
    grid.notes.append(f"The model never saw {quoted(unseen.index)} in {name!r}.")


def _are_misspelt(grid: Grid, unseen: pd.Index, lacking: pd.Index) -> bool:
    """Whether new cells seem to stand for the model's categories that the file is `lacking`."""
    new = {str(own).casefold() for own in unseen}
    absent = {own.casefold() for own in lacking if isinstance(own, str)}
    both_accented = not "".join(new).isascii() and not "".join(absent).isascii()
    return bool(new & absent) or (grid.guessed_code_page and both_accented)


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
    grid = typer.grid
    words = fitted.words
    codes, texts = grid.distinct(column, str)
    texts = _respelled(texts, words, typer.reading)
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
        values = pd.to_datetime(plain, errors="coerce", format="ISO8601")
        unread = (values.isna() & plain.notna()).to_numpy()[codes]
        grid.refuse(column, np.flatnonzero(unread), ". Write dates as 2024-01-31.")
    elif not words and column not in grid.strings:
        is_plain = typer.plain(column) is not None  # Then a comma is a decimal mark.
        with suppress(ValueError):
            values = pd.to_numeric(plain.replace(",", ".", regex=True) if is_plain else plain)
    return values.take(codes).reset_index(drop=True)


def _respelled(texts: np.ndarray, words: set[str], reading: Reading) -> np.ndarray:
    """A text is a word if only its spaces or its accents' form differ, and no other is as near."""
    alike = Counter(map(_as_seen, words))
    spelled = {_as_seen(word): word for word in words if alike[_as_seen(word)] == 1}
    as_written = words | reading.markers
    own = [text if text in as_written else spelled.get(_as_seen(text), text) for text in texts]
    return np.array(own, dtype=object)


def _as_seen(text: str) -> str:
    return " ".join(tidy(text).split())


def _texts_for_catboost(grid: Grid, column: int) -> pd.Series:
    """It stores only the hashes of texts, so each stays as written, even one that marks a gap."""
    codes, texts = grid.distinct(column, str)
    values = pd.Series(texts, dtype=object)
    if column not in grid.strings and values.str.fullmatch(r"0|-?[1-9]\d{0,17}").all():
        values = values.astype(np.int64)
    elif column not in grid.strings and values.isin(["True", "False"]).all():
        values = values == "True"
    return values.take(codes).reset_index(drop=True)
