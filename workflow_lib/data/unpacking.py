"""From a file to its bytes, and from bytes to lines of text. Both are streamed."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO, cast

import chardet

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.limits import MAX_LINE, check_bytes, check_shape, checked_file

Line = tuple[int, str]  # Its number, from 1, and its text.

ZIP = b"PK\x03\x04"
DOS_END = b"\x1a"
PACKERS = {rb"\x1f\x8b": gzip, rb"BZh[1-9]1AY&SY": bz2, rb"\xfd7zXZ": lzma}
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Any second code page makes some Western tables come out wrong. `encoding` serves the others.
ENCODINGS = ["ascii", *UNICODE, "cp1252"]
FORMATS = "CSV, TSV, ARFF, KEEL, libsvm, Parquet or Excel (.xlsx)"


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, unpacked if it is gzip, bzip2, xz or a zip of one file."""
    try:
        with checked_file(path).open("rb") as file:
            yield _inside(_inside(file))  # Twice, for a .gz that a server has packed again.
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise UserError(f"the archive is cut off or damaged ({error}). Copy it again.") from None


def first_bytes(stream: IO[bytes]) -> bytes:
    start = stream.read(1000)
    stream.seek(0)
    return start


def _inside(stream: IO[bytes]) -> IO[bytes]:
    start = first_bytes(stream)
    for magic, packer in PACKERS.items():
        if re.match(magic, start):
            return cast(IO[bytes], packer.open(stream))
    if not start.startswith(ZIP):
        return stream
    archive = zipfile.ZipFile(stream)
    check_bytes(sum(entry.file_size for entry in archive.infolist()))
    names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
    if "xl/workbook.xml" in names:
        stream.seek(0)
        return stream
    if any(name.endswith(".npy") for name in names):
        raise UserError("it holds NumPy arrays. A config takes such a file as `votes`.")
    if len(names) != 1:
        raise UserError(f"the archive holds {quoted(names)}. Name one file, saved as {FORMATS}.")
    try:
        return archive.open(names[0])
    except RuntimeError:
        raise UserError("the archive needs a password, or another program. Unpack it.") from None


def check_size(stream: IO[bytes]) -> None:
    """Refuse what is too large to hold, without holding it."""
    while stream.read(2**20):
        check_bytes(stream.tell())
    stream.seek(0)


def encoding_of(content: bytes) -> str | None:
    """None if the content is no text."""
    return chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=ENCODINGS, compat_names=False
    )["encoding"]


class Lines:
    """A text, by lines or in bulk. Each ends in "\\n", and `count` is the last one's number."""

    def __init__(self, file: TextIO, skipped: list[int]) -> None:
        self.file = file
        self.skipped = set(skipped)
        self.count = 0
        self.open_end = False

    def __iter__(self) -> Iterator[Line]:
        while line := self.read(0):
            if self.count not in self.skipped:
                yield self.count, line

    def read(self, size: int) -> str:
        """So many characters, and the rest of the line."""
        try:
            text = self.file.read(size) + (rest := self.file.readline(MAX_LINE + 2))
        except UnicodeError:
            fault = f"it is cut off, or is not {self.file.encoding} text"
            raise UserError(f"{fault}. Set `encoding`, or save it as {FORMATS}.") from None
        if len(rest) > MAX_LINE + 1:
            raise UserError(f"a line is longer than the limit of {MAX_LINE:,} characters.")
        if text and text[-1] != "\n":
            text, self.open_end = text.removesuffix(DOS_END.decode()) + "\n", True
        self.count += text.count("\n")
        check_shape(self.count - 1, 1)
        return text.replace("\ufeff", "")
