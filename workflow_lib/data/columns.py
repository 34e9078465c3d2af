"""Giving each column its type: numbers, dates or categories."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.grid import TEXT, Grid
from workflow_lib.data.notation import DATE, decimal_marks, is_gap, readings
from workflow_lib.data.spec import Reading

LARGEST = float(np.finfo(np.float32).max)  # scikit-learn's trees work in float32.


def distinct(cells: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the distinct texts, and those in order of appearance."""
    codes, texts = pd.factorize(cells.astype(object))
    return codes, list(texts)


@dataclass
class ColumnTyper:
    """Types the columns of one grid, and remembers what a reader should be told."""

    grid: Grid
    reading: Reading
    markers: set[str] = field(default_factory=set)
    remarks: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        given = self.reading.missing
        self.missing = self.reading.markers
        self._codes = [values["."] for text in given or () if "." in (values := readings(text))]
        self._decimal = self.reading.decimal or self._file_decimal()

    def _file_decimal(self) -> str | None:
        """The mark for a column such as "1,234", judged by the file's other numbers."""
        texts = [cells for cells in self.grid.columns if cells.dtype == TEXT]
        sample = {cell for cells in texts for cell in cells[: 20_000 // len(texts) + 5].tolist()}
        usual = "." if self.grid.separator == "," else None
        if usual and not any("," in cell for cell in sample):
            return usual
        marks = decimal_marks(sample)
        return marks.pop() if len(marks) == 1 else usual

    def notes(self) -> list[str]:
        found = sorted(self.markers - {""})
        notes = [f"Read {quoted(found)} as missing."] if found else []
        return notes + [text.format(quoted(names)) for text, names in self.remarks.items() if names]

    def remark(self, text: str, column: int) -> None:
        self.remarks.setdefault(text, []).append(self.grid.names[column])

    def forget(self, column: int) -> None:
        """Take back what was said of the latest column."""
        for names in self.remarks.values():
            if names[-1:] == [self.grid.names[column]]:
                names.pop()

    def typed(self, column: int, categorical: bool) -> pd.Series:
        """float64 with NaN for missing cells, or a categorical with sorted categories."""
        numbers = self._plain_numbers(column)
        if numbers is None:
            codes, texts = distinct(self.grid.columns[column])
            values = self._written_numbers(column, codes, texts, categorical)
            if values is None and not categorical:
                values = self._dates(column, texts)
            if values is None:
                return self._categories(codes, texts)
            numbers = values[codes]
        if self._codes and (coded := np.isin(numbers, self._codes)).any():
            self.markers.update(f"{value:g}" for value in np.unique(numbers[coded]))
            numbers = np.where(coded, np.nan, numbers)
        if categorical:
            return pd.Series(pd.Categorical(numbers))
        return pd.Series(numbers)

    def check_finite(self, column: int, numbers: np.ndarray) -> None:
        for row in np.flatnonzero(np.abs(numbers) > LARGEST)[:1]:
            fault = "infinite" if np.isinf(numbers[row]) else f"beyond ±{LARGEST:.1e}"
            raise UserError(
                f"{self._cell(column, row)}, which is {fault}. Correct it, list it under "
                "`missing`, or `drop` the column."
            )

    def _cell(self, column: int, row: int) -> str:
        value = quoted([self.grid.text(column)[row]])
        return f"{self.grid.place(row)}, column {self.grid.names[column]!r} has {value}"

    def _plain_numbers(self, column: int) -> np.ndarray | None:
        """The fast path: numbers as a program writes them, and empty cells."""
        cells = self.grid.columns[column]
        if cells.dtype != TEXT:
            return cells
        # Python reads "1_2" as 12. Beside decimal commas, a point may mark thousands.
        for sign in "_." if self._decimal in (",", None) else "_":
            if (np.strings.find(cells, sign) >= 0).any() and (sign == "_" or self._doubtful(cells)):
                return None
        numbers, filled = np.full(len(cells), np.nan), cells != ""
        try:
            with np.errstate(over="ignore"):
                numbers[filled] = cells[filled].astype(np.float64)
        except ValueError:
            return None
        self.markers.update(cells[np.isnan(numbers)].tolist())
        return numbers

    def _doubtful(self, cells: np.ndarray) -> bool:
        return self.reading.decimal == "," or not decimal_marks(cells[:200].tolist())

    def _written_numbers(
        self, column: int, codes: np.ndarray, texts: list[str], categorical: bool
    ) -> np.ndarray | None:
        """The value of each distinct text, or None if this is no column of numbers."""
        gaps = np.array([text in self.missing or is_gap(text) for text in texts])
        found = [{} if gap else readings(text) for text, gap in zip(texts, gaps, strict=True)]
        numeric = np.array([bool(values) for values in found])
        words = ~gaps & ~numeric
        if not numeric.any():
            return None
        if words.any():
            if not categorical:
                self._refuse_stray_words(column, numeric[codes], words[codes], int(numeric.sum()))
            return None
        mark = self._column_decimal(column, codes, texts, found)
        self.markers.update(text for text, gap in zip(texts, gaps, strict=True) if gap)
        if mark == "," and any("," in text for text in texts):
            self.remark("Read with a decimal comma: {}.", column)
        elif any(
            values and not _is_plain(text, values[mark])
            for text, values in zip(texts, found, strict=True)
        ):
            self.remark(
                "Read as numbers, without their thousands marks or signs of unit: {}.", column
            )
        return np.array([values.get(mark, np.nan) for values in found])

    def _refuse_stray_words(
        self, column: int, numeric: np.ndarray, words: np.ndarray, n_numbers: int
    ) -> None:
        share = words.sum() / (words.sum() + numeric.sum())
        if share <= 0.2 and (n_numbers > 10 or words.sum() <= 2):
            raise UserError(
                f"{self._cell(column, int(words.argmax()))} among numbers. Correct it, list it "
                "under `missing`, or list the column under `categorical` or `drop`."
            )
        self.remark("Read as categories, because they mix numbers and words: {}.", column)

    def _column_decimal(
        self, column: int, codes: np.ndarray, texts: list[str], found: list[dict[str, float]]
    ) -> str:
        certain = [(at, next(iter(values))) for at, values in enumerate(found) if len(values) == 1]
        mark = self.reading.decimal or (certain[0][1] if certain else self._decimal)
        for at, own in certain:
            if own != mark:
                raise UserError(
                    f"{self._cell(column, int(np.argmax(codes == at)))}, but the column's decimal "
                    f"mark is {mark!r}. Correct it, or list the column under `categorical`."
                )
        twofold = [at for at, values in enumerate(found) if len(set(values.values())) == 2]
        if mark is None and twofold and len(twofold) == sum(map(bool, found)):
            # Every number has three places, as a program writes them; thousands would vary.
            shown = {"," if "," in texts[at] else "." for at in twofold}
            if shown == {"."} or (shown == {","} and self.grid.separator == ";"):
                self.remark(
                    "Read the last three digits as decimals, not thousands: {}; see `decimal`.",
                    column,
                )
                return shown.pop()
        if mark is None and twofold:
            either = " or ".join(f"{value:.12g}" for value in sorted(found[twofold[0]].values()))
            raise UserError(
                f"{self._cell(column, int(np.argmax(codes == twofold[0])))}, which may be {either}."
                " Set `decimal` to '.' or ','."
            )
        return mark or "."

    def _dates(self, column: int, texts: list[str]) -> np.ndarray | None:
        """Each distinct text as days since 1970, or None if this is no column of dates."""
        filled = [text for text in texts if text not in self.missing]
        if not filled or not all(map(DATE.fullmatch, filled)):
            return None
        year_first = filled[0][:4].isdigit()
        orders = [_days(filled, first) for first in ((False,) if year_first else (True, False))]
        fitting = [days for days in orders if days is not None]
        if not fitting:
            return None
        if not np.array_equal(fitting[0], fitting[-1]):
            text = filled[int(np.argmax(fitting[0] != fitting[-1]))]
            row = int(np.argmax(self.grid.columns[column] == text))
            raise UserError(
                f"{self._cell(column, row)}, where the day or the month may come first. Write "
                "dates as 2024-01-31, or list the column under `categorical` or `drop`."
            )
        self.markers.update(self.missing.intersection(texts))
        self.remark("Read dates as days since 1970: {}.", column)
        days = dict(zip(filled, fitting[0], strict=True))
        return np.array([days.get(text, np.nan) for text in texts])

    def _categories(self, codes: np.ndarray, texts: list[str]) -> pd.Series:
        self.markers.update(self.missing.intersection(texts))
        categories = sorted(set(texts) - self.missing)
        position = {text: at for at, text in enumerate(categories)}
        recoded = np.array([position.get(text, -1) for text in texts])[codes]
        return pd.Series(pd.Categorical.from_codes(recoded, pd.Index(categories, dtype=object)))


def _is_plain(text: str, value: float) -> bool:
    try:
        return float(text) == value
    except ValueError:
        return False


def _days(texts: list[str], day_first: bool) -> np.ndarray | None:
    """None unless every text is a date with day and month in this order."""
    ordered = []
    for text in texts:
        if parts := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(.*)", text):
            day, month = (parts[1], parts[2]) if day_first else (parts[2], parts[1])
            if int(month) > 12:
                return None
            text = f"{parts[3]}-{month:0>2}-{day:0>2}{parts[4]}"
        ordered.append(text)
    try:
        moments = pd.to_datetime(ordered, format="mixed", utc=True)
    except (ValueError, OverflowError):
        return None
    return np.asarray((moments - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1))
