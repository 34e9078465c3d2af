"""The text of a header. Its C is in the template beside this file."""

import re
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2
import numpy as np

from workflow_lib.core.words import counted
from workflow_lib.model_files.c.inputs import UNSEEN_CODE, CategoryInput, Inputs
from workflow_lib.model_files.c.leaves import class_bits
from workflow_lib.model_files.c.packing import Packed

WIDTH = 100


@dataclass(frozen=True)
class _TableText:
    type: str
    size: int
    cells: str


@dataclass(frozen=True)
class _ColumnText:
    name: str
    notes: list[str]


def header_text(model: Packed, inputs: Inputs, stem: str) -> str:
    leaves, thresholds = model.leaves, model.questions.thresholds
    sizes = model.tables["sizes"]
    offset = leaves.offset - (leaves.offset[0] if model.link == "softmax" else 0)
    return _template().render(
        name=identifier(stem),
        summary=f"{counted(len(sizes), 'tree')} and {int(sizes.sum()) + len(sizes):,} leaves",
        columns=_column_texts(inputs),
        classes=[] if model.classes is None else list(map(_shown, model.classes)),
        absent_is_missing=inputs.absent_is_missing and not inputs.steps,
        tables={name: _table_text(table) for name, table in model.tables.items()},
        needs_infinity=any(np.isinf(table).any() for table in model.tables.values()),
        left_bits=model.left_bits,
        n_thresholds=len(thresholds.column),
        first_missing_right=thresholds.first_missing_right,
        sets=model.questions.sets,
        layout=leaves.layout.name,
        leaf_width=leaves.tables["values"].shape[1],
        class_bits=class_bits(leaves.n_sums),
        n_sums=leaves.n_sums,
        sum_type=_type_name(leaves.tables["start"].dtype),
        start=_literal(leaves.tables["start"][0]),
        whole=leaves.whole,
        step=_literal(np.float32(leaves.step)),
        offsets=list(map(_literal, offset.astype(np.float32))),
        divisor=leaves.divisor,
        link=model.link,
        second_wins_ties=model.second_wins_ties,
    )


@cache
def _template() -> jinja2.Template:
    return jinja2.Template(
        Path(__file__).with_name("header.h.j2").read_text(encoding="utf-8"),
        trim_blocks=True,
        keep_trailing_newline=True,
    )


def identifier(stem: str) -> str:
    """A file's stem as the start of a name in C."""
    name = re.sub(r"[^A-Za-z0-9_]", "_", stem)
    return name if re.match(r"_*[A-Za-z]", name) else f"model_{name}"


def _shown(value: object) -> str:
    """A user's name as one line of a comment.

    A text's repr has no line break and no hidden character, and it ends in a quote, so no backslash
    can join the next line to the comment.
    """
    is_number = isinstance(value, int | float | np.number | np.bool_)
    return str(value) if is_number else repr(str(value))


def _column_texts(inputs: Inputs) -> list[_ColumnText]:
    names = inputs.names
    return [
        _ColumnText(
            _shown(names[position]) if names else f"column {position}",
            _how_passed(inputs, position),
        )
        for position in range(inputs.count)
    ]


def _how_passed(inputs: Inputs, position: int) -> list[str]:
    if position in inputs.times:
        return ["in seconds" + " since 1970, UTC" * (inputs.times[position].kind == "M")]
    return _category_lines(inputs.categories[position]) if position in inputs.categories else []


def _category_lines(entry: CategoryInput) -> list[str]:
    if not entry.coded:
        listed = ", ".join(map(_shown, entry.known))
        return textwrap.wrap(f"categories, passed as they are: {listed}", WIDTH - 9)
    lines = [f"{code} = {_shown(value)}" for code, value in enumerate(entry.known)]
    return [*lines, f"{UNSEEN_CODE} = any other"]


def _table_text(table: np.ndarray) -> _TableText:
    cells = [f"{_literal(cell)}," for cell in table.ravel()]
    per_line = (WIDTH - 8) // (1 + max(map(len, cells)))
    lines = (" ".join(cells[start : start + per_line]) for start in range(0, len(cells), per_line))
    return _TableText(
        _type_name(table.dtype), table.size, textwrap.indent("\n".join(lines), 8 * " ")
    )


def _type_name(dtype: np.dtype) -> str:
    return {"float32": "float", "float64": "double"}.get(dtype.name, f"{dtype.name}_t")


def _literal(number: np.generic) -> str:
    """The shortest digits that a compiler reads as this very number."""
    if not isinstance(number, np.floating):
        return str(number)
    if np.isinf(number):
        return "INFINITY" if number > 0 else "-INFINITY"
    # Unlike `str`, these do not depend on the user's print options.
    if number == 0 or 1e-4 <= abs(number) < 1e7:
        digits = np.format_float_positional(number, trim="0")
    else:
        digits = np.format_float_scientific(number, trim="0")
    return digits + "f" * (number.dtype == np.float32)
