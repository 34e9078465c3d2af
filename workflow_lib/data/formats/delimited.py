"""CSV, TSV and their relatives: finding the separator, and cutting lines into fields."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from workflow_lib.core.errors import UserError
from workflow_lib.data.formats.layout import Row, find_table
from workflow_lib.data.grid import Grid
from workflow_lib.data.limits import MAX_LINE
from workflow_lib.data.notation import is_number
from workflow_lib.data.spec import Reading

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_END = "\0"  # Decoded text never holds this.


def read_delimited(lines: list[str], reading: Reading) -> Grid:
    declared = re.fullmatch(r'"?sep=(.)"?', lines[0])
    if declared:
        lines = ["", *lines[1:]]
    head = _head(lines)
    quote = quote_character(head)
    separator = reading.separator or (declared[1] if declared else _separator(head, quote))
    name = f"text separated by {SEPARATORS.get(separator, repr(separator))}"
    grid = find_table(name, fields(lines, separator, quote), reading)
    grid.separator = separator
    return grid


def _head(lines: list[str]) -> list[str]:
    """Up to 200 lines with content, and fewer if they are very long."""
    head, size = [], 0
    for line in islice(filter(str.strip, lines), 200):
        head.append(line)
        size += len(line)
        if size > 2**18 and len(head) >= 10:
            break
    return head


def quote_character(lines: Sequence[str]) -> str:
    """The quote that encloses more whole fields."""
    text = "\n".join(lines)
    double, single = (
        len(re.findall(rf"(?m)(?:^|[,;|\t]) *{q}[^{q}\n]*{q}(?=[,;|\s]|$)", text)) for q in "\"'"
    )
    return "'" if single > double else '"'


def fields(
    lines: Sequence[str], separator: str, quote: str, escape: str | None = None
) -> Iterator[Row]:
    """Each record with the number of its first line. A run of spaces counts as one separator."""
    cleaned = (line.replace("\t", " ").strip() for line in lines) if separator == " " else lines
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    reader = csv.reader(
        chain((line + "\n" for line in cleaned), [_END]),
        delimiter=separator,
        quotechar=quote,
        escapechar=escape,
        skipinitialspace=True,
    )
    start = 1
    try:
        for record in reader:
            if record and record[-1].endswith(_END):
                if start <= len(lines):
                    raise csv.Error("the file ends inside it")
                return
            yield start, record
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"line {start} has a quote that is not closed ({error}). "
            "The file may be cut off. Correct the line, or list it under `skip_lines`."
        ) from None


def _separator(head: list[str], quote: str) -> str:
    """The one that cuts most lines alike and leaves most numbers whole; the first on a tie."""
    head = [line for line in head if not line.startswith("# ")] or head
    fits = {separator: _fit(head, separator, quote) for separator in SEPARATORS}
    tabs, spaces = fits["\t"], fits[" "]
    # Words have spaces too, so those win a close race only against uneven runs of tabs.
    if tabs[1] != spaces[1]:
        fits[" "] = (spaces[0] - 0.15, spaces[1])
    if _commas_are_decimal(head[-20:], quote):
        del fits[","]
    best = max(fits, key=lambda separator: fits[separator][0])
    return best if fits[best][1] > 1 else ","


def _commas_are_decimal(lines: list[str], quote: str) -> bool:
    """Each line has several fields without them, and each comma is inside a number."""
    bare = (re.sub(f"{quote}.*?{quote}", "x", line) for line in lines)
    rows = [re.split(r"[\s;|]+", line.strip()) for line in bare]
    return all(len(row) > 1 and all(is_number(at) for at in row if "," in at) for row in rows)


def _fit(head: list[str], separator: str, quote: str) -> tuple[float, int]:
    """A score for this separator, and the usual number of fields that it gives."""
    rows = []
    try:
        for _, row in fields(head, separator, quote):
            rows.append(row)
    except UserError:
        pass  # The head may end inside a quoted field.
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 1
    width, count = widths.most_common(1)[0]
    cells = [cell.strip() for row in rows[-20:] for cell in row[:50] if cell.strip()]
    numeric = sum(map(is_number, cells)) / max(len(cells), 1)
    return count / len(rows) + (numeric if numeric >= 0.5 else numeric / 100), width
