"""Telling a file's format from its content. Its name is never trusted."""

import io
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import TextIO

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data import unpacking
from workflow_lib.data.formats.arff import is_arff, read_arff
from workflow_lib.data.formats.binary import read_excel, read_parquet
from workflow_lib.data.formats.delimited import read_delimited
from workflow_lib.data.formats.libsvm import is_libsvm, read_libsvm
from workflow_lib.data.grid import Grid
from workflow_lib.data.spec import Reading
from workflow_lib.data.unpacking import FORMATS, ZIP, Lines, check_size, encoding_of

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
NO_TABLE = f"it is not a table in a known format. Save it as {FORMATS}, or set `encoding`."


def read_grid(path: Path, reading: Reading, known: Collection[str] = ()) -> Grid:
    """The cells of a file that has at least one row. A row of `known` names is the header."""
    with unpacking.unpacked(path) as stream:
        start = unpacking.first_bytes(stream)
        for magic, kind in OTHER_FORMATS.items():
            if re.match(magic, start):
                raise UserError(f"it is {kind}. The formats that are read are {FORMATS}.")
        check_size(stream)
        if start.startswith(ZIP):
            grid = read_excel(stream, reading, known)
        elif start.startswith(b"PAR1\x15"):
            grid = read_parquet(stream)
        else:
            encoding = reading.encoding or encoding_of(stream.read())
            if encoding is None:
                raise UserError(NO_TABLE)
            stream.seek(0)
            with io.TextIOWrapper(stream, encoding) as text:
                grid = _read_text(text, reading, known)
    if not len(grid.lines):
        raise UserError("it has column names but no rows.")
    if reading.skip_lines and grid.format != "Parquet":
        grid.notes.insert(0, f"Skipped as asked: {grid.unit} {quoted(reading.skip_lines)}.")
    _name_apart(grid)
    return grid


def _read_text(text: TextIO, reading: Reading, known: Collection[str]) -> Grid:
    head = []
    size = 0
    # The first lines with content tell the format: up to 200, and fewer if they are very long.
    for _, line in Lines(text, reading.skip_lines):
        if line.strip() and not line.lstrip().startswith("%"):  # ARFF's comments run for pages.
            head.append(line)
        if len(head) == 200 or ((size := size + len(line)) > 2**18 and len(head) >= 10):
            break
    text.seek(0)
    lines = Lines(text, reading.skip_lines)
    if len(re.findall(r"[\0-\x08\x0e-\x19]", top := "".join(head)[:4000])) > 4 + len(top) / 20:
        raise UserError(NO_TABLE)
    if head and is_arff(head):
        grid = read_arff(iter(lines))
    elif reading.separator is None and is_libsvm(head):
        grid = read_libsvm(lines)
    else:
        grid = read_delimited(lines, head or [""], reading, known)
    grid.open_end = lines.open_end and lines.count in grid.lines[-1:]
    grid.guessed_code_page = not reading.encoding and not text.encoding.startswith(("utf", "ascii"))
    if grid.guessed_code_page:
        others = "set `encoding` for another code page, such as cp1250, cp1251 or cp932"
        grid.notes.insert(0, f"Not UTF-8, so read as {text.encoding} (Western European); {others}.")
    return grid


def _name_apart(grid: Grid) -> None:
    grid.written = grid.written or grid.names
    names = [name or f"unnamed {at}" for at, name in enumerate(grid.names)]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        grid.notes.append(f"Several columns are named {quoted(repeated)}: each got its index.")
        taken = set(names)
        for at, name in enumerate(names):
            while name in repeated and names[at] in taken:
                names[at] += f" ({at})"
    grid.names = names
