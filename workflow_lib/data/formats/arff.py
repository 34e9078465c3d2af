"""ARFF, dense and sparse, and KEEL's dialect of it. The header says what each cell is.

SciPy's reader takes neither sparse rows nor text, and liac-arff neither dates nor KEEL's ranges.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.dates import days_since_1970
from workflow_lib.data.grid import MEND, Grid, Row, blocks_of, ragged, stack, unclosed
from workflow_lib.data.notation import is_number, tidy
from workflow_lib.data.spec import MISSING
from workflow_lib.data.unpacking import Line

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# All before a comment. KEEL writes 10% and names with % in them without quotes.
_CODE = re.compile(rf"""(@\w+\s+[^\s'"]+)?({_QUOTED}|\d%(?!\s+\w)|\w%(?=\s*[,}}])|[^%])*""")
_ATTRIBUTE = re.compile(
    rf"@attribute\s+((?>{_QUOTED}|[^\s{{]+))\s*((?!relational)\S.*)", re.IGNORECASE
)
_FIELD = re.compile(rf"\s*({_QUOTED}|[^,]*)\s*,")
_WORD = re.compile(rf"{_QUOTED}|[^,\s]+")
_PAIR = re.compile(rf"\s*(\d+)\s+({_QUOTED}|[^,]+)\s*,?")
_WEIGHT = re.compile(r".\{\s*[\d.eE+-]+\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's letters for the parts of a date, and strptime's.
_DATE_PARTS = {"yyyy": "Y", "yy": "y", "MMMM": "B", "MMM": "b", "EEEE": "A", "M": "m", "d": "d"}
_DATE_PARTS |= dict(zip("HhmsSaEZXz", "HIMSfpazzZ", strict=True))


def is_arff(head: list[str]) -> bool:
    return re.match(r"\s*@(relation|attribute)\b", head[0], re.IGNORECASE) is not None


def read_arff(lines: Iterator[Line]) -> Grid:
    lines = ((number, code) for number, line in lines if (code := _without_comment(line.strip())))
    grid, dates = _declarations(lines)
    width = len(grid.names)
    grid.columns, grid.lines = stack(blocks_of(_rows(lines, grid), width), width)
    for column, values in grid.nominal.items():
        extra = set(grid.columns[column].unique().to_pylist()) - {*values, *MISSING}
        if words := sorted(value for value in extra if not is_number(value)):
            grid.notes.append(f"{grid.names[column]!r} holds undeclared values: {quoted(words)}.")
    for column, pattern in dates.items():
        grid.columns[column] = _days(grid, column, pattern)
        grid.notes.append(f"Read dates as days since 1970: {grid.names[column]!r}.")
    return grid


def _without_comment(line: str) -> str:
    return code[0].strip() if "%" in line and (code := _CODE.match(line)) else line


def _declarations(lines: Iterator[Line]) -> tuple[Grid, dict[int, str]]:
    """A grid without cells, and the formats of its dates."""
    statements = [""]
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        # A long list of values may run over several lines.
        statements.append(line if line[0] == "@" else f"{statements.pop()} {line}")
    else:
        raise UserError("it has no @data line, so it seems cut off.")
    grid = Grid("ARFF", [], [], np.empty(0), label_is_last=True)
    dates = {}
    roles = {}
    for statement in statements:
        if role := re.match(r"@(input|output)s?\s(.*)", statement, re.IGNORECASE):
            roles[role[1].lower()] = [tidy(name) for name in _values(role[2])]
        elif statement.lower().startswith("@attribute"):
            if not (match := _ATTRIBUTE.fullmatch(statement)):
                kinds = "numeric, string, date or {a, list}"
                raise UserError(
                    f"cannot read {quoted([statement])}. It needs a name, then {kinds}."
                )
            column, kind = len(grid.names), match[2]
            grid.names.append(tidy(_unquoted(match[1])))
            if kind.startswith("{"):
                grid.nominal[column] = _values(kind[1:].rpartition("}")[0])
            elif kind.lower().startswith("string"):
                grid.strings.add(column)
            elif kind.lower().startswith("date "):
                dates[column] = _unquoted(kind[5:].strip())
    if not grid.names:
        raise UserError("it declares no @attribute.")
    outputs = [grid.find(name, "@outputs") for name in roles.get("output", ())]
    inputs = set(" ".join(roles.get("input", grid.names)).casefold().split())
    unlisted = {at for at, name in enumerate(grid.names) if {*name.casefold().split()} - inputs}
    grid.format, grid.unused = "KEEL" if roles else "ARFF", unlisted.union(outputs)
    grid.label = outputs[0] if len(outputs) == 1 else None
    return grid, dates


def _values(text: str) -> list[str]:
    """A declared list, with commas or else with spaces between its values."""
    fields = [field.strip() for field in _FIELD.findall(text + ",") if field]
    return list(map(_unquoted, fields if len(fields) > 1 else _WORD.findall(text)))


def _unquoted(value: str) -> str:
    if value[:1] in "'\"" and re.fullmatch(_QUOTED, value):
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
    return value


def _rows(lines: Iterator[Line], grid: Grid) -> Iterator[Row]:
    """Each row's values. Only a bare ? is missing, which becomes an empty cell."""
    width = len(grid.names)
    # A sparse row leaves out zeros, and a nominal column's first value.
    blank = [(grid.nominal.get(column) or ["0"])[0] for column in range(width)]
    for number, line in lines:
        if line[-1] == "}" and _WEIGHT.search(line):
            raise UserError(f"line {number} has an instance weight. Remove the weights.")
        if line[0] == "{":
            pairs = [(int(index), value) for index, value in _PAIR.findall(line[1:-1])]
            rest, last = _PAIR.sub("", line[1:-1]).strip() + line[-1], max(dict(pairs), default=0)
            if rest != "}" or last >= width:
                form = f"{{index value, ...}} with indices from 0 to {width - 1}"
                raise UserError(f"line {number} is cut off, or is not {form}. {MEND}")
        else:
            fields = _FIELD.findall(line + ",") if "'" in line or '"' in line else line.split(",")
            # Weka takes any run of commas and spaces as one separator.
            if len(fields) != width and len(fields := _WORD.findall(line)) != width:
                raise ragged((number, fields), width, next(lines, None) is None)
            pairs = list(enumerate(fields))
        cells = blank.copy()
        for column, value in pairs:
            value = value.strip()
            if value[:1] in ("'", '"') and value.count(value[0]) == 1:
                raise unclosed(number)
            cells[column] = "" if value in ("?", "<null>") else _unquoted(value)
        yield number, cells


def _days(grid: Grid, column: int, pattern: str) -> pa.ChunkedArray:
    def translated(part: re.Match[str]) -> str:
        letter = _DATE_PARTS.get(part[0], _DATE_PARTS.get(part[0][0], "Y"))
        return f"%{letter}" if part[1] is None else part[1]

    texts = grid.columns[column].to_numpy()
    form = re.sub(r"'([^']*)'|([yMdEHhmsSaZXz])\2*", translated, pattern)
    moments = pd.to_datetime(texts, format=form, exact=False, errors="coerce", utc=True)
    wrong = np.flatnonzero(moments.isna() & (texts != ""))
    grid.refuse(column, wrong, f", which is no date of the form {pattern}.")
    return pa.chunked_array([days_since_1970(moments)])
