"""Finding the label, reading its classes, and refusing what is no classification task."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.words import counted, quoted
from workflow_lib.data.grid import Grid
from workflow_lib.data.limits import MAX_CLASSES, MIN_ROWS
from workflow_lib.data.notation import is_number

LABEL_NAMES = ("class", "label", "target")

_WHOLE = re.compile(r"[+-]?(0|[1-9]\d*)([.,]0{1,2}|\.0*)?|[+-]?\d(\.\d+)?[eE]\+?0?\d")


def find_label(grid: Grid, given: int | str | None, others: Collection[int]) -> int:
    """As set, or as the file declares, or the one with a label's name, or else the last."""
    if given is not None:
        return grid.find(given, "label")
    if grid.label is not None:
        return grid.label
    free = [column for column in range(len(grid.names)) if column not in others]
    if not free:
        raise UserError("no column is left for the label. List fewer under `drop`.")
    named = [column for column in free if grid.names[column].lower() in LABEL_NAMES]
    column = named[0] if len(named) == 1 else free[-1]
    if column != free[-1] or (grid.has_header and column not in named):
        grid.notes.append(f"Took {grid.names[column]!r} as the label; `label` names another.")
    return column


def spelling(label: str) -> str:
    """One spelling for a whole number, so that 1, +1 and 1.0 are one class."""
    if not _WHOLE.fullmatch(label):
        return label
    if "e" not in label.lower():
        return str(int(re.split("[.,]", label)[0]))
    return str(int(float(label))) if float(label).is_integer() else label


def spelled(cells: np.ndarray) -> np.ndarray:
    """An object array of each cell's `spelling`."""
    texts = cells.tolist()
    spellings = {text: spelling(text) for text in set(texts)}
    return np.array([spellings[text] for text in texts], dtype=object)


def read_labels(
    grid: Grid, column: int, missing: Collection[str], classes: dict[str, list[str]] | None
) -> np.ndarray:
    """The labels as text. Rows without one, or outside `classes`, leave the grid."""
    labels = spelled(grid.text(column))
    _refuse_cut_label(grid, labels)
    kept = np.array([label not in missing for label in labels], dtype=bool)
    if not kept.any():
        raise UserError(f"the label column {grid.names[column]!r} is empty. Set `label`.")
    if not kept.all():
        markers = sorted(set(labels[~kept]) - {""})
        why = f"; `missing` decides whether {quoted(markers)} is a class" if markers else ""
        grid.notes.append(
            f"Dropped {counted(int((~kept).sum()), 'row')} without a label "
            f"({grid.unit} {quoted(grid.lines[~kept])}){why}."
        )
    if classes is not None:
        merged = {spelling(old): new for new, olds in classes.items() for old in olds}
        for absent in sorted(merged.keys() - set(labels[kept])):
            raise UserError(f"classes: {unknown_name('label', absent, set(labels[kept]))}")
        chosen = np.array([label in merged for label in labels], dtype=bool)
        if others := int((kept & ~chosen).sum()):
            grid.notes.append(f"Left out {counted(others, 'row')} of other classes.")
        kept &= chosen
        labels = np.array([merged.get(label) for label in labels], dtype=object)
    grid.keep_rows(kept)
    return labels[kept]


def _refuse_cut_label(grid: Grid, labels: np.ndarray) -> None:
    last = labels[-1]
    if not grid.open_end or not last or is_number(last) or (labels == last).sum() > 1:
        return
    for whole, count in Counter(labels).items():
        if count > 1 and whole.startswith(last):
            raise UserError(
                f"it seems cut off: {grid.place(-1)} ends the file with the label {last!r}, the "
                f"start of {whole!r}. Copy the file again, or end the line if that is a class."
            )


def check_task(labels: np.ndarray, name: str) -> None:
    """Refuse labels that no classifier could be trained and tested on."""
    sizes = Counter(labels.tolist())
    if len(labels) < MIN_ROWS:
        raise UserError(
            f"too few rows: it has {len(labels)} with a label, and splitting needs {MIN_ROWS}."
        )
    if len(sizes) == 1:
        raise UserError(
            f"the label {name!r} has only one class, {quoted(sizes)}, and at least two are "
            "needed. Set `label` if it is another column."
        )
    scattered = len(sizes) > len(labels) / 2
    if all(map(is_number, sizes)):
        fractions = not all(re.fullmatch(r"-?\d+", label) for label in sizes)
        thin = len(sizes) > 50 and np.median(list(sizes.values())) < 5
        if (
            thin
            or (fractions and (scattered or len(sizes) > 10))
            or (scattered and len(sizes) > 10)
        ):
            raise UserError(
                f"the label {name!r} looks continuous: {len(sizes):,} distinct numbers in "
                f"{len(labels):,} rows. ensprune classifies and does no regression: set `label` "
                "to a column of classes, or bin the values."
            )
    if len(sizes) > MAX_CLASSES:
        raise UserError(
            f"the label {name!r} has {len(sizes):,} classes, and the limit is {MAX_CLASSES:,}. "
            "Set `label` if it is another column, or choose some with `classes`."
        )
    if scattered:
        raise UserError(
            f"the label {name!r} has {len(sizes):,} classes in {len(labels):,} rows, too few rows "
            "for each. Set `label` if it is another column."
        )
