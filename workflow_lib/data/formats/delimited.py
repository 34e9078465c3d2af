"""CSV, TSV and their relatives: finding the separator, and cutting lines into fields.

Arrow cuts the bulk. The csv module cuts the top, and any block whose lines are not all alike.
"""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from workflow_lib.core.errors import UserError
from workflow_lib.data.formats.layout import Body, find_table
from workflow_lib.data.grid import Block, Grid, Row, threads, unclosed
from workflow_lib.data.limits import MAX_LINE
from workflow_lib.data.notation import is_number
from workflow_lib.data.spec import Reading
from workflow_lib.data.unpacking import Line, Lines

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
BLOCK, AHEAD = 2**20, 4  # Characters in a block, and blocks that are cut at a time.
_END = "\ud800"  # Decoded text never holds this.


def read_delimited(lines: Lines, head: list[str], reading: Reading, known: Collection[str]) -> Grid:
    if declared := re.fullmatch(r'"?sep=(.)"?\n', head[0]):
        next(number for number, line in lines if line == head[0])
        head = head[1:]
    quotes = {q: rf"(?m)(?:^|[,;|\t]) *{q}[^{q}\n]*{q}(?=[,;|\s]|$)" for q in "\"'"}
    quote = max(quotes, key=lambda q: len(re.findall(quotes[q], "".join(head))))
    separator = reading.separator or (declared[1] if declared else _separator(head, quote))

    name = f"text separated by {SEPARATORS.get(separator, repr(separator))}"
    bulk = partial(_bulk, lines, separator, quote)
    grid = find_table(name, _fields(iter(lines), separator, quote), reading, known, bulk=bulk)
    grid.separator = separator
    return grid


def _bulk(lines: Lines, separator: str, quote: str, body: Body) -> Iterator[Block]:
    """The remaining rows. Threads cut a few blocks of text while the next one is read."""
    size, first = min(BLOCK + 1000 * body.width, MAX_LINE), lines.count + 1
    ahead: deque[tuple[str, int, Future[list[pa.Array] | None]]] = deque()
    with threads(AHEAD) as cutters:
        while (text := lines.read(size)) or ahead:
            if text:
                job = cutters.submit(_cut_by_arrow, text, separator, quote, body.width)
                ahead.append((text, lines.count + 1, job))
                if len(ahead) < AHEAD:
                    continue
            _, end, job = ahead[0]
            cut = job.result()
            if cut and len(cut[0]) == end - first and max(lines.skipped, default=0) < first:
                yield np.arange(first, end), cut
                ahead.popleft()
            else:  # A quoted field may run on into the blocks ahead, so they are cut anew too.
                block = enumerate(io.StringIO("".join(own[0] for own in ahead)), first)
                wanted = chain((line for line in block if line[0] not in lines.skipped), lines)
                yield from body.blocks(_fields(wanted, separator, quote, lines.count))
                end = lines.count + 1
                ahead.clear()
            first = end


def _cut_by_arrow(text: str, separator: str, quote: str, width: int) -> list[pa.Array] | None:
    """The columns. None unless each row has this width, with no spaces that only pad."""
    names = list(map(str, range(width)))
    # On a large block, `re` finds two characters several times as fast as `in` does.
    if quote in text and (text.count(quote) % 2 or re.search(f" {quote}", text)):
        return None
    if separator == " " and any(pad in f"\n{text}" for pad in ("  ", "\t", " \n", "\n ")):
        return None
    with suppress(ValueError, IndexError):
        table = arrow_csv.read_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * len(text)),
            arrow_csv.ParseOptions(delimiter=separator, quote_char=quote),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, "string"), check_utf8=False),
        )
        return [own.chunk(0) for own in table.columns]
    return None


def _fields(lines: Iterator[Line], separator: str, quote: str, last: int = 0) -> Iterator[Row]:
    """Each record and its first line, up to line `last`. A run of spaces is one separator."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    padded_quote = re.compile(f"(^|{re.escape(separator)}) +{quote}")
    reader, reached = partial(csv.reader, delimiter=separator, quotechar=quote), 0

    def texts() -> Iterator[str]:
        nonlocal reached
        for reached, line in lines:  # noqa: B007
            yield line.replace("\t", " ").strip() + "\n" if separator == " " else line

    waiting = texts()
    for line in waiting:
        start, padded = reached, separator == " " or (quote in line and padded_quote.search(line))
        record = chain([line], waiting, [_END])  # A quoted field may run over several lines.
        try:
            cells = next(reader(record, skipinitialspace=bool(padded)))
        except csv.Error:
            cells = [_END]
        if cells and cells[-1].endswith(_END):
            raise unclosed(start)
        yield start, cells
        if reached >= last > 0:
            return


def _separator(head: list[str], quote: str) -> str:
    """The one that cuts most lines alike and leaves most numbers whole; the first on a tie."""
    head = [line for line in head if not line.startswith("# ")] or head
    fits = {separator: _fit(head, separator, quote) for separator in SEPARATORS}
    tabs, spaces = fits["\t"], fits[" "]
    # Words have spaces too, so those win a close race only against uneven runs of tabs.
    if tabs[1] != spaces[1]:
        fits[" "] = (spaces[0] - 0.15, spaces[1])
    unquoted = (re.sub(f"{quote}.*?{quote}", "x", line).strip() for line in head[-20:])
    rows = [re.split(r"[\s;|]+", line) for line in unquoted]
    if all(len(row) > 1 and all(is_number(at) for at in row if "," in at) for row in rows):
        del fits[","]  # Each comma is inside a number.
    best = max(fits, key=lambda separator: fits[separator][0])
    return best if fits[best][1] > 1 else ","


def _fit(head: list[str], separator: str, quote: str) -> tuple[float, int]:
    """A score for this separator, and the usual number of fields that it gives."""
    rows: list[list[str]] = []
    with suppress(UserError):  # The head may end inside a quoted field.
        rows.extend(row for _, row in _fields(enumerate(head), separator, quote))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, count = max(widths.items(), key=lambda pair: pair[1], default=(1, 0))
    cells = [cell.strip() for row in rows[-20:] for cell in row[:50] if cell.strip()]
    numeric = sum(map(is_number, cells)) / len(cells) if count and cells else 0
    return count / max(len(rows), 1) + (numeric if numeric >= 0.5 else numeric / 100), width
