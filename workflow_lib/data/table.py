"""Any data file, as typed features and labels."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.columns import ColumnTyper, distinct
from workflow_lib.data.formats.detection import read_grid
from workflow_lib.data.grid import Grid
from workflow_lib.data.identifiers import has_id_name, is_named_id, reason_to_drop
from workflow_lib.data.labels import find_label, read_labels, spelled, spelling
from workflow_lib.data.spec import Reading


@dataclass(frozen=True)
class Table:
    """A file as it was read.

    Attributes
    ----------
    features : DataFrame
        float64 columns with NaN for missing cells, and categorical ones with sorted categories.
    labels : (rows,) object
        Text, with whole numbers spelled as "1" and "-1".
    groups : (rows,) int or None
    dropped : list of str
        The columns that are neither features nor the label.
    notes : list of str
        Whatever was dropped, retyped or assumed. They never hold the file's path.
    """

    format: str
    features: pd.DataFrame
    labels: np.ndarray
    label: str
    groups: np.ndarray | None
    dropped: list[str]
    notes: list[str]

    def labels_like(self, classes: Iterable[Any]) -> np.ndarray:
        """The labels as the values that a fitted model has in `classes_`."""
        values = np.asarray(classes)
        position = {spelling(str(value).strip()): at for at, value in enumerate(values.tolist())}
        if values.dtype == bool:
            for at, value in enumerate(values.tolist()):
                forms = (str(value).lower(), str(value).upper(), str(int(value)))
                position |= dict.fromkeys(forms, at)
        elif values.dtype.kind in "iuf":
            written = pd.Series(sorted(set(self.labels)), dtype=object)
            numbers = pd.to_numeric(written.str.replace(",", "."), errors="coerce")
            found = zip(written, pd.Index(values).get_indexer(numbers), strict=True)
            position |= {label: at for label, at in found if at >= 0}
        if unknown := sorted(set(self.labels) - position.keys()):
            raise UserError(
                f"the label {self.label!r} holds {quoted(unknown)}, but the model's classes are "
                f"{quoted(values.tolist())}. Check `label`."
            )
        return values[[position[label] for label in self.labels]]


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put the file or key at the start of any message."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{subject}: {error}") from None


def read_table(path: Path, reading: Reading | None = None) -> Table:
    """Read a file of any supported format. `labels.check_task` says if it can be learned."""
    reading = reading or Reading()
    with about(path):
        grid = read_grid(path, reading)
        roles = assign_roles(grid, reading)
        features, notes = _features(grid, reading, roles)
    label = grid.names[roles.label]
    dropped = [name for name in grid.names if name != label and name not in features]
    frame = pd.DataFrame(features)
    return Table(grid.format, frame, roles.labels, label, roles.groups, dropped, grid.notes + notes)


@dataclass(frozen=True)
class Roles:
    """The label's column and values, the groups, and the columns that are left."""

    label: int
    labels: np.ndarray
    groups: np.ndarray | None
    rest: list[int]


def assign_roles(grid: Grid, reading: Reading) -> Roles:
    """Set the label, group and dropped columns apart. Rows without a label leave the grid."""
    dropped = {grid.find(column, "drop") for column in reading.drop}
    group = None if reading.group is None else grid.find(reading.group, "group")
    apart = dropped if group is None else dropped | {group}
    label = find_label(grid, reading.label, apart)
    if label in apart:
        raise UserError(
            f"{grid.names[label]!r} is the label, so it cannot be in `drop` or `group`."
        )
    labels = read_labels(grid, label, reading.markers, reading.classes)
    if reading.task == "regression":
        values = ColumnTyper(grid, reading).typed(label, False)
        if values.dtype != np.float64:
            raise UserError(f"the label {grid.names[label]!r} must hold numbers for regression.")
        labels = values.dropna().to_numpy()
        grid.keep_rows(values.notna().to_numpy())
    if dropped:
        grid.notes.append(f"Dropped as asked: {quoted(grid.names[at] for at in sorted(dropped))}.")
    groups = None if group is None else _groups(grid, group, reading)
    rest = [at for at in range(len(grid.names)) if at != label and at not in apart]
    return Roles(label, labels, groups, rest)


def _groups(grid: Grid, column: int, reading: Reading) -> np.ndarray:
    codes, texts = distinct(spelled(grid.text(column)))
    name = grid.names[column]
    for code, text in enumerate(texts):
        if text in reading.markers:
            place = grid.place(int(np.argmax(codes == code)))
            raise UserError(f"{place} has no group in the column {name!r}. Give every row one.")
    grid.notes.append(f"{name!r} keeps {len(texts):,} groups together, and is no feature.")
    return codes


def _features(grid: Grid, reading: Reading, roles: Roles) -> tuple[dict[str, pd.Series], list[str]]:
    asked = {grid.find(column, "categorical") for column in reading.categorical}
    kept = asked | {grid.find(column, "keep") for column in reading.keep}
    typer, features = ColumnTyper(grid, reading), {}
    for column in roles.rest:
        name, guess = grid.names[column], column not in kept
        reason = "ids" if guess and is_named_id(grid, column) else None
        if reason is None:
            values = typer.typed(column, column in asked or column in grid.nominal)
            reason = reason_to_drop(grid, column, values) if guess else None
        if reason:
            typer.forget(column)
            typer.remark(f"Dropped as {reason}: {{}}; `keep` keeps a column.", column)
            continue
        if values.dtype == np.float64:
            typer.check_finite(column, values.to_numpy())
        if guess and has_id_name(name):
            typer.remark("Kept as features, though named like ids: {}; see `group`.", column)
        if not values.count():
            typer.remark("No values at all in {}.", column)
        features[name] = values
    if not features:
        said = " ".join(typer.notes())
        raise UserError(f"no column is left to learn from, besides the label. {said}".strip())
    return features, typer.notes() + _case_notes(roles.labels)


def _case_notes(labels: np.ndarray) -> list[str]:
    classes = sorted(set(labels)) if labels.dtype == object else []
    folded = Counter(label.casefold() for label in classes)
    alike = [label for label in classes if folded[label.casefold()] > 1]
    return [f"Classes that differ only by case stay apart: {quoted(alike)}."] if alike else []
