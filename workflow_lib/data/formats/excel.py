"""Excel workbooks (.xlsx), through the extra `excel`."""

import io
import unicodedata
import warnings
from itertools import islice
from typing import Any

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.words import quoted
from workflow_lib.data.formats.layout import Row, find_table
from workflow_lib.data.grid import Grid
from workflow_lib.data.limits import MIN_ROWS, check_shape
from workflow_lib.data.spec import Reading


def read_excel(content: bytes, reading: Reading) -> Grid:
    try:
        from openpyxl import load_workbook
    except ImportError:
        raise UserError('Excel needs an extra: pip install "ensprune[excel]"') from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which hold no data.
            book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            sheet = _sheet(book.worksheets, reading.sheet)
            rows = _rows(sheet)
    except UserError:
        raise
    except Exception as error:  # A damaged workbook can fail in nearly any way.
        raise UserError(f"the workbook is damaged ({error}). Save it again.") from None
    kept = [row for row in rows if row[0] not in reading.skip_lines]
    grid = find_table("Excel", kept, reading, unit="row")
    if reading.skip_lines:
        grid.notes.insert(0, f"Skipped as asked: row {quoted(reading.skip_lines)}.")
    if len(book.worksheets) > 1:
        grid.notes.insert(0, f"Read the sheet {sheet.title!r}.")
    return grid


def _sheet(sheets: list[Any], wanted: str | None) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs store a wrong size, which would hide cells.
    by_name = {sheet.title: sheet for sheet in sheets}
    if wanted is not None:
        if wanted not in by_name:
            raise UserError(f"sheet: {unknown_name('sheet', wanted, by_name)}")
        return by_name[wanted]
    heights = {name: _height(sheet) for name, sheet in by_name.items()}
    tables = [name for name, height in heights.items() if height > MIN_ROWS]
    if len(tables) > 1:
        raise UserError(f"several sheets hold a table: {quoted(tables)}. Set `sheet`.")
    return by_name[max(heights, key=heights.__getitem__)]


def _height(sheet: Any) -> int:
    """How many of the first rows have two cells or more."""
    rows = islice(sheet.iter_rows(values_only=True), 200)
    return sum(sum(value is not None for value in row) > 1 for row in rows)


def _rows(sheet: Any) -> list[Row]:
    rows: list[Row] = []
    width = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = ["" if value is None else _text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
            width = max(width, len(cells))
            check_shape(len(rows), width)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]


def _text(value: object) -> str:
    if isinstance(value, float):
        # A stored 1.234 must not be read as thousands beside text with decimal commas.
        return f"{value!r}0" if repr(value)[-4:-3] == "." else repr(value)
    return unicodedata.normalize("NFC", str(value))
