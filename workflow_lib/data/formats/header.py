"""Telling a header from a row of data, by how well it fits the rows below."""

from collections import Counter
from itertools import pairwise

from workflow_lib.data.labels import LABEL_NAMES
from workflow_lib.data.notation import is_gap, is_number, readings

MOST_COLUMNS = 60  # From each side of a wide table.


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

    def misfits(self, row: list[str]) -> int:
        evidence = self._evidence(row)
        return evidence["word"] + evidence["new"]

    def is_words(self, row: list[str]) -> bool:
        """Nothing in the row fits its column, and it has words above numbers."""
        evidence = self._evidence(row)
        fits = evidence["number"] + evidence["known"] + sum(cell in ("?", "NA") for cell in row)
        return evidence["word"] > 0 and not fits

    def is_header(self, row: list[str]) -> bool | None:
        """None if it could be either."""
        if not self.kinds:
            return not any(map(is_number, row))
        evidence = self._evidence(row)
        fits, misfits = evidence["number"] + evidence["known"], evidence["word"] + evidence["new"]
        named = any(
            row[at].lower() in LABEL_NAMES and row[at] not in seen
            for at, seen in self.values.items()
            if at < len(row)
        )
        if named or not fits:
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
