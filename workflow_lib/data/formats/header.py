"""Finding the header among titles and rows of data, by how well it fits the rows below."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.grid import Row
from workflow_lib.data.labels import LABEL_NAMES
from workflow_lib.data.notation import is_gap, is_number, readings
from workflow_lib.data.spec import Reading

MOST_COLUMNS = 60  # From each side of a wide table.
# What stands for a measurement, and is no unit.
_MEASURED = re.compile(
    r"[<>≤≥~≈]=? ?([-\d.,]+.*|lo[dq])|[\d.,]*[2-9.,]\d* ?[a-z]+|n\.?d\.?|bdl|tbd|trace",
    re.IGNORECASE,
)


class Profile:
    """What the columns of some rows hold: numbers, a few categories, or other text."""

    def __init__(self, rows: list[list[str]]) -> None:
        width = len(rows[0]) if rows else 0
        self.values: dict[int, set[str]] = {}
        self.kinds: dict[int, str] = {}
        for at in range(width):
            if MOST_COLUMNS <= at < width - MOST_COLUMNS:
                continue
            cells = [row[at] for row in rows if not is_gap(row[at])]
            self.values[at] = set(cells)
            if cells and sum(map(is_number, cells[-30:])) >= 0.7 * len(cells[-30:]):
                self.kinds[at] = "numbers"
            elif cells:
                self.kinds[at] = "categories" if len(set(cells)) <= len(cells) / 2 else "text"

    def _evidence(self, row: list[str]) -> Counter[str]:
        """Counts of cells: a "number" or a "word" above numbers, "known" or "new" categories."""
        evidence: Counter[str] = Counter()
        for at, kind in self.kinds.items():
            cell = row[at] if at < len(row) else ""
            if is_gap(cell):
                continue
            if kind == "numbers" and is_number(cell):
                evidence["number"] += 1
            elif cell in self.values[at]:
                evidence["known"] += 1
            elif kind != "text":
                evidence["word" if kind == "numbers" else "new"] += 1
        return evidence

    def is_all_names(self, row: list[str]) -> bool:
        misfits = self._evidence(row).keys() & {"word", "new"}
        return all(row[1:]) and bool(misfits and self.is_header(row))

    def is_words(self, row: list[str]) -> bool:
        """Nothing in the row fits its column, and it has words above numbers, or only dashes."""
        evidence = self._evidence(row)
        fits = evidence["number"] + evidence["known"] + sum(cell in ("?", "NA") for cell in row)
        words = evidence["word"] > 0 and not any(map(_MEASURED.fullmatch, row))
        return not fits and (words or not "".join(row).strip("-"))

    def is_header(self, row: list[str]) -> bool | None:
        """None if it could be either."""
        if not self.kinds:
            return not any(map(is_number, row))
        evidence = self._evidence(row)
        fits, misfits = evidence["number"] + evidence["known"], evidence["word"] + evidence["new"]
        labels = (at for at, cell in enumerate(row) if cell.lower() in LABEL_NAMES)
        if not fits or any(row[at] not in self.values.get(at, row) for at in labels):
            return True
        if self._names_by_number(row, misfits > 0 and not evidence["known"]):
            return True
        if evidence["word"]:
            return True if misfits > fits else False if evidence["known"] > misfits else None
        if evidence["number"]:
            return False
        return None if fits == misfits else misfits > fits

    def _names_by_number(self, row: list[str], has_name: bool) -> bool:
        """Such as 0, 1, 2 from pandas, or years or wavelengths beside the label's name."""
        numbers = [min(values.values()) for values in map(readings, row) if values]
        counting = bool(numbers) and numbers[0] in (0, 1)
        counting &= all(right == left + 1 for left, right in pairwise(numbers))
        if not has_name:
            unseen = any(cell not in self.values.get(at, ()) for at, cell in enumerate(row))
            digits = all(cell.isdigit() for cell in row if cell)
            return counting and digits and len(numbers) >= (3 if unseen else 4) and numbers[0] == 0
        rising = len(numbers) >= 3 and all(left < right for left, right in pairwise(numbers))
        return counting or rising


def find_header(
    head: list[Row], width: int, reading: Reading, known: Collection[str], unit: str
) -> tuple[int, list[str] | None, int]:
    """The table's first row in `head`, the column names if that row holds them, and the first
    row of data."""
    rows, header = [fitted(cells, width) for _, cells in head], reading.header
    fitting = [row for row in rows if len(row) == width]
    used = [at for at in range(width) if any(row[at] for row in fitting[len(fitting) // 2 :])]
    # A header may be one name short: of R's row names, or of words before nothing but numbers.
    numbered = len({row[0] for row in fitting}) == len(fitting)
    numbered |= width > 5 and [*map(is_number, fitting[-1])] == [False] + [True] * (width - 1)

    def profile(above: int) -> Profile:
        return Profile(_rows_below(rows, above, width))

    for at, row in enumerate(rows[:50] if known and header is not False else ()):
        names = _as_names(row, width, used, numbered)
        if names and len(set(names).intersection(known)) > len(known) / 2:
            return _header_block(rows, at, names, profile(at + 1))
    # A header fills every column, except perhaps an index's. Titles and group names do not.
    for at, row in enumerate(rows[:50]):
        names = _as_names(row, width, used, numbered)
        set_off = at + 1 < len(head) and head[at + 1][0] > head[at][0] + 1
        doubtful = set_off or len(row) < width or row[0].startswith("#")
        if doubtful and rows[at + 2 :] and profile(at + 1).is_all_names(rows[at + 1]):
            continue
        if header is not False and names and all(names[column] for column in used[1:]):
            if profile(at).is_header(names) or (header and at == 0):
                return _header_block(rows, at, names, profile(at + 1))
            break
    titles = [_is_title(row, width) for row in rows]
    at = titles.index(False) if False in titles else 0
    names = _as_names(rows[at], width, used, numbered)
    if header is None and reading.label in (names or ()) and not is_number(str(reading.label)):
        header = True  # The label was asked for by a name in this row.
    verdict = header if header is not None else names is not None and profile(at).is_header(names)
    if verdict is None:
        doubt = f"{unit} {head[at][0]} may be a header or data: {quoted(rows[at])}"
        raise UserError(f"{doubt}. Set `header` to true or false.")
    return (at, names, at + 1) if verdict and names else (at, None, at)


def fitted(cells: list[str], width: int) -> list[str]:
    """Without empty fields past the table's edge."""
    return cells if any(map(str.strip, cells[width:])) else cells[:width]


def _rows_below(rows: list[list[str]], above: int, width: int) -> list[list[str]]:
    """Without copies of the row `above`, if it could be a header that joined files repeat."""
    below = [row for row in rows[above + 1 :] if len(row) == width]
    others = [row for row in below if row != rows[above]]
    if len(others) == len(below) or not others or any(map(is_number, rows[above])):
        return below
    return others if any(map(is_number, others[-1])) or len(others) > 0.9 * len(below) else below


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
        return ["", *row]
    return None


def _header_block(
    rows: list[list[str]], at: int, names: list[str], below: Profile
) -> tuple[int, list[str], int]:
    """A second row of words holds the units, or else the names below a row of group names."""
    if not below.kinds or len(rows[at + 1]) != len(names) or not below.is_words(rows[at + 1]):
        return at, names, at + 1
    if len(set(rows[at + 1]) - {""}) > len(set(names) - {""}):
        return at + 1, rows[at + 1], at + 2
    return at, names, at + 2
