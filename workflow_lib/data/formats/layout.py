"""Finding the table among the rows of a text file or a sheet: titles, header, data, footnotes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import counted, quoted
from workflow_lib.data.formats.header import Profile
from workflow_lib.data.grid import TEXT, Grid
from workflow_lib.data.limits import check_shape
from workflow_lib.data.notation import is_number
from workflow_lib.data.spec import Reading

Row = tuple[int, list[str]]
"""A line number and its fields."""

HEAD = 120
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt:?|average:?|mean:?", re.IGNORECASE)


def find_table(kind: str, rows: Iterable[Row], reading: Reading, unit: str = "line") -> Grid:
    """The table in `rows`. Every row with content that is left out gets a note."""
    filled = (row for row in rows if any(map(str.strip, row[1])))
    head = [(line, [cell.strip() for cell in cells]) for line, cells in islice(filled, HEAD)]
    if not head:
        raise UserError("the file is empty.")
    widths = Counter(len(cells) for _, cells in head if len(cells) > 1)
    if not widths:
        raise UserError(
            "it has only one column, but a label and features are needed. If its fields are "
            "separated by an unusual character, set `separator`."
        )
    width = widths.most_common(1)[0][0]
    check_shape(1, width)
    first, names, start = _top(head, width, reading, unit)
    grid = Grid(kind, [], [], np.empty(0), unit, has_header=names is not None)
    skipped = {
        "above the table": [line for line, _ in head[:first]],
        "of units below the header": [line for line, _ in head[first + 1 : start]],
    }
    cells, lines = stack(_body(chain(head[start:], filled), width, names, skipped), width, unit)
    for why, numbers in skipped.items():
        if numbers:
            grid.notes.append(f"Skipped text {why} ({unit} {quoted(numbers)}).")
    if names and reading.header is None and all(is_number(name) for name in names if name):
        grid.notes.append(f"Took the numbers in {unit} {head[first][0]} as names; see `header`.")
    if names is None:
        grid.notes.append("No header: columns are named by their index from 0.")
    used = [at for at in range(width) if (names and names[at]) or (cells[:, at] != "").any()]
    grid.names = [names[at] if names else str(index) for index, at in enumerate(used)]
    grid.columns, grid.lines = [cells[:, at] for at in used], lines
    return grid


def _top(
    head: list[Row], width: int, reading: Reading, unit: str
) -> tuple[int, list[str] | None, int]:
    """The table's first row in `head`, the column names if that row holds them, and the first
    row of data."""
    rows, header = [_fitted(cells, width) for _, cells in head], reading.header
    fitting = [row for row in rows if len(row) == width]
    used = [at for at in range(width) if any(row[at] for row in fitting[len(fitting) // 2 :])]
    numbered = len({row[0] for row in fitting}) == len(fitting)

    def profile(above: int) -> Profile:
        return Profile(_rows_below(rows, above, width))

    # A header fills every column, except perhaps an index's. Titles and group names do not.
    for at, row in enumerate(rows[:50]):
        names = _as_names(row, width, used, numbered)
        set_off = at + 1 < len(head) and head[at + 1][0] > head[at][0] + 1
        doubtful = set_off or len(row) < width or row[0].startswith("#")
        if doubtful and rows[at + 2 :] and _is_all_names(rows[at + 1], profile(at + 1)):
            continue
        if header is not False and names and all(names[column] for column in used[1:]):
            if profile(at).is_header(names) or (header and at == 0):
                return _header_block(rows, at, names, profile(at + 1) if rows[at + 1 :] else None)
            break
    titles = [_is_title(row, width) for row in rows]
    at = titles.index(False) if False in titles else 0
    names = _as_names(rows[at], width, used, numbered)
    if header is None and reading.label in (names or ()) and not is_number(str(reading.label)):
        header = True  # The label was asked for by a name in this row.
    verdict = header if header is not None else names is not None and profile(at).is_header(names)
    if verdict is None:
        raise UserError(
            f"{unit} {head[at][0]} may be a header or data: {quoted(rows[at])}. "
            "Set `header` to true or false."
        )
    return (at, names, at + 1) if verdict and names else (at, None, at)


def _rows_below(rows: list[list[str]], above: int, width: int) -> list[list[str]]:
    """Without copies of the row `above`, if it could be a header that joined files repeat."""
    below = [row for row in rows[above + 1 :] if len(row) == width]
    others = [row for row in below if row != rows[above]]
    if len(others) == len(below) or not others or any(map(is_number, rows[above])):
        return below
    return others if any(map(is_number, others[-1])) or len(others) > 0.9 * len(below) else below


def _is_all_names(row: list[str], below: Profile) -> bool:
    return all(row[1:]) and bool(below.is_header(row)) and below.misfits(row) > 0


def _fitted(cells: list[str], width: int) -> list[str]:
    """Without empty fields past the table's edge."""
    return cells if any(map(str.strip, cells[width:])) else cells[:width]


def _is_title(cells: list[str], width: int) -> bool:
    """A comment, or a line of words above the table. A broken row of numbers is neither."""
    if len(cells) == width:
        return sum(map(bool, cells)) == 1 and not cells[-1]
    return cells[0].startswith("#") or sum(map(is_number, cells)) < len(cells) / 2


def _as_names(row: list[str], width: int, used: list[int], numbered: bool) -> list[str] | None:
    if row[0] == "#" and len(row) == width + 1:  # NumPy writes its header as a comment.
        return row[1:]
    if len(row) == width:
        return [row[0].removeprefix("# "), *row[1:]]
    if len(row) == width - 1 and width - 1 not in used:  # Only the data lines end in a separator.
        return [*row, ""]
    if numbered and len(row) == width - 1 > 1 and row[0] != "#" and not any(map(is_number, row)):
        return ["", *row]  # R gives its row names no name.
    return None


def _header_block(
    rows: list[list[str]], at: int, names: list[str], below: Profile | None
) -> tuple[int, list[str], int]:
    """A second row of words holds the units, or else the names below a row of group names."""
    if below is None or len(rows[at + 1]) != len(names) or not below.is_words(rows[at + 1]):
        return at, names, at + 1
    if len(set(rows[at + 1]) - {""}) > len(set(names) - {""}):
        return at + 1, rows[at + 1], at + 2
    return at, names, at + 2


def _body(
    rows: Iterator[Row],
    width: int,
    names: list[str] | None,
    skipped: dict[str, list[int]],
) -> Iterator[Row]:
    """The rows of data. Those that may be a footer are held back until data follows them."""
    held: list[Row] = []
    categories: set[str] = set()  # Words such as "average" that proved to start rows of data.
    previous, numeric_start = 0, False
    for line, cells in rows:
        cells = cells if len(cells) == width else _fitted(cells, width)
        lead = cells[0].strip()
        if names and lead == names[0] and [cell.strip() for cell in cells] == names:
            skipped.setdefault("that repeats the header", []).append(line)
        elif lead.startswith(("#", "```")) and len(cells) < width and not lead[1:2].isalnum():
            skipped.setdefault("in comments", []).append(line)
        elif (lead not in categories and _is_total(cells)) or (
            (held or line > previous + 1 or numeric_start or len(cells) == width)
            and _is_footnote(cells, width)
        ):
            held.append((line, cells))
        else:
            if held:
                categories.update(own[0].strip() for _, own in held)
                yield from held
                held.clear()
            numeric_start = lead[:1].isdigit()
            yield line, cells
        previous = line
    totals = [row for row in held if _is_total(row[1])]
    if len(totals) > len({cells[0] for _, cells in totals}):  # A category named "total".
        yield from totals
        held = [row for row in held if row not in totals]
    skipped["below the table"] = [line for line, _ in held]


def _is_total(cells: list[str]) -> bool:
    """Starts with a word such as "Total", and has nothing but numbers after it."""
    if not _TOTAL.fullmatch(cells[0].strip()):
        return False
    return all(is_number(cell.strip()) for cell in cells[1:] if cell.strip())


def _is_footnote(cells: list[str], width: int) -> bool:
    if len(cells) >= width and any(cells[1:]):
        return False
    return re.match(r"\W*[^\W\d]{2}|\(\d+ rows", cells[0]) is not None


def stack(rows: Iterable[Row], width: int, unit: str = "line") -> tuple[np.ndarray, np.ndarray]:
    """Stripped cells (rows, width) and line numbers. A row of another width is refused."""
    blocks, lines, rows = [np.empty((0, width), dtype=TEXT)], [], iter(rows)
    # In blocks, because Python's strings take four times the memory of NumPy's.
    while block := list(islice(rows, 200_000 // width + 1)):
        for line, cells in block:
            if len(cells) != width:
                last = line == block[-1][0] and next(rows, None) is None
                cause = "The file seems cut off. " if last and len(cells) < width else ""
                raise UserError(
                    f"{unit} {line} has {counted(len(cells), 'field')}, where the table has "
                    f"{width}. {cause}"
                    "Correct the line, list it under `skip_lines`, or set `separator`."
                )
        lines += [line for line, _ in block]
        check_shape(len(lines), width)
        blocks.append(np.strings.strip(np.array([cells for _, cells in block], dtype=TEXT)))
    return np.concatenate(blocks), np.array(lines, dtype=np.int64)
