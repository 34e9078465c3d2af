"""Finding the table among titles, comments, repeated headers, totals and footnotes."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
import pyarrow.compute as pc

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.formats.header import find_header, fitted
from workflow_lib.data.grid import Block, Grid, Row, blocks_of, ragged, stack
from workflow_lib.data.limits import check_shape
from workflow_lib.data.notation import is_gap, is_number, plain_numbers, readings, tidy
from workflow_lib.data.spec import Reading

HEAD = 120
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?|average:?|mean:?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"\W*[^\W\d]{2}|\(\d+ rows")


@dataclass
class Body:
    """Takes the rows of one width, and sets the others aside."""

    width: int
    comments: list[int] = field(default_factory=list)
    misfits: list[Row] = field(default_factory=list)

    def blocks(self, rows: Iterable[Row]) -> Iterator[Block]:
        return blocks_of(self._fitting(rows), self.width)

    def _fitting(self, rows: Iterable[Row]) -> Iterator[Row]:
        for line, cells in rows:
            if len(cells := fitted(cells, self.width)) == self.width:
                yield line, cells
            elif len(cells) < self.width and re.match(r"\s*(#(?![^\W_])|```)", "".join(cells[:1])):
                self.comments.append(line)
            elif len(self.misfits) < HEAD and any(map(tidy, cells)):
                self.misfits.append((line, cells))
            elif any(map(tidy, cells)):
                raise ragged(self.misfits[0], self.width, False)


def find_table(
    kind: str,
    rows: Iterator[Row],
    reading: Reading,
    known: Collection[str],
    unit: str = "line",
    bulk: Callable[[Body], Iterator[Block]] | None = None,
) -> Grid:
    """The table, with a note on each row left out. `bulk` gives the later rows faster."""
    top = list(islice((row for row in rows if any(map(tidy, row[1]))), HEAD))
    if not top:
        raise UserError("the file is empty.")
    widths = Counter(len(cells) for _, cells in top if len(cells) > 1 or len(known) == 1)
    if not widths:
        raise UserError("it has only one column. If it should have more, set `separator`.")
    body = Body(widths.most_common(1)[0][0])
    check_shape(1, body.width)
    head = [(line, list(map(tidy, cells))) for line, cells in top]
    first, names, start = find_header(head, body.width, reading, known, unit)
    blocks = chain(body.blocks(top[start:]), bulk(body) if bulk else body.blocks(rows))
    grid = Grid(kind, [], *stack(blocks, body.width), unit, has_header=names is not None)
    _remove_copies(grid, [""] * body.width)
    skipped = {
        "above the table": [line for line, _ in head[:first]],
        "of units below the header": [line for line, _ in head[first + 1 : start]],
        "that repeats the header": _remove_copies(grid, names) if names else [],
        "in comments": body.comments,
        "below the table": _remove_footer(grid, body),
    }
    for why, numbers in skipped.items():
        if numbers:
            grid.notes.append(f"Skipped text {why} ({unit} {quoted(numbers)}).")
    if names and reading.header is None and all(is_number(name) for name in names if name):
        grid.notes.append(f"Took the numbers in {unit} {head[first][0]} as names; see `header`.")
    if names is None:
        grid.notes.append("No header: columns are named by their index from 0.")
    named = [bool(name) or f"Unnamed: {at}" in known for at, name in enumerate(names or ())]
    used = [at for at in range(body.width) if (named and named[at]) or not _is(grid, at, "").all()]
    grid.names = [names[at] if names else str(index) for index, at in enumerate(used)]
    raw = top[first][1] if names == head[first][1] else names
    grid.written = [raw[at] or f"Unnamed: {at}" for at in used] if raw else []
    grid.columns = [grid.columns[at] for at in used]
    is_short = names and not names[0] and len(head[first][1]) < body.width
    if is_short and used[:1] == [0] and len(grid.columns[0].unique()) <= len(grid.lines) / 2:
        grid.label = 0  # Row names would all differ.
    return grid


def _is(grid: Grid, column: int, text: str) -> np.ndarray:
    return np.asarray(pc.equal(pc.utf8_trim(grid.columns[column], " \t\xa0\ufeff"), text), bool)


def _remove_copies(grid: Grid, row: list[str]) -> list[int]:
    """Remove the rows that equal this one, and return their lines."""
    same = np.ones(len(grid.lines), dtype=bool)
    for column, text in enumerate(row):
        if same.any():
            same &= _is(grid, column, text)
    lines = grid.lines[same].tolist()
    grid.keep_rows(~same)
    return lines


def _remove_footer(grid: Grid, body: Body) -> list[int]:
    """Remove totals and footnotes, and return their lines. Other misfits are refused."""
    tail: list[list[str]] = []
    for row in range(len(grid.lines) - 1, 0, -1)[:HEAD]:
        cells = [tidy(column[row].as_py()) for column in grid.columns]
        lone = body.width > 1 and not any(cells[1:]) and _FOOTNOTE.match(cells[0])
        if not (_TOTAL.fullmatch(cells[0]) or (lone and not _is(grid, 0, cells[0])[:row].any())):
            break
        tail.insert(0, cells)
    while not all(_sums_up(grid, len(grid.lines) - len(tail), cells) for cells in tail):
        del tail[0]
    end = len(grid.lines) - len(tail)
    footer = grid.lines[end:].tolist()
    grid.lines, grid.columns = grid.lines[:end], [cells[:end] for cells in grid.columns]
    last = grid.lines[-1] if end else 0
    # A short line of words straight below a row that starts with a word may be a cut row.
    numeric = end > 0 and tidy(grid.columns[0][-1].as_py())[:1].isdigit()
    for line, cells in body.misfits:
        words = _FOOTNOTE.match(cells[0]) and (numeric or line > last + 1)
        if line < last or len(cells) > body.width or not (words or _TOTAL.fullmatch(cells[0])):
            raise ragged((line, cells), body.width, line > last and line == body.misfits[-1][0])
    return sorted(footer + [line for line, _ in body.misfits])


def _sums_up(grid: Grid, end: int, cells: list[str]) -> bool:
    """Whether each cell after the first is the sum, mean or count of its column above `end`."""

    def fits(column: int, mark: str, value: float) -> bool:
        above = grid.columns[column][:end]
        if (numbers := plain_numbers(above, mark)) is None:
            numbers = np.array([readings(tidy(own)).get(mark, np.nan) for own in above.to_pylist()])
        total, count = np.nansum(numbers), max(np.isfinite(numbers).sum(), 1)
        places = len(re.sub(r"\D", "", cells[column].partition(mark)[2]))
        rounding = 0.5 / 10**places if places or abs(value) >= 10 else 0
        return bool(np.isclose(value, [total, total / count, end], 0.002, rounding + 1e-9).any())

    return all(
        is_gap(cell) or any(fits(column, *own) for own in readings(cell).items())
        for column, cell in enumerate(cells[1:], 1)
    )
