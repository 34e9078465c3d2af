"""Turning a model into a file's bytes, which are loaded again and checked before they count."""

import io
import zipfile
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import skops.io

from workflow_lib.core.errors import UserError

FORMATS = {
    "": "skops",
    ".skops": "skops",
    ".joblib": "joblib",
    ".pickle": "joblib",
    ".pkl": "joblib",
    ".onnx": "onnx",
}


def format_of(path: Path) -> str:
    """The format that a file's name asks for."""
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"{path}: the name sets the format. End it in .skops, .joblib or .onnx.")
    return FORMATS[path.suffix.lower()]


def exported(model: Any, kind: str, X: Any) -> bytes:
    """The model in this format. It is refused unless, loaded again, it answers alike on `X`."""
    if kind == "onnx":
        try:
            from workflow_lib.shrinking.onnx_export import checked_onnx
        except ImportError as error:
            raise UserError(f"ONNX needs {error.name}: pip install 'ensprune[onnx]'") from None
        return checked_onnx(model, X)
    try:
        content, again = _round_trip(model, kind)
        answers, labels = again.predict_proba(X), again.classes_
    except Exception as error:  # A user's own step can fail to be stored in any way.
        raise UserError(
            f"the model cannot be stored as {kind} ({type(error).__name__}: {error}). "
            "Try another format."
        ) from None
    # Threads add the trees up in any order, which moves the last digits.
    alike = np.allclose(answers, model.predict_proba(X), rtol=0, atol=1e-12)
    if not alike or not np.array_equal(labels, model.classes_):
        raise UserError(f"stored as {kind} and loaded again, the model answers differently.")
    return content


def _round_trip(model: Any, kind: str) -> tuple[bytes, Any]:
    """These bytes are our own, so loading them trusts nothing new."""
    if kind == "skops":
        content = skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED)
        return content, skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))
    file = io.BytesIO()
    joblib.dump(model, file)
    return file.getvalue(), joblib.load(io.BytesIO(file.getvalue()))
