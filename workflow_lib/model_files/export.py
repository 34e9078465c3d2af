"""Turning a model into a file's bytes, which are loaded again and checked before they count."""

import io
import os
import zipfile
from pathlib import Path

import joblib
import numpy as np
import skops.io

from workflow_lib.artifacts import atomic_path
from workflow_lib.core.errors import UserError
from workflow_lib.model_files.loading import from_own_format
from workflow_lib.trees.calibrated import is_wrapped
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import answers, classes_of, library_of, rows_of
from workflow_lib.trees.wrappers import unwrapped

COMPRESSIONS = {".z": "zlib", ".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".lzma": "lzma"}
OWN_FORMATS = {".txt": "LightGBM text", ".json": "XGBoost json", ".ubj": "XGBoost ubj"}
FORMATS = {
    **dict.fromkeys(("", ".skops"), "skops"),
    **dict.fromkeys((".joblib", ".pickle", ".pkl"), "joblib"),
    **{suffix: f"joblib with {method}" for suffix, method in COMPRESSIONS.items()},
    ".onnx": "onnx",
    **OWN_FORMATS,
}


def export(model: Model, path: str | os.PathLike[str], X: Table) -> Path:
    """Write a model to a file that loads without ensprune, and return the file's path.

    The bytes are first loaded again, and must give the model's answers. If they do not, or the
    format cannot hold the model, this raises `ValueError` and leaves `path` as it was.

    Parameters
    ----------
    model
        Any model that `shrink` takes or returns.
    path
        Its ending sets the format: .skops, .joblib, compressed joblib such as .joblib.xz, .onnx,
        LightGBM's .txt, or XGBoost's .json and .ubj.
    X : (rows, features)
        Rows as the model takes them, on which the file is checked.
    """
    path = Path(path).expanduser()
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")
    content = exported(model, format_of(path), X)
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)
    return path


def format_of(path: Path) -> str:
    """The format that a file's name asks for."""
    inner = Path(path.stem).suffix.lower()
    packed = path.suffix.lower() in COMPRESSIONS and FORMATS.get(inner, "joblib") != "joblib"
    if path.suffix.lower() not in FORMATS or (packed and inner):
        raise UserError(
            f"{path}: the name sets the format. End it in .skops, .joblib, .joblib.xz or .onnx, or "
            "for LightGBM in .txt and for XGBoost in .json or .ubj."
        )
    return FORMATS[path.suffix.lower()]


def exported(model: Model, kind: str, X: Table) -> bytes:
    """The model in this format. It is refused unless, loaded again, it answers alike on `X`."""
    rows_of(model, X)  # Refuses a wrong model or wrong rows in its own words.
    if is_wrapped(model) and kind in ("onnx", *OWN_FORMATS.values()):
        name = type(unwrapped(model)[0]).__name__
        raise UserError(f"a {name} cannot be written as {kind}. Write .skops or .joblib.")
    if kind == "onnx":
        try:
            from workflow_lib.model_files.onnx_export import checked_onnx
        except ImportError as error:
            raise UserError(f"ONNX needs {error.name}: pip install 'ensprune[onnx]'") from None
        return checked_onnx(model, X)
    expected, own = answers(model, X), kind in OWN_FORMATS.values()
    try:
        content, again = _own_round_trip(model, kind) if own else _round_trip(model, kind)
        given, labels = answers(again, X), classes_of(again)
    except UserError:
        raise
    except Exception as error:  # A user's own step can fail to be stored in any way.
        raise UserError(
            f"the model cannot be stored as {kind} ({type(error).__name__}: {error}). "
            "Try another format."
        ) from None
    # Threads add the trees up in any order, which moves the last digits.
    margin = 1e-12 * np.abs(expected).max()
    alike = given.shape == expected.shape and np.allclose(given, expected, rtol=0, atol=margin)
    if not alike or not (own or np.array_equal(labels, classes_of(model))):  # type: ignore[arg-type]
        raise UserError(f"stored as {kind} and loaded again, the model answers differently.")
    return content


def _round_trip(model: Model, kind: str) -> tuple[bytes, Model]:
    """These bytes are our own, so loading them trusts nothing new."""
    if kind == "skops":
        content = skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED)
        return content, skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))
    file, method = io.BytesIO(), kind.partition(" with ")[2]
    joblib.dump(model, file, compress=(method, 6) if method else 0)
    return file.getvalue(), joblib.load(io.BytesIO(file.getvalue()))


def _own_round_trip(model: Model, kind: str) -> tuple[bytes, Model]:
    if unwrapped(model)[1]:
        raise UserError(f"{kind} cannot hold a pipeline's steps. Write .skops, .joblib or .onnx.")
    content = library_of(model).own_file(kind)
    return content, from_own_format(content)
