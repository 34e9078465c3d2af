"""What a file format must do, and the table of formats.

The command's help reads the table, so a format imports its heavy libraries only when it is used.
"""

from pathlib import Path
from typing import Protocol

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.model_files.c.file import CHeader
from workflow_lib.model_files.onnx.file import OnnxFile
from workflow_lib.model_files.own_files import OwnFile
from workflow_lib.model_files.pickles import JoblibFile, PickleFile
from workflow_lib.model_files.skops_files import SkopsFile
from workflow_lib.trees.form import Model, Table


class Format(Protocol):
    """One way to store a model. `X` holds rows as the model takes them."""

    @property
    def name(self) -> str:
        """What `format=` calls it."""

    @property
    def endings(self) -> tuple[str, ...]:
        """The endings of a file's name that ask for it, the usual one first."""

    def check_can_hold(self, model: Model, X: Table) -> None:
        """Refuse, quickly, a model whose kind or steps the format has no form for."""

    def size(self, model: Model, X: Table) -> int:
        """The bytes that `max_bytes` counts. What `content` gives never takes more."""

    def content(self, model: Model, X: Table, stem: str = "model") -> bytes:
        """The file, which has been read again and answers as the model does on `X`.

        `stem` is the file's name without its ending, for a format that names things after it.
        """


FORMATS: list[Format] = [
    SkopsFile(),
    PickleFile(),
    JoblibFile(),
    *(JoblibFile(ending) for ending in (".xz", ".gz", ".bz2", ".z", ".lzma")),
    OwnFile("txt", "lightgbm", "LightGBM text"),
    OwnFile("json", "xgboost", "XGBoost json"),
    OwnFile("ubj", "xgboost", "XGBoost ubj"),
    OnnxFile(),
    CHeader(),
]


def usual_endings() -> str:
    """An ending for each format, as messages and the command's help list them."""
    *first, last = (one.endings[0] for one in FORMATS)
    return f"{', '.join(first)} or {last}"


def format_named(name: str | None) -> Format:
    """The format of this name, or of this ending without its dot. None is the pickle."""
    if name is None:
        return PickleFile()
    for one in FORMATS:
        if f".{str(name).lower().removeprefix('.')}" in (f".{one.name}", *one.endings):
            return one
    raise UserError(unknown_name("format", name, (one.name for one in FORMATS)))


def format_of(path: Path) -> Format:
    """The format that a file's name asks for. A name without an ending asks for skops."""
    by_ending = {ending: one for one in FORMATS for ending in one.endings}
    last = path.suffix.lower() or ".skops"
    inner = Path(path.stem).suffix.lower()
    found = by_ending.get(inner + last) or by_ending.get(last)
    # A name such as model.onnx.gz promises what compressed joblib is not.
    compressed = isinstance(found, JoblibFile) and found.compression
    if found is None or (compressed and inner in by_ending and inner + last not in by_ending):
        raise UserError(f"{path}: the name sets the format. End it in {usual_endings()}.")
    return found
