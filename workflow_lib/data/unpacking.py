"""From a file to its bytes, and from bytes to text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.limits import check_bytes, check_shape

ZIP = b"PK\x03\x04"
PACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)

# UTF-32 comes first, because its little-endian mark starts like UTF-16's.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
FORMATS = "CSV, TSV, ARFF, KEEL, libsvm, Parquet or Excel (.xlsx)"


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzip, bzip2, xz or a zip of one file."""
    try:
        check_bytes(path.stat().st_size)
        content = path.read_bytes()
    except FileNotFoundError:
        raise UserError("there is no such file.") from None
    except IsADirectoryError:
        raise UserError("it is a folder. Name a data file in it.") from None
    except OSError as error:
        raise UserError(f"it cannot be read: {error.strerror}.") from None
    try:
        # Twice, for a .gz that a server has packed again.
        return _unpacked(_unpacked(content))
    except DAMAGE as error:
        raise UserError(f"the archive is cut off or damaged ({error}). Copy it again.") from None


def _unpacked(content: bytes) -> bytes:
    if content.startswith(ZIP):
        return _unzipped(content)
    for start, opener in PACKERS.items():
        if re.match(start, content):
            # Measure first, so that a file past the limit never fills the memory.
            with opener(io.BytesIO(content)) as stream:
                lines = -1
                while chunk := stream.read(2**22):
                    lines += chunk.count(b"\n")
                    check_bytes(stream.tell())
                    check_shape(lines, 1)
                stream.seek(0)
                return bytes(stream.read())
    return content


def _unzipped(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_bytes(sum(entry.file_size for entry in archive.infolist()))
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
        if "xl/workbook.xml" in names:
            return content
        if "content.xml" in names:
            raise UserError("OpenDocument files are not read. Save it as .xlsx or CSV.")
        if any(name.endswith(".npy") for name in names):
            raise UserError("it holds NumPy arrays. A config takes such a file as `votes`.")
        if len(names) != 1:
            raise UserError(f"the archive holds {quoted(names)}. Unpack it, and name one file.")
        return archive.read(names[0])


def decode(content: bytes, encoding: str | None, notes: list[str]) -> str:
    """Text with "\\n" line ends and composed accents. A guessed encoding is added to `notes`."""
    chosen = encoding or _evident_encoding(content)
    if not chosen.startswith(("utf-16", "utf-32")) and _is_binary(content):
        raise UserError(f"it is not a table in a known format. Save it as {FORMATS}.")
    try:
        text = content.decode(chosen)
    except UnicodeError as error:
        if encoding or chosen != "utf-8":
            raise UserError(
                f"it is cut off, or is not {chosen} ({error}). Set `encoding`."
            ) from None
        chosen = _guessed_encoding(content)
        text = content.decode(chosen, errors="backslashreplace")
        notes.append(f"Not UTF-8, so read as {chosen}; set `encoding` if names look wrong.")
    text = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    for invisible in "\0\ufeff\u200b":
        text = text.replace(invisible, "")
    return unicodedata.normalize("NFC", text)


def _evident_encoding(content: bytes) -> str:
    for mark, name in MARKS.items():
        if content.startswith(mark):
            return name
    even, odd = content[:2000:2], content[1:2000:2]
    for name, high, low in (("utf-16-le", odd, even), ("utf-16-be", even, odd)):
        if high.count(0) > 0.6 * len(high) and low.count(0) < 0.1 * len(low):
            return name
    return "utf-8"


def _is_binary(content: bytes) -> bool:
    head = content[:4000]
    return len(re.findall(rb"[\x00-\x08\x0e-\x19]", head)) > max(4, 0.05 * len(head))


def _guessed_encoding(content: bytes) -> str:
    # Western text has single accents among plain letters, and detectors misjudge so few.
    head = content[: 2**20]
    words = b" ".join(word for word in re.split(rb"[\n\r,;\t]", head) if not word.isascii())
    runs = re.findall(rb"[\x80-\xff]+", words)
    if sum(map(len, runs)) <= max(1.5 * len(runs), 0.7 * len(re.findall(rb"[A-Za-z]", words))):
        return "cp1252"
    from charset_normalizer import from_bytes

    windows = ["cp1251", "cp1252", "cp1250", "cp1253", "cp1255", "cp1256", "cp932", "gbk", "cp949"]
    best = from_bytes(words[: 2**16], cp_isolation=[*windows, "big5"]).best()
    return best.encoding if best else "cp1252"
