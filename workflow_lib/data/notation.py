"""Numbers and missing cells, as people write them."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workflow_lib.data.spec import MISSING

# Among numbers these mean "missing" too. Among words they may be categories.
_GAPS = {"none", "nil", "missing", "unknown", "n.a.", "nat", "-", "--", "–", "\u2014", ".", "\\n"}
_GAPS |= {marker.lower() for marker in MISSING}
_SHEET_ERROR = re.compile(r"#[A-Z][A-Z/0]+[!?]?")
_INVISIBLE = re.compile("[\0\x1a\ufeff\u200b]")

_FORMS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)(\{mark}\d*)?|\{mark}\d+)([eE][+-]?\d+)?"
    )
    for mark, groups in ((".", ", '"), (",", ". '"))
}
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_UNIT = re.compile(r"^([+-]?)[$€£¥₹] ?| ?[%$€£¥₹]$")
_NEGATIVE = re.compile(r"\((.+)\)|(.*\d)-")
_WHOLE = re.compile(r"[+-]?(0|[1-9]\d*)([.,]0{1,2}|\.0*)?|[+-]?\d(\.\d+)?[eE]\+?0?\d")


def tidy(cell: str) -> str:
    """The text as a reader sees it: no outer spaces, nothing invisible, and accents composed."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip()


def spelling(label: str) -> str:
    """Tidy, and with one spelling for a whole number, so that 1, +1 and 1.0 are one class."""
    label = tidy(label)
    if not _WHOLE.fullmatch(label):
        return label
    if "e" not in label.lower():
        return str(int(re.split("[.,]", label)[0]))
    return str(int(float(label))) if float(label).is_integer() else label


def is_gap(cell: str) -> bool:
    """Whether the cell means "missing" in a column of numbers."""
    return cell.lower() in _GAPS or _SHEET_ERROR.fullmatch(cell) is not None


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that fits it: "1,234" has two, and "abc" none."""
    if not cell.isascii():
        if all(sign.isdecimal() or not sign.isnumeric() for sign in cell):  # "10²" is not 102.
            cell = unicodedata.normalize("NFKC", cell)
        cell = cell.replace("−", "-").replace("–", "-").replace("\u2019", "'")
    if negative := _NEGATIVE.fullmatch(cell):
        cell = "-" + (negative[1] or negative[2])
    cell = _UNIT.sub(r"\1", cell)
    if _INFINITE.fullmatch(cell):
        return dict.fromkeys(_FORMS, float(cell.replace("∞", "inf")))
    return {
        mark: float(re.sub(rf"[^\d{mark}eE+-]", "", cell).replace(mark, "."))
        for mark, form in _FORMS.items()
        if form.fullmatch(cell)
    }


def is_number(cell: str) -> bool:
    return bool(_FORMS["."].fullmatch(cell) or readings(cell))  # The first test is the quick one.


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some of these cells leave no doubt and none contradicts them."""
    marks = {next(iter(values)) for values in map(readings, cells) if len(values) == 1}
    return marks.pop() if len(marks) == 1 else None


def plain_numbers(
    cells: pa.ChunkedArray, mark: str | None, missing: Collection[str] = MISSING
) -> np.ndarray | None:
    """Numbers as a program writes them, converted by Arrow. None if any cell is something else."""
    if mark != "." and pc.any(pc.match_substring(cells, ".")).as_py():
        return None  # The points may mark thousands.
    if mark == ",":
        cells = pc.replace_substring(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        return np.asarray(cells.cast(pa.float64()))
    cells = pc.ascii_trim_whitespace(cells)
    gaps = pc.is_in(cells, pa.array([*MISSING, *missing]))
    with suppress(pa.ArrowInvalid):
        return np.asarray(pc.if_else(gaps, None, cells).cast(pa.float64()))
    return None
