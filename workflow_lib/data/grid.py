"""A file's cells before they are typed: what every format's reader returns."""

from dataclasses import dataclass, field

import numpy as np

from workflow_lib.core.errors import UserError, unknown_name

TEXT = np.dtypes.StringDType()


@dataclass
class Grid:
    """Named columns of equal length.

    Attributes
    ----------
    columns : list of (rows,) arrays
        Stripped text, or float64 where the format stores numbers.
    lines : (rows,) int
        Where each row is in the file, counted from 1 in `unit`s.
    label : int or None
        The column that the file declares as its label.
    nominal : set of int
        The columns that the file declares as categories.
    separator : str
        Of a text file's fields. Where it is no comma, "1,234" and "1.234" may be either number.
    open_end : bool
        The last row has no line end, so it may be cut off.
    """

    format: str
    names: list[str]
    columns: list[np.ndarray]
    lines: np.ndarray
    unit: str = "line"
    has_header: bool = True
    label: int | None = None
    nominal: set[int] = field(default_factory=set)
    separator: str = ","
    open_end: bool = False
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def text(self, column: int) -> np.ndarray:
        """One column as text, with "" for a stored NaN."""
        cells = self.columns[column]
        return cells if cells.dtype == TEXT else np.where(np.isnan(cells), "", cells.astype(TEXT))

    def keep_rows(self, kept: np.ndarray) -> None:
        if not kept.all():
            self.columns = [cells[kept] for cells in self.columns]
            self.lines = self.lines[kept]

    def find(self, column: int | str, setting: str) -> int:
        """The position of a column given by name, or by an index from 0."""
        count = len(self.names)
        if isinstance(column, int) and -count <= column < count:
            return column % count
        name = str(column).strip()
        if name in self.names:
            return self.names.index(name)
        if name.removeprefix("-").isdecimal():
            if -count <= int(name) < count:
                return int(name) % count
            raise UserError(f"{setting}: there is no column {name}. They are 0 to {count - 1}.")
        alike = [at for at, own in enumerate(self.names) if own.casefold() == name.casefold()]
        if len(alike) == 1:
            return alike[0]
        if not self.has_header:
            raise UserError(
                f"{setting}: there is no column {name!r}, because no header was found. Give an "
                f"index from 0 to {count - 1}, or set `header` if the first row holds the names."
            )
        raise UserError(f"{setting}: {unknown_name('column', name, self.names)}")
