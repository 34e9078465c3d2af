"""Any data file, as typed features and labels."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from workflow_lib.core.errors import UserError, about
from workflow_lib.core.words import quoted
from workflow_lib.data.columns import ColumnTyper
from workflow_lib.data.formats.detection import read_grid
from workflow_lib.data.grid import Grid, threads
from workflow_lib.data.labels import (
    find_label,
    free_columns,
    likely_labels,
    read_labels,
    read_targets,
)
from workflow_lib.data.notation import readings, spelling
from workflow_lib.data.spec import Reading

NEARLY_ALL = 0.9
FEWEST_ROWS = 10  # Below this, categories are all distinct by chance.
ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|index|idx|key|row|row ?names|nr|no\.?|#"
    r"|unnamed:? ?\d+|__index_level_\d+__)|.*[a-z](Id|ID)"
)

# Not a Series, whose overhead adds up in a wide table.
Values: TypeAlias = np.ndarray | pd.Categorical


@dataclass(frozen=True)
class Table:
    """A file as it was read. `notes` say what was dropped, retyped or assumed."""

    format: str
    features: pd.DataFrame  # float64 with NaN for missing cells, or sorted categories.
    labels: np.ndarray  # Text, with whole numbers spelled as "1"; float64 for regression.
    label: str
    groups: np.ndarray | None
    dropped: list[str]
    notes: list[str]


def read_table(path: Path, reading: Reading | None = None, label_is_last: bool = False) -> Table:
    """Read a file of any supported format. `labels.check_task` says if it can be learned."""
    reading = reading or Reading()
    with about(path):
        grid = read_grid(path, reading)
        grid.label_is_last |= label_is_last
        column, labels, groups, rest = assign_roles(grid, reading)
        features = pd.DataFrame(typed_features(grid, reading, rest), copy=False)
    classes = sorted(set(labels)) if labels.dtype == object else []
    folded = Counter(map(str.casefold, classes))
    if alike := [label for label in classes if folded[label.casefold()] > 1]:
        grid.notes.append(f"Classes that differ only by case stay apart: {quoted(alike)}.")
    dropped = [name for at, name in enumerate(grid.names) if at != column and name not in features]
    return Table(grid.format, features, labels, grid.names[column], groups, dropped, grid.notes)


def assign_roles(
    grid: Grid, reading: Reading
) -> tuple[int, np.ndarray, np.ndarray | None, list[int]]:
    """The label's column and values, the groups, and the other columns that are not dropped."""
    dropped = {grid.find(column, "drop") for column in reading.drop}
    group = None if reading.group is None else grid.find(reading.group, "group")
    apart = dropped if group is None else dropped | {group}
    label = find_label(grid, reading.label, apart)
    if label is None:
        likely = likely_labels(grid, free_columns(grid, apart), reading.task == "regression")
        raise UserError(
            f"it does not say which column is the label. Set `label`; the likely columns are "
            f"{quoted(likely)}. `label: -1` takes the last column, in every file of a folder too."
        )
    if label in apart:
        raise UserError(f"{grid.names[label]!r} is the label: take it out of `drop` or `group`.")
    labels = (read_targets if reading.task == "regression" else read_labels)(grid, label, reading)
    if dropped:
        grid.notes.append(f"Dropped as asked: {quoted(grid.names[at] for at in sorted(dropped))}.")
    groups = None
    if group is not None:
        groups, texts = grid.distinct(group, spelling)
        name, lacking = grid.names[group], pd.Index(texts).isin(grid.markers(group, reading))
        for row in np.flatnonzero(lacking[groups])[:1]:
            raise UserError(f"{grid.place(row)} has no group in {name!r}. Give every row one.")
        grid.notes.append(f"{name!r} keeps {len(texts):,} groups together, and is no feature.")
    return label, labels, groups, sorted(set(range(len(grid.names))) - apart - {label})


def typed_features(grid: Grid, reading: Reading, columns: list[int]) -> dict[str, Values]:
    asked = {grid.find(column, "categorical") for column in reading.categorical}
    kept = asked | {grid.find(column, "keep") for column in reading.keep}
    typer = ColumnTyper(grid, reading)

    def typed(column: int) -> Values | None:
        name, guess = grid.names[column], column not in kept
        reason = "no inputs" if guess and column in grid.unused else None
        reason = reason or ("ids" if guess and is_named_id(grid, column) else None)
        if reason is None:
            numbers = None if column in asked or column in grid.nominal else typer.numbers(column)
            values = typer.categories(column) if numbers is None else numbers
            reason = _reason_to_drop(grid, column, values) if guess else None
        if reason:
            typer.remarks[column] = [f"Dropped as {reason}: {{}}; `keep` keeps a column."]
            return None
        if numbers is not None:
            typer.check_finite(column, numbers)
        if guess and ID_NAME.fullmatch(name):
            typer.remark("Kept as features, though named like ids: {}; see `group`.", column)
        if pd.isna(values).all():
            typer.remark("No values at all in {}.", column)
        grid.columns[column] = pa.nulls(0)  # The text takes more memory than its numbers.
        return values

    # A short column is mostly Python's work, which threads only slow down.
    with threads(len(grid.lines) // 20_000 + 1) as typers:
        found = zip(columns, typers.map(typed, columns), strict=True)
        features = {grid.names[at]: values for at, values in found if values is not None}
    if not features:
        said = " ".join(typer.notes())
        raise UserError(f"no column is left to learn from, besides the label. {said}".strip())
    grid.notes += typer.notes()
    return features


def is_named_id(grid: Grid, column: int) -> bool:
    """The column is called an id, nearly every cell differs, and none is a fraction."""
    if not ID_NAME.fullmatch(grid.names[column]):
        return False
    codes, texts = grid.distinct(column)
    values = [min(own.values()) for own in map(readings, texts[:1000]) if own]
    if len(texts) < NEARLY_ALL * len(codes) or any(value % 1 for value in values):
        return False
    if grid.names[column].lower() == "no" and values:  # It is a gas too: ask for a numbering.
        return values == sorted(values) or max(values) - min(values) < 1.5 * len(texts)
    return True


def _reason_to_drop(grid: Grid, column: int, values: Values) -> str | None:
    """ "ids" or "free text" if the typed values look like that, whatever the column's name."""
    if (filled := pd.notna(values).sum()) < FEWEST_ROWS:
        return None
    if isinstance(values, pd.Categorical):
        texts = values.categories
        words = np.mean([len(text.split()) for text in texts[:1000]])
        if len(texts) >= (0.5 if words >= 5 else NEARLY_ALL) * filled:
            return "free text" if words >= 2 else "ids"
    elif column == 0 and np.isfinite(values).all() and (values % 1 == 0).all():
        first = values[0]  # Ages and years rise by one too.
        is_start = first in (0, 1) or (first >= 100 and not 1500 <= first <= 2100)
        serial = np.median(values) >= 100_000 and len(np.unique(values)) >= NEARLY_ALL * filled
        if (is_start and (np.diff(values) == 1).all()) or (serial and not grid.has_header):
            return "ids"
    return None
