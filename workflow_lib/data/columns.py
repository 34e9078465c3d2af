"""Giving each column its type: numbers or categories."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from workflow_lib.core.words import quoted
from workflow_lib.data.dates import possible_days, seconds
from workflow_lib.data.grid import Grid
from workflow_lib.data.notation import decimal_mark, is_gap, is_number, plain_numbers, readings
from workflow_lib.data.spec import Reading

LARGEST = float(np.finfo(np.float32).max)  # scikit-learn's trees work in float32.
_MEND = "Correct it, list it under `missing`, or list the column under `categorical` or `drop`."
_GRADE = re.compile(r"\d\d?[+-]?")


class ColumnTyper:
    """Types the columns of one grid, and remembers what a reader should be told."""

    def __init__(self, grid: Grid, reading: Reading) -> None:
        self.grid, self.reading = grid, reading
        self.markers: set[str] = set()
        self.remarks: dict[int, list[str]] = {}
        self._codes = [own["."] for own in map(readings, reading.missing or ()) if "." in own]
        # The mark for a column such as "1,234" is judged by the file's other numbers.
        each, usual = 20_000 // len(grid.columns) + 5, "." if grid.separator == "," else None
        sample = {cell for at in range(len(grid.columns)) for cell in self._first(at, each)}
        # Judging the sample is slow, and a comma inside words says nothing about the mark.
        doubt = not usual or any("," in cell and is_number(cell) for cell in sample)
        self._decimal = reading.decimal or (decimal_mark(sample) if doubt else None) or usual

    def _first(self, column: int, count: int) -> list[str]:
        cells = self.grid.columns[column][:count].to_pylist()
        return [cell.strip() for cell in cells if isinstance(cell, str)]

    def remark(self, text: str, column: int) -> None:
        self.remarks.setdefault(column, []).append(text)

    def notes(self) -> list[str]:
        named: dict[str, list[str]] = {}
        for column, texts in sorted(self.remarks.items()):
            for text in texts:
                named.setdefault(text, []).append(self.grid.names[column])
        found = sorted(self.markers - {""})
        notes = [f"Read {quoted(found)} as missing."] if found else []
        return notes + [text.format(quoted(names)) for text, names in named.items()]

    def numbers(self, column: int) -> np.ndarray | None:
        """float64 with NaN for missing cells, or None if the column holds no numbers or dates."""
        numbers = None if column in self.grid.strings else self.plain(column)
        if numbers is None:
            codes, texts = self.grid.distinct(column)
            missing = self.grid.markers(column, self.reading)
            filled = np.array([text not in missing and not is_gap(text) for text in texts])
            if not filled.any():
                return None
            rows = np.maximum.accumulate(codes).searchsorted(np.flatnonzero(filled))
            values = self._moments(column, list(texts[filled]), rows)
            if values is None and column not in self.grid.strings:
                counts = np.bincount(codes)[filled]
                values = self._written(column, list(texts[filled]), rows, counts)
            if values is None:
                return None
            self.markers.update(texts[~filled])
            numbers = np.where(filled, values[filled.cumsum() - 1], np.nan)[codes]
        if self._codes and (coded := np.isin(numbers, self._codes)).any():
            self.markers.update(f"{value:g}" for value in np.unique(numbers[coded]))
            numbers = np.where(coded, np.nan, numbers)
        return numbers

    def plain(self, column: int) -> np.ndarray | None:
        """The numbers, if they are stored or are written as a program writes them."""
        cells, mark = self.grid.columns[column], self._decimal
        if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
            return np.asarray(cells, dtype=np.float64)
        if cells.type != "string":
            return None
        if mark != "." and not self.reading.decimal:
            mark = decimal_mark(self._first(column, 200)) or mark
        if len(cells) > 2000 and plain_numbers(cells[:200], mark, self.reading.markers) is None:
            return None  # Arrow is slow to refuse a whole column.
        numbers = plain_numbers(cells, mark, self.reading.markers)
        if numbers is not None:
            gaps = cells.filter(np.isnan(numbers)).unique().drop_null().to_pylist()
            self.markers.update(map(str.strip, gaps))
            if mark == "," and any("," in cell for cell in self._first(column, 200)):
                self.remark("Read with a decimal comma: {}.", column)
        return numbers

    def check_finite(self, column: int, numbers: np.ndarray) -> None:
        if len(rows := np.flatnonzero(np.abs(numbers) > LARGEST)):
            fault = "infinite" if np.isinf(numbers[rows[0]]) else f"beyond ±{LARGEST:.1e}"
            self.grid.refuse(column, rows, f", which is {fault}. {_MEND}")

    def _moments(self, column: int, texts: list[str], rows: np.ndarray) -> np.ndarray | None:
        """The values of dates, times or durations, each of which first stands in its row."""
        if not (orders := possible_days(texts)):
            if (values := seconds(texts)) is not None:
                self.remark("Read times and durations as seconds: {}.", column)
            return values
        why = ", where the day or the month may come first. Write dates as 2024-01-31"
        self.grid.refuse(column, rows[np.ptp(orders, axis=0) > 0], f"{why}, or set `categorical`.")
        self.remark("Read dates as days since 1970: {}.", column)
        return orders[0]

    def _written(
        self, column: int, texts: list[str], rows: np.ndarray, counts: np.ndarray
    ) -> np.ndarray | None:
        """The values of numbers with marks and signs. A few words among them are refused."""
        if not any(map(is_number, texts[:1000])):
            return None
        grades = all(map(_GRADE.fullmatch, texts))  # There "1-" is no negative number.
        found = [{} if grades and text.endswith("-") else readings(text) for text in texts]
        if (words := np.array([not values for values in found])).any():
            stray = counts[words].sum()
            if stray <= 0.2 * counts.sum() and ((~words).sum() > 10 or stray <= 2):
                self.grid.refuse(column, rows[words], f" among numbers. {_MEND}")
            self.remark("Read as categories, because they mix numbers and words: {}.", column)
            return None
        mark = self._column_decimal(column, texts, rows, found)
        if mark == "," and any("," in text for text in texts):
            self.remark("Read with a decimal comma: {}.", column)
        elif plain_numbers(pa.chunked_array([texts]), mark) is None:
            self.remark("Read as numbers, without thousands marks or signs of unit: {}.", column)
        return np.array([values[mark] for values in found])

    def _column_decimal(
        self, column: int, texts: list[str], rows: np.ndarray, found: list[dict[str, float]]
    ) -> str:
        certain = (next(iter(values)) for values in found if len(values) == 1)
        mark = self.reading.decimal or [*certain, self._decimal][0]
        twofold = [at for at, values in enumerate(found) if len(set(values.values())) == 2]
        if mark is None and twofold:
            # A program writes three places for every number, where thousands would vary.
            mark, *others = {"," if "," in texts[at] else "." for at in twofold}
            if others or len(twofold) < len(found) or (mark == "," and self.grid.separator != ";"):
                either = " or ".join(f"{own:.12g}" for own in sorted(found[twofold[0]].values()))
                why = f", which may be {either}. Set `decimal` to '.' or ','."
                self.grid.refuse(column, rows[twofold], why)
            self.remark("Read three digits as decimals, not thousands: {}; see `decimal`.", column)
        mark = mark or "."
        wrong = rows[[mark not in values for values in found]]
        self.grid.refuse(column, wrong, f", but the column's decimal mark is {mark!r}. {_MEND}")
        return mark

    def categories(self, column: int) -> pd.Categorical:
        """Each distinct text is a category. They are sorted, and by value if all are numbers."""
        codes, texts = self.grid.distinct(column)
        kept = sorted(set(texts) - self.grid.markers(column, self.reading))
        declared = set(kept if column in self.grid.strings else self.grid.nominal.get(column, ()))
        filled = [text for text in kept if text in declared or not is_gap(text)]
        if filled and all(map(is_number, filled)):
            mark, found = self._decimal or ".", zip(filled, map(readings, filled), strict=True)
            values = sorted((own.get(mark, max(own.values())), text) for text, own in found)
            kept = [text for value, text in values if value not in self._codes]
        self.markers.update(set(texts).difference(kept))
        order = pd.Index(kept, dtype=object)
        return pd.Categorical.from_codes(order.get_indexer(texts)[codes], order)
