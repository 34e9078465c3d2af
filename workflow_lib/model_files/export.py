"""Writing a model to a file, whole or not at all."""

import os
from pathlib import Path
from tempfile import TemporaryFile

from workflow_lib.artifacts import atomic_path
from workflow_lib.core.errors import UserError
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.model_files.formats import format_of
from workflow_lib.trees.form import Model, Table


@usual_float_errors
def export(model: Model, path: str | os.PathLike[str], X: Table) -> Path:
    """Write a model to a file that is used without ensprune, and return the file's path.

    The bytes are first read again, and must give the model's answers. If they do not, or the
    format cannot hold the model, this raises `ValueError` and leaves `path` as it was.

    Parameters
    ----------
    model
        Any model that `shrink` takes or returns.
    path
        Its ending sets the format, such as .skops, .joblib.xz, .onnx, or .h for a C header.
    X : (rows, features)
        Rows as the model takes them, on which the file is checked.
    """
    path = Path(path).expanduser()
    check_destination(path)
    write_whole(path, format_of(path).content(model, X, path.stem))
    return path


def check_destination(path: Path) -> None:
    """Refuse a path at which no file can be put. It leaves nothing behind."""
    try:
        _check_place(path)
    except OSError as error:
        raise _unwritable(path, error) from None


def _check_place(path: Path) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a file. Name a file.")
    folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise UserError(f"{path} cannot be written: {folder} is not a folder.")
    TemporaryFile(dir=folder).close()


def write_whole(path: Path, content: bytes) -> None:
    """Put the file in place at once, and make its folders. A failure leaves the old file."""
    try:
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> UserError:
    return UserError(f"{path} cannot be written: {error.strerror or error}.")
