"""Where a data file has a model's columns, and its label."""

import io
import re
from collections import Counter
from collections.abc import Collection
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from workflow_lib.cli.cells import encoding_advice, read_classes
from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.grid import Grid
from workflow_lib.data.labels import free_columns, note_label
from workflow_lib.data.notation import tidy
from workflow_lib.data.spec import Reading
from workflow_lib.data.table import is_named_id, typed_features


def widen(grid: Grid, width: int, from_zero: bool) -> None:
    """Add the indices that a libsvm file never uses."""
    zeros = pa.chunked_array([np.zeros(len(grid.lines))])
    first = 0 if from_zero else 1
    for at, name in enumerate(map(str, range(first, first + width)), 1):
        if grid.names[at : at + 1] != [name]:
            grid.names.insert(at, name)
            grid.columns.insert(at, zeros)
    grid.written = grid.names


def names_in_pandas(grid: Grid) -> list[str]:
    """The header as pandas reads it, with "x.1" for a second "x"."""
    line = pd.DataFrame(columns=grid.written).to_csv(index=False, quoting=1)
    return list(pd.read_csv(io.StringIO(line)).columns)


def by_name(grid: Grid, names: list[str], apart: Collection[int]) -> list[int]:
    """Names that differ only by case or spaces are matched, if no other name is as near."""
    if not names:
        return []
    # LightGBM stores a name's spaces as underscores.
    forms = [[name.replace(" ", "_") for name in grid.names], grid.names, names_in_pandas(grid)]
    position = {name: at for own in forms for at, name in enumerate(own) if at not in apart}
    found = {name: position.get(name, position.get(tidy(name))) for name in names}
    absent = [name for name, at in found.items() if at is None]
    spare = set(range(len(grid.names))).difference(apart, found.values())
    near = {_loosely(grid.names[at]): at for at in spare}
    in_file = Counter(_loosely(grid.names[at]) for at in spare)
    in_model = Counter(map(_loosely, absent))
    matched = {
        name: near[key] for name in absent if in_file[key := _loosely(name)] == in_model[key] == 1
    }
    if lacking := [name for name in absent if name not in matched]:
        present = quoted(name for at, name in enumerate(grid.names) if at not in apart)
        raise UserError(
            f"the model needs the columns {quoted(lacking)}, but it has {present}."
            + encoding_advice(grid)
        )
    if matched:
        written = quoted(grid.names[at] for at in matched.values())
        grid.notes.append(f"Took the columns {written} for the model's {quoted(matched)}.")
    return [matched[name] if at is None else at for name, at in found.items()]


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", tidy(name)).casefold()


def in_order(
    grid: Grid, reading: Reading, apart: Collection[int], label: int | None, width: int
) -> list[int]:
    """The columns of a model that knows no names. A `width` of 0 is not known either."""
    columns = [at for at in range(len(grid.names)) if at != label and at not in apart]
    if not width:
        return [at for at in columns if not _is_index(grid, at)]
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


def _is_index(grid: Grid, column: int) -> bool:
    return grid.names[column].lower().startswith("unnamed") and is_named_id(grid, column)


def spare_label(
    grid: Grid, reading: Reading, taken: Collection[int], classes: np.ndarray | None
) -> int:
    """The last spare column, if no other could be the label: not an id, and only of `classes`."""
    spare = free_columns(grid, taken)
    candidates = [at for at in spare if not is_named_id(grid, at)]
    if classes is not None:
        candidates = [at for at in candidates if _holds_classes(grid, at, classes, reading)]
    if candidates != spare[-1:]:
        # The ends first, because a long list is cut short.
        shown = dict.fromkeys([*candidates[-1:], *candidates] if len(spare) > 6 else spare)
        raise UserError(
            f"it does not say which column is the label. Name it with --label; the candidates are "
            f"{quoted(grid.names[at] for at in shown or spare)}. If it has none, add --no-label."
        )
    note_label(grid, spare[-1])
    return spare[-1]


def _holds_classes(grid: Grid, column: int, classes: np.ndarray, reading: Reading) -> bool:
    top = copy(grid)
    top.columns = [grid.columns[column][:200]]
    top.lines = grid.lines[:200]
    top.notes = []
    try:
        read_classes(top, 0, classes, reading)
    except UserError:
        return False
    return True
