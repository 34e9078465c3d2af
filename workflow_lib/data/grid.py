"""A file's cells before they are typed: what every format's reader returns."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.words import counted, quoted
from workflow_lib.data.limits import check_shape
from workflow_lib.data.notation import tidy
from workflow_lib.data.spec import Reading

MEND = "Correct the line, or list it under `skip_lines`."

Row = tuple[int, list[str]]  # A line number and its fields.
Block = tuple[np.ndarray, list[pa.Array]]  # The line numbers of many rows, and their columns.


@dataclass
class Grid:
    """Named columns of equal length.

    Attributes
    ----------
    columns : list of Arrow arrays
        Text exactly as written, or the type that the format stores.
    lines : (rows,) int
        Where each row is in the file, counted from 1 in `unit`s.
    label, nominal, strings, unused
        What the file declares: its label, the values of its categories, its columns of text, and
        the columns that are no inputs.
    label_is_last : bool
        By the convention of the format, or of the place where the file lies.
    separator : str
        Of a text file's fields. Where it is no comma, "1,234" and "1.234" may be either number.
    open_end : bool
        The last row has no line end, so it may be cut off.
    guessed_code_page : bool
        The text is not Unicode, and nobody said which code page it has.
    written : list of str
        The header's cells, untouched, with "Unnamed: 3" for an empty one as pandas has it.
    """

    format: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    unit: str = "line"
    has_header: bool = True
    label: int | None = None
    label_is_last: bool = False
    nominal: dict[int, list[str]] = field(default_factory=dict)
    strings: set[int] = field(default_factory=set)
    unused: set[int] = field(default_factory=set)
    separator: str = ","
    open_end: bool = False
    guessed_code_page: bool = False
    written: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def refuse(self, column: int, rows: np.ndarray, why: str) -> None:
        """Refuse this column's cell in the first of these rows, if there is one."""
        for row in rows[:1].tolist():
            value = quoted([str(self.columns[column][row].as_py()).strip()])
            raise UserError(f"{self.place(row)}, column {self.names[column]!r} has {value}{why}")

    def distinct(
        self, column: int, spell: Callable[[str], str] = tidy
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's position among the distinct texts, and those in order of appearance.

        A stored NaN is "". `spell` never merges values that the file declares.
        """
        coded = self.columns[column].dictionary_encode("encode").combine_chunks()
        texts = ["" if pd.isna(value) else str(value) for value in coded.dictionary.to_pylist()]
        declared = set(texts if column in self.strings else self.nominal.get(column, ()))
        if len(set(map(spell, declared))) == len(declared):
            texts = list(map(spell, texts))
        merged, distinct = pd.factorize(np.array(texts, dtype=object))
        return merged[coded.indices.to_numpy()], distinct

    def markers(self, column: int, reading: Reading) -> frozenset[str]:
        """The texts that mean "missing" here. No default overrules what the file declares."""
        if reading.missing is not None:
            return reading.markers
        declared = reading.markers if column in self.strings else self.nominal.get(column, ())
        return reading.markers.difference(declared) | {""}

    def keep_rows(self, kept: np.ndarray) -> None:
        if not kept.all():
            self.lines = self.lines[kept]
            for at, cells in enumerate(self.columns):  # One at a time, to spare memory.
                self.columns[at] = cells.filter(kept)

    def find(self, column: int | str, setting: str) -> int:
        """The position of a column given by name, or by an index from 0."""
        count, name = len(self.names), str(column).strip()
        if name in self.names and not (isinstance(column, int) and -count <= column < count):
            return self.names.index(name)
        if name.removeprefix("-").isdecimal():
            if -count <= int(name) < count:
                return int(name) % count
            raise UserError(f"{setting}: there is no column {name}. They are 0 to {count - 1}.")
        alike = [at for at, own in enumerate(self.names) if own.casefold() == name.casefold()]
        if len(alike) == 1:
            return alike[0]
        if not self.has_header:
            advice = f"Give an index from 0 to {count - 1}, or set `header`."
            raise UserError(f"{setting}: no header was found, so no column {name!r}. {advice}")
        raise UserError(f"{setting}: {unknown_name('column', name, self.names)}")


def threads(most: int) -> ThreadPoolExecutor:
    """For Arrow's kernels, which free the interpreter. Few, as each holds copies of its cells."""
    return ThreadPoolExecutor(min(pa.cpu_count(), most, 4))


def blocks_of(rows: Iterable[Row], width: int) -> Iterator[Block]:
    """In blocks, because Python's strings take four times the memory of Arrow's."""
    rows = iter(rows)
    while block := list(islice(rows, 200_000 // width + 50)):
        lines, cells = zip(*block, strict=True)
        yield np.array(lines), [pa.array(own, pa.string()) for own in zip(*cells, strict=True)]


def stack(blocks: Iterable[Block], width: int) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Whole columns, and each row's line."""
    lines, parts, count = [np.empty(0, np.int64)], [], 0
    for numbers, columns in blocks:
        lines.append(numbers)
        parts.append(columns)
        check_shape(count := count + len(numbers), width)
    columns = [pa.chunked_array([own[at] for own in parts], pa.string()) for at in range(width)]
    return columns, np.concatenate(lines)


def ragged(row: Row, width: int, is_last: bool) -> UserError:
    cause = "The file seems cut off" if is_last and len(row[1]) < width else "Check `separator`"
    fields = f"{counted(len(row[1]), 'field')}, where the table has {width}"
    return UserError(f"line {row[0]} has {fields}. {cause}. {MEND}")


def unclosed(line: int) -> UserError:
    return UserError(f"line {line} has a quote that is not closed. Is the file cut off? {MEND}")
