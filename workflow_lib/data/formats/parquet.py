"""Parquet, through the extra `parquet`."""

import unicodedata
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.data.grid import TEXT, Grid
from workflow_lib.data.limits import check_bytes, check_shape


def read_parquet(content: bytes) -> Grid:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise UserError('Parquet needs an extra: pip install "ensprune[parquet]"') from None
    try:
        file = parquet.ParquetFile(pyarrow.BufferReader(content))
        sizes = file.metadata
        check_shape(sizes.num_rows, sizes.num_columns)
        check_bytes(sum(sizes.row_group(at).total_byte_size for at in range(sizes.num_row_groups)))
        table = file.read(use_threads=False)
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"the Parquet file is cut off or damaged ({error}).") from None
    order = _index_first(table)
    columns = [table.column(at) for at in order]
    return Grid(
        "Parquet",
        [_text(table.column_names[at]) for at in order],
        [_cells(column) for column in columns],
        np.arange(1, table.num_rows + 1),
        unit="row",
        nominal={at for at, own in enumerate(columns) if pyarrow.types.is_dictionary(own.type)},
    )


def _index_first(table: Any) -> list[int]:
    """pandas stores its index last, where it would be taken for the label."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return sorted(range(table.num_columns), key=lambda at: table.column_names[at] not in index)


def _cells(column: Any) -> np.ndarray:
    from pyarrow import types

    if types.is_floating(column.type) or types.is_integer(column.type):
        numbers = column.to_numpy().astype(np.float64)
        # Longer integers, such as ids of groups, would lose digits.
        if types.is_floating(column.type) or not (np.abs(numbers) >= 2**53).any():
            return numbers
    return np.array([_text(value) for value in column.to_pylist()], dtype=TEXT)


def _text(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    return "" if value is None else unicodedata.normalize("NFC", str(value)).strip()
