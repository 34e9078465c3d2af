"""Finding the label, reading it, and refusing what no model could learn."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.words import counted, quoted
from workflow_lib.data.columns import ColumnTyper
from workflow_lib.data.grid import Grid
from workflow_lib.data.limits import MAX_CLASSES, MIN_ROWS
from workflow_lib.data.notation import is_gap, is_number, spelling
from workflow_lib.data.spec import Reading

LABEL_NAMES = ("class", "label", "target")


def find_label(grid: Grid, given: int | str | None, others: Collection[int]) -> int | None:
    """As set, or as the file declares, or the one with a label's name, or the only one left.

    Else it is the last in a file without a header or with that convention, and None in any other.
    """
    if given is not None:
        return grid.find(given, "label")
    if grid.label is not None:
        return grid.label
    free = free_columns(grid, others)
    named = _named_like_labels(grid, free)
    if len(named) == 1:
        column = named[0]
    elif len(free) == 1 or grid.label_is_last or not grid.has_header:
        column = free[-1]
    else:
        return None
    if column != free[-1] or (grid.has_header and column not in named):
        note_label(grid, column)
    return column


def note_label(grid: Grid, column: int) -> None:
    grid.notes.append(f"Took {grid.names[column]!r} as the label; `label` names another.")


def free_columns(grid: Grid, others: Collection[int]) -> list[int]:
    free = [column for column in range(len(grid.names)) if column not in others]
    if not free:
        raise UserError("no column is left for the label. List fewer under `drop`.")
    return free


def likely_labels(grid: Grid, free: list[int], is_regression: bool) -> list[str]:
    """The names of the columns that could be the label, the likeliest first."""
    ends = list(dict.fromkeys([free[-1], free[0], *free[:100], *free[-100:]]))
    fitting = [column for column in ends if _could_be_label(grid, column, is_regression)]
    return [grid.names[column] for column in _named_like_labels(grid, free) or fitting or ends]


def _named_like_labels(grid: Grid, columns: list[int]) -> list[int]:
    return [column for column in columns if grid.names[column].lower() in LABEL_NAMES]


def _could_be_label(grid: Grid, column: int, is_regression: bool) -> bool:
    cells = [cell for cell in grid.columns[column][:2000].to_pylist() if cell is not None]
    sizes = Counter(text for text in map(spelling, map(str, cells)) if not is_gap(text))
    are_numbers = all(map(is_number, sizes))
    if is_regression:
        return len(sizes) > 1 and are_numbers
    scattered = len(sizes) > len(cells) / 2
    return len(sizes) > 1 and not (scattered or (are_numbers and _looks_continuous(sizes, False)))


def keep_labelled(grid: Grid, column: int, kept: np.ndarray, why: str = "") -> None:
    """Take the rows without a label out of the grid, and say so."""
    if not kept.any():
        raise UserError(f"the label column {grid.names[column]!r} is empty. Set `label`.")
    if not kept.all():
        rows, where = counted(int((~kept).sum()), "row"), quoted(grid.lines[~kept])
        grid.notes.append(f"Dropped {rows} without a label ({grid.unit} {where}){why}.")
    grid.keep_rows(kept)


def read_targets(grid: Grid, column: int, reading: Reading) -> np.ndarray:
    """The label as numbers, for regression."""
    grid.strings.discard(column)
    typer = ColumnTyper(grid, reading)
    if (targets := typer.numbers(column)) is None:
        raise UserError(f"the label {grid.names[column]!r} must hold numbers for regression.")
    typer.check_finite(column, targets)
    grid.notes += typer.notes()
    keep_labelled(grid, column, ~np.isnan(targets))
    return targets[~np.isnan(targets)]


def read_labels(grid: Grid, column: int, reading: Reading) -> np.ndarray:
    """The labels as text. Rows without one, or outside `classes`, leave the grid."""
    codes, texts = grid.distinct(column, spelling)
    sizes, last = dict(zip(texts, np.bincount(codes), strict=True)), texts[codes[-1]]
    if grid.open_end and last and sizes[last] == 1 and not is_number(last):
        for whole in (text for text in texts if sizes[text] > 1 and text.startswith(last)):
            raise UserError(
                f"it seems cut off: {grid.place(-1)} ends the file with the label {last!r}, the "
                f"start of {whole!r}. Copy the file again, or end the line if that is a class."
            )
    missing = grid.markers(column, reading)
    found, markers = sizes.keys() - missing, sorted(sizes.keys() & missing - {""})
    why = f"; `missing` decides whether {quoted(markers)} is a class" if markers else ""
    if markers and len(found) == 1:
        raise UserError(f"the label has only one class, {quoted(found)}{why}. Try `missing: []`.")
    kept = np.array([text in found for text in texts])[codes]
    keep_labelled(grid, column, kept, why)
    if reading.classes is None:
        return texts[codes[kept]]
    merged = {spelling(old): new for new, olds in reading.classes.items() for old in olds}
    for absent in sorted(merged.keys() - found):
        raise UserError(f"classes: {unknown_name('label', absent, found)}")
    labels = np.array([merged.get(text) for text in texts], dtype=object)[codes[kept]]
    chosen = np.array([label is not None for label in labels])
    if not chosen.all():
        grid.notes.append(f"Left out {counted(int((~chosen).sum()), 'row')} of other classes.")
    grid.keep_rows(chosen)
    return labels[chosen]


def check_task(labels: np.ndarray, name: str) -> None:
    """Refuse labels that no model could be trained and tested on. Floats are for regression."""
    sizes, rows = Counter(labels.tolist()), len(labels)
    if rows < MIN_ROWS:
        raise UserError(f"too few rows: {rows} have a label, and splitting needs {MIN_ROWS}.")
    scattered = len(sizes) > rows / 2
    if len(sizes) == 1:
        fault = f"has only one class, {quoted(sizes)}, and at least two are needed."
    elif labels.dtype == np.float64:
        return
    elif all(map(is_number, sizes)) and _looks_continuous(sizes, scattered):
        fault = f"looks continuous: {len(sizes):,} distinct numbers in {rows:,} rows. Bin them, "
        fault += "or set `task` to regression for the study shrink."
    elif len(sizes) > MAX_CLASSES:
        fault = f"has {len(sizes):,} classes, and the limit is {MAX_CLASSES:,}; see `classes`."
    elif scattered:
        fault = f"has {len(sizes):,} classes in {rows:,} rows, too few rows for each."
    else:
        return
    raise UserError(f"the label {name!r} {fault} Set `label` if it is another column.")


def _looks_continuous(sizes: Counter[str], scattered: bool) -> bool:
    fractions = not all(re.fullmatch(r"-?\d+", label) for label in sizes)
    thin = len(sizes) > 50 and np.median(list(sizes.values())) < 5
    return bool(thin) or fractions + scattered + (len(sizes) > 10) >= 2
