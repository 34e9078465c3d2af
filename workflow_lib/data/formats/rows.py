"""Rows of text, gathered into Arrow's columns."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import counted
from workflow_lib.data.limits import check_shape

Row = tuple[int, list[str]]
"""A line number and its fields."""

Block = tuple[list[int], list[pa.Array]]
"""The line numbers of many rows, and their columns."""


def fitted(cells: list[str], width: int) -> list[str]:
    """Without empty fields past the table's edge."""
    return cells if any(map(str.strip, cells[width:])) else cells[:width]


def blocks_of(rows: Iterable[Row], width: int) -> Iterator[Block]:
    """In blocks, because Python's strings take four times the memory of Arrow's."""
    rows = iter(rows)
    while block := list(islice(rows, 200_000 // width + 50)):
        lines, cells = zip(*block, strict=True)
        yield list(lines), [pa.array(own, pa.string()) for own in zip(*cells, strict=True)]


def stack(blocks: Iterable[Block], width: int) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Whole columns, and each row's line."""
    lines, parts = [], []
    for numbers, columns in blocks:
        lines += numbers
        parts.append(columns)
        check_shape(len(lines), width)
    columns = [pa.chunked_array([own[at] for own in parts], pa.string()) for at in range(width)]
    return columns, np.array(lines, dtype=np.int64)


def ragged(row: Row, width: int, is_last: bool) -> UserError:
    cause = "The file seems cut off. " if is_last and len(row[1]) < width else ""
    return UserError(
        f"line {row[0]} has {counted(len(row[1]), 'field')}, where the table has {width}. "
        f"{cause}Correct the line, list it under `skip_lines`, or set `separator`."
    )


def unclosed(line: int) -> UserError:
    return UserError(
        f"line {line} has a quote that is not closed. The file may be cut off. Correct the line, "
        "or list it under `skip_lines`."
    )
