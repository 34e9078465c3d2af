"""Telling a file's format from its content. Its name is never trusted."""

import re
from collections import Counter
from pathlib import Path

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.formats.arff import is_arff, read_arff
from workflow_lib.data.formats.delimited import read_delimited
from workflow_lib.data.formats.excel import read_excel
from workflow_lib.data.formats.libsvm import is_libsvm, read_libsvm
from workflow_lib.data.formats.parquet import read_parquet
from workflow_lib.data.grid import Grid
from workflow_lib.data.limits import MAX_LINE, check_shape
from workflow_lib.data.spec import Reading
from workflow_lib.data.unpacking import FORMATS, ZIP, decode, read_bytes

OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected Excel file",
    rb"\x1f\x9d": "packed with Unix compress (.Z)",
    rb"\x93NUMPY": "a NumPy array",
    rb"%PDF-": "a PDF",
    rb"(?s).{257}ustar[\x00 ]": "a tar archive",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer, not the data",
}


def read_grid(path: Path, reading: Reading) -> Grid:
    """The cells of a file that has at least one row, under distinct names."""
    content = read_bytes(path)
    for start, kind in OTHER_FORMATS.items():
        if re.match(start, content[:1000]):
            raise UserError(f"it is {kind}. The formats that are read are {FORMATS}.")
    if content.startswith(b"PAR1\x15"):
        grid = read_parquet(content)
    elif content.startswith(ZIP):
        grid = read_excel(content, reading)
    else:
        grid = _read_text(content, reading)
    if not len(grid.lines):
        raise UserError("it has column names but no rows.")
    _name_apart(grid)
    return grid


def _read_text(content: bytes, reading: Reading) -> Grid:
    check_shape(max(content.count(b"\n"), content.count(b"\r")) - 1, 1)
    notes: list[str] = []
    text = decode(content, reading.encoding, notes)
    if not text or text.isspace():
        raise UserError("the file is empty.")
    lines = text.split("\n")
    if max(map(len, lines)) > MAX_LINE:
        raise UserError(f"a line is longer than the limit of {MAX_LINE:,} characters.")
    for number in reading.skip_lines:
        if number <= len(lines):
            lines[number - 1] = ""
    if reading.skip_lines:
        notes.append(f"Skipped as asked: line {quoted(reading.skip_lines)}.")
    if is_arff(lines):
        grid = read_arff(lines)
    elif reading.separator is None and is_libsvm(lines):
        grid = read_libsvm(lines)
    else:
        grid = read_delimited(lines, reading)
    grid.open_end = len(grid.lines) > 0 and grid.lines[-1] == len(lines)
    grid.notes[:0] = notes
    return grid


def _name_apart(grid: Grid) -> None:
    names = [name or f"unnamed {at}" for at, name in enumerate(grid.names)]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        grid.notes.append(f"Several columns are named {quoted(repeated)}: each got its index.")
        taken = set(names)
        for at, name in enumerate(names):
            while name in repeated and names[at] in taken:
                names[at] += f" ({at})"
    grid.names = names
