"""Parquet, and Excel workbooks (.xlsx) through the extra `excel`."""

import io
import warnings
from collections.abc import Collection, Iterable
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.words import quoted
from workflow_lib.data.formats.layout import find_table
from workflow_lib.data.grid import Grid, Row
from workflow_lib.data.limits import MIN_ROWS, check_bytes, check_shape
from workflow_lib.data.notation import tidy
from workflow_lib.data.spec import Reading


def read_parquet(stream: IO[bytes]) -> Grid:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(stream.read()))
        sizes = file.metadata
        check_shape(sizes.num_rows, sizes.num_columns)
        check_bytes(sum(sizes.row_group(at).total_byte_size for at in range(sizes.num_row_groups)))
        table = file.read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"the Parquet file is cut off or damaged ({error}).") from None
    # pandas stores its index last, where it would be taken for the label.
    index, names = (table.schema.pandas_metadata or {}).get("index_columns", []), table.column_names
    order = sorted(range(len(names)), key=lambda at: names[at] not in index)
    grid = Grid("Parquet", [tidy(names[at]) for at in order], [], np.arange(len(table)) + 1, "row")
    grid.written = [names[at] for at in order]
    for column, cells in enumerate(map(table.column, order)):
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
            grid.nominal[column] = list(map(str, cells.unique().to_pylist()))
        if pa.types.is_nested(cells.type) or "binary" in str(cells.type):
            cells = pa.chunked_array([list(map(_text, cells.to_pylist()))], pa.string())
        if "string" in str(cells.type) or cells.type == "null":
            cells = cells.cast(pa.string())
            grid.strings.add(column)
        grid.columns.append(cells)
    return grid


def read_excel(stream: IO[bytes], reading: Reading, known: Collection[str]) -> Grid:
    try:
        from openpyxl import load_workbook
    except ImportError:
        raise UserError('Excel needs an extra: pip install ".[excel]"') from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which hold no data.
            book = load_workbook(io.BytesIO(stream.read()), read_only=True, data_only=True)
            heights = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs store a wrong size, which hides cells.
                top = islice(sheet.values, 200)
                heights[sheet.title] = sum(len(row) - row.count(None) > 1 for row in top)
            title = _sheet(heights, reading.sheet)
            rows = [row for row in _rows(book[title].values) if row[0] not in reading.skip_lines]
    except UserError:
        raise
    except Exception as error:  # A damaged workbook can fail in nearly any way.
        raise UserError(f"the workbook is damaged ({error}). Save it again.") from None
    grid = find_table("Excel", iter(rows), reading, known, unit="row")
    if len(heights) > 1:
        grid.notes.insert(0, f"Read the sheet {title!r}.")
    return grid


def _sheet(heights: dict[str, int], wanted: str | None) -> str:
    if wanted is not None and wanted not in heights:
        raise UserError(f"sheet: {unknown_name('sheet', wanted, heights)}")
    tables = [name for name, height in heights.items() if height > MIN_ROWS]
    if wanted is None and len(tables) > 1:
        raise UserError(f"several sheets hold a table: {quoted(tables)}. Set `sheet`.")
    return wanted or max(heights, key=heights.__getitem__)


def _rows(sheet: Iterable[Iterable[object]]) -> list[Row]:
    rows, width = [], 0
    for number, values in enumerate(sheet, 1):
        cells = list(map(_text, values))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
            width = max(width, len(cells))
            check_shape(len(rows), width)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    # A stored 1.234 must not be read as thousands beside text with decimal commas.
    three_places = isinstance(value, float) and repr(value)[-4:-3] == "."
    return "" if value is None else str(value) + "0" * three_places
