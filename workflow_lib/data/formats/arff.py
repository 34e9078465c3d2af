"""ARFF, dense and sparse, and KEEL's dialect of it.

SciPy's reader takes neither sparse rows nor text, and liac-arff neither dates nor KEEL's ranges.
So the declarations are read here, and the csv module cuts the rows.
"""

import re
from collections.abc import Iterator

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.formats.delimited import fields, quote_character
from workflow_lib.data.formats.layout import Row, stack
from workflow_lib.data.grid import Grid
from workflow_lib.data.limits import check_shape
from workflow_lib.data.notation import is_number
from workflow_lib.data.spec import MISSING

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"\s*({_QUOTED}|[^,]+)\s*,?")
_PAIR = re.compile(rf"\s*(\d+)\s+({_QUOTED}|[^,]+)\s*,?")


def is_arff(lines: list[str]) -> bool:
    first = next((line for line in map(str.strip, lines) if line and line[0] != "%"), "")
    return re.match(r"@(relation|attribute)\b", first, re.IGNORECASE) is not None


def read_arff(lines: list[str]) -> Grid:
    lines = ["" if line.startswith("%") else line for line in map(str.strip, lines)]
    start = next((at for at, line in enumerate(lines) if line.lower().startswith("@data")), None)
    if start is None:
        raise UserError("it has no @data line, so it seems cut off.")
    names, declared, outputs = _declarations(lines[:start])
    check_shape(sum(map(bool, lines[start + 1 :])), len(names))
    lines[: start + 1] = [""] * (start + 1)
    cells, numbers = stack(_rows(lines, len(names), declared), len(names))
    kind = "KEEL" if outputs else "ARFF"
    grid = Grid(kind, names, list(cells.T), numbers, nominal=set(declared))
    if len(outputs) == 1:
        grid.label = grid.find(outputs[0], "@outputs")
    for column, values in declared.items():
        extra = set(cells[:, column].tolist()) - {*values, *MISSING}
        if words := sorted(value for value in extra if not is_number(value)):
            grid.notes.append(f"{names[column]!r} holds undeclared values: {quoted(words)}.")
    return grid


def _declarations(lines: list[str]) -> tuple[list[str], dict[int, list[str]], list[str]]:
    """The columns' names, the values of the nominal ones, and KEEL's outputs."""
    names: list[str] = []
    declared, outputs = {}, []
    # A long list of values may run over several lines.
    for statement in re.split(r"\n+(?=@)", "\n".join(lines).strip()):
        statement = statement.replace("\n", " ")
        if statement.lower().startswith("@output"):
            outputs = _values(re.sub(r"^\S+", "", statement))
        elif statement.lower().startswith("@attribute"):
            match = _ATTRIBUTE.fullmatch(statement)
            if not match or match[2].lower().startswith("relational"):
                raise UserError(
                    f"cannot read {quoted([statement])}. An attribute needs a name and a type: "
                    "numeric, string, date or {a, list}."
                )
            if match[2].startswith("{"):
                declared[len(names)] = _values(match[2][1:].rpartition("}")[0])
            names.append(_unquoted(match[1]))
    if not names:
        raise UserError("it declares no @attribute.")
    return names, declared, outputs


def _values(text: str) -> list[str]:
    return [_unquoted(value) for value in _VALUE.findall(text.strip())]


def _unquoted(value: str) -> str:
    value = value.strip()
    if re.fullmatch(_QUOTED, value):
        return re.sub(r"\\(.)", r"\1", value[1:-1]).strip()
    return value


def _rows(lines: list[str], width: int, declared: dict[int, list[str]]) -> Iterator[Row]:
    head = [line for line in lines if line][:200]
    if head and head[0].startswith("{"):
        return _sparse_rows(lines, width, declared)
    separator = "," if not head or "," in head[0] else " "
    quote = "'" if not any('"' in line for line in lines) else quote_character(head)
    rows = fields(lines, separator, quote, "\\")
    other = '"' if quote == "'" else "'"
    return (
        (line, _values(lines[line - 1]) if _mixes(cells, other, lines[line - 1]) else cells)
        for line, cells in rows
        if cells
    )


def _mixes(cells: list[str], other_quote: str, line: str) -> bool:
    return other_quote in line and any(cell.startswith(other_quote) for cell in cells)


def _sparse_rows(lines: list[str], width: int, declared: dict[int, list[str]]) -> Iterator[Row]:
    """A value that is left out is 0, or a nominal column's first value."""
    blank = [(declared[at] or [""])[0] if at in declared else "0" for at in range(width)]
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        pairs = _PAIR.findall(line[1:-1])
        whole = line[0] + line[-1] == "{}" and not _PAIR.sub("", line[1:-1]).strip()
        if not whole or any(int(index) >= width for index, _ in pairs):
            raise UserError(
                f"line {number} is cut off, or is not {{index value, ...}} with indices from 0 to "
                f"{width - 1}. Correct it, or list it under `skip_lines`."
            )
        cells = blank.copy()
        for index, value in pairs:
            cells[int(index)] = _unquoted(value)
        yield number, cells
