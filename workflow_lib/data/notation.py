"""Numbers, dates and missing cells, as people write them."""

import re
import unicodedata
from collections.abc import Iterable

from workflow_lib.data.spec import MISSING

# Among numbers these mean "missing" too. Among words they may be categories.
_GAPS = {"none", "nil", "missing", "unknown", "n.a.", "nat", "-", "--", "–", "\u2014", ".", "\\n"}
_GAPS |= {marker.lower() for marker in MISSING}
_SHEET_ERROR = re.compile(r"#[A-Z][A-Z/0]+[!?]?")

_FORMS = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)(\{mark}\d*)?|\{mark}\d+)([eE][+-]?\d+)?"
    )
    for mark, groups in ((".", ", '"), (",", ". '"))
}
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_UNIT = re.compile(r"^([+-]?)[$€£¥₹] ?| ?[%$€£¥₹]$")
_NEGATIVE = re.compile(r"\((.+)\)|(.*\d)-")


def is_gap(cell: str) -> bool:
    """Whether the cell means "missing" in a column of numbers."""
    return cell.lower() in _GAPS or _SHEET_ERROR.fullmatch(cell) is not None


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that fits it: "1,234" has two, and "abc" none."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell) if _has_plain_digits(cell) else cell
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


def _has_plain_digits(cell: str) -> bool:
    """False for "10²", which NFKC would turn into 102."""
    return all(character.isdecimal() or not character.isnumeric() for character in cell)


def is_number(cell: str) -> bool:
    return bool(readings(cell))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some of these cells leave no doubt about."""
    return {next(iter(values)) for values in map(readings, cells) if len(values) == 1}


DATE = re.compile(
    r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?[ -][A-Za-z]{3,9}[ -]\d{4})"
    r"([ T]\d\d?:\d\d.*)?"
)
