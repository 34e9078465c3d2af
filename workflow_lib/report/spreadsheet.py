"""CSV in which a user's text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?%?")
FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")


def csv_bytes(columns: Iterable[Any], rows: Iterable[Iterable[Any]]) -> bytes:
    """UTF-8 CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    lines = []
    for row in (columns, *rows):
        # With its own line ending the writer quotes both CR and LF inside a cell.
        line = io.StringIO()
        csv.writer(line).writerow(map(_cell, row))
        lines.append(line.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines).encode()


def table_csv(table: pd.DataFrame) -> bytes:
    """A table's columns as CSV. Excel needs a byte-order mark to read ± and the like."""
    content = csv_bytes(table.columns, table.itertuples(index=False, name=None))
    return content if content.isascii() else "\ufeff".encode() + content


def read_csv(path: Path) -> pd.DataFrame:
    """A file of scores or selections. Names stay as the user wrote them, even "NA" or "007"."""
    names = dict.fromkeys(("dataset", "method"), str)
    table = pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])
    for column in names:
        table[column] = table[column].str.replace(f"^'({FORMULA.pattern})", r"\1", regex=True)
    return table


def is_blank(value: Any) -> bool:
    return bool(pd.api.types.is_scalar(value) and pd.isna(value))


def _cell(value: Any) -> str:
    if is_blank(value):
        return ""
    if isinstance(value, float):
        # One gap makes pandas hold a column of counts as floats. That must not show.
        return repr(float(value)).removesuffix(".0")
    text = str(value)
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text
