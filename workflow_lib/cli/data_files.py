"""Data files as the table that a model was fitted on: its names, its order and its types."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from workflow_lib.cli import finding_columns
from workflow_lib.cli.cells import IN_HELD_OUT, IN_TRAINING, read_cells, read_classes
from workflow_lib.cli.column_needs import column_needs
from workflow_lib.cli.fitted_columns import FittedColumn
from workflow_lib.cli.hashed_categories import HashedColumn
from workflow_lib.cli.model_inputs import ExpectedTable, inputs_of
from workflow_lib.core.errors import UserError, about
from workflow_lib.data.columns import ColumnTyper
from workflow_lib.data.formats.detection import read_grid
from workflow_lib.data.grid import Grid
from workflow_lib.data.labels import find_label, keep_labelled, read_targets
from workflow_lib.data.notation import tidy
from workflow_lib.data.spec import Reading
from workflow_lib.shrinking.teachers.members import as_predictor
from workflow_lib.trees.form import Model, Table

Retyping = Callable[[pd.DataFrame], Table]


@dataclass(frozen=True)
class FileRows:
    """A file's rows, their labels and weights if it has them, and how they were read."""

    X: Table
    y: np.ndarray | None
    weights: np.ndarray | None
    label: str | None
    notes: list[str]

    def weighed(self) -> "FileRows":
        """Without the rows of weight 0."""
        if self.weights is None:
            return self
        kept = self.weights > 0
        y = None if self.y is None else self.y[kept]
        return replace(self, X=self.X[kept], y=y, weights=self.weights[kept])


class DataFiles:
    """Reads files for one model. The first is its training file.

    That file settles what the model leaves open, so that later ones are read in the same way.
    """

    def __init__(self, model: Model, reading: Reading, weight: str | None = None) -> None:
        self._model = model
        self._reading = reading
        self._weight = weight
        self.predictor = as_predictor(model)
        self._inputs = inputs_of(model)
        self._is_first = True
        self._label: str | None = None
        self._from_zero = "0" in self._inputs.names
        self._names: list[str] = []
        self._needs: list[FittedColumn] = []
        self._retyping: Retyping = pd.DataFrame

    def read(self, path: Path, labelled: bool = True) -> FileRows:
        """Columns are found by name if the model knows names, and else in the file's order."""
        with about(path):
            grid = self._grid(path)
            weight = self._weight_column(grid)
            columns, label = self._find(grid, weight, labelled)
            y = self._labels(grid, label) if labelled and label is not None else None
            typer = ColumnTyper(grid, self._reading)
            weights = None if weight is None else _weights(typer, weight)
            if self._is_first:
                self._names = self._names_of(grid, columns)
                self._needs = column_needs(self._model, self._names, typer, columns)
            X = self._table(self._frame(typer, columns), y)
            if y is not None and y.dtype == object and self.predictor.classes is None:
                read_targets(grid, label or 0, self._reading)  # It refuses words.
        if self.predictor.classes is not None:
            y = _whole(y)
        name = None if label is None else grid.names[label]
        self._label = self._label or name
        self._is_first = False
        return FileRows(X, y, weights, name, grid.notes + typer.notes())

    def _grid(self, path: Path) -> Grid:
        grid = read_grid(path, self._reading, {*map(tidy, self._inputs.names)})
        if grid.format == "libsvm":
            self._from_zero |= "0" in grid.names
            finding_columns.widen(grid, self._inputs.width, self._from_zero)
        return grid

    def _weight_column(self, grid: Grid) -> int | None:
        """Only the training file must have it."""
        try:
            return None if self._weight is None else grid.find(self._weight, "--weight")
        except UserError:
            if self._is_first:
                raise
            return None

    def _find(self, grid: Grid, weight: int | None, labelled: bool) -> tuple[list[int], int | None]:
        """The positions of the model's columns, and of the label."""
        reading = self._reading
        unwanted = [own for own in [*reading.drop, reading.group] if own is not None]
        apart = {grid.find(own, "drop") for own in unwanted}
        try:
            named = finding_columns.by_name(grid, self._inputs.names, apart)
        except UserError:
            if self._inputs.certain or not self._is_first:
                raise
            # The names are of columns that a step makes.
            self._inputs = ExpectedTable(certain=False)
            named = []
        if weight is not None:
            apart.add(weight)
        label = self._label_column(grid, {*apart, *named}) if labelled else grid.label
        if label is not None and label == weight:
            raise UserError(f"--weight and --label both name {grid.names[label]!r}.")
        if named:
            return named, label
        return finding_columns.in_order(grid, reading, apart, label, self._inputs.width), label

    def _label_column(self, grid: Grid, taken: set[int]) -> int:
        if self._reading.label is None and self._label in grid.names:
            return grid.names.index(self._label)
        label = find_label(grid, self._reading.label, taken)
        if label is not None:
            return label
        # Without names, every feature is a spare column, and only classes tell the label.
        classes = None if self._inputs.names else self.predictor.classes
        return finding_columns.spare_label(grid, self._reading, taken, classes)

    def _labels(self, grid: Grid, column: int) -> np.ndarray:
        if self.predictor.classes is not None:
            return read_classes(grid, column, self.predictor.classes, self._reading)
        typer = ColumnTyper(grid, self._reading)
        if self._inputs.certain or typer.numbers(column) is not None:
            return read_targets(grid, column, self._reading)
        # A user's own classifier may not say what its classes are.
        labels = read_cells(typer, column, FittedColumn())
        keep_labelled(grid, column, labels.notna().to_numpy())
        return labels.dropna().to_numpy()

    def _names_of(self, grid: Grid, columns: list[int]) -> list[str]:
        """The names that the user's own frame had, as far as they can be told."""
        inputs = self._inputs
        if not inputs.names and (inputs.certain or not grid.has_header or grid.format == "libsvm"):
            return []
        header = finding_columns.names_in_pandas(grid)
        written = [header[column] for column in columns]
        if not inputs.names:
            self._inputs = ExpectedTable(written, len(written), certain=False)
            return written
        return [
            own if name in inputs.underscored and own.replace(" ", "_") == name else name
            for name, own in zip(inputs.names, written, strict=True)
        ]

    def _frame(self, typer: ColumnTyper, columns: list[int]) -> pd.DataFrame:
        if len(columns) != len(self._needs):
            raise UserError(
                f"it has {len(columns)} features, but the training file has {len(self._needs)}."
            )
        limits = IN_TRAINING if self._is_first else IN_HELD_OUT
        cells = [
            read_cells(typer, column, fitted, limits)
            for column, fitted in zip(columns, self._needs, strict=True)
        ]
        names = self._names or range(len(cells))
        frame = pd.DataFrame(dict(zip(names, cells, strict=True)), copy=False)
        kept = {typer.grid.find(own, "keep") for own in self._reading.keep}
        for name, column, fitted in zip(names, columns, self._needs, strict=True):
            if fitted.hashed and column not in kept and _holds_only_texts(frame[name], fitted):
                answers = self.predictor.answers
                frame[name] = HashedColumn(frame, name, answers).unpadded()
                HashedColumn(frame, name, answers).check(typer.grid.guessed_code_page)
        return frame

    def _table(self, frame: pd.DataFrame, y: np.ndarray | None) -> Table:
        """The frame in the first of its forms that the model answers."""
        faults = []
        for retyping in self._retypings(frame) if self._is_first else [self._retyping]:
            X = retyping(frame)
            try:
                predictor = as_predictor(self._model, X, _whole(y)) if self._is_first else None
                (predictor or self.predictor).answers(X)
            except UserError as error:
                faults.append(error)
                continue
            self.predictor = predictor or self.predictor
            self._retyping = retyping
            return X
        raise UserError(f"the model cannot take these rows: {faults[0]}")

    def _retypings(self, frame: pd.DataFrame) -> list[Retyping]:
        """A user's own code does not say whether it takes dates, categories or an array."""
        if not self._names and not any(own.native for own in self._needs):
            return [pd.DataFrame.to_numpy]
        texts = [
            name
            for name, own in zip(frame, self._needs, strict=True)
            if not own.known and pd.api.types.infer_dtype(frame[name]) == "string"
        ]
        retypings: list[Retyping] = [pd.DataFrame]
        if texts:
            retypings.append(lambda rows: _with_dates(rows, texts))
            retypings.append(lambda rows: rows.astype(dict.fromkeys(texts, "category")))
        if not self._inputs.certain:
            retypings.append(pd.DataFrame.to_numpy)
        return retypings


def stacked(first: Table, second: Table) -> Table:
    """The rows of two files, one below the other."""
    both = [first, second]
    return pd.concat(both, ignore_index=True) if hasattr(first, "iloc") else np.vstack(both)


def _holds_only_texts(cells: pd.Series, fitted: FittedColumn) -> bool:
    """And no step knows them, which would have checked them, and might refuse a new one."""
    return not fitted.known and pd.api.types.infer_dtype(cells, skipna=False) == "string"


def _with_dates(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for name in names:
        with suppress(ValueError):
            frame[name] = pd.to_datetime(frame[name], format="ISO8601")
    return frame


def _whole(y: np.ndarray | None) -> np.ndarray | None:
    """Whole numbers as integers, as a classifier's labels would be."""
    is_whole = y is not None and y.dtype == np.float64 and (np.abs(y) < 2**53).all()
    return y.astype(np.int64) if y is not None and is_whole and (y % 1 == 0).all() else y


def _weights(typer: ColumnTyper, column: int) -> np.ndarray:
    grid = typer.grid
    weights = typer.numbers(column)
    if weights is None:
        raise UserError(f"--weight: the column {grid.names[column]!r} must hold numbers.")
    unusable = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    grid.refuse(column, unusable, ", but a weight is a number from 0.")
    if not weights.any():
        raise UserError(f"--weight: the column {grid.names[column]!r} is 0 in every row.")
    return weights
