"""Reading a fitted model from a file, without trusting it more than asked."""

import codecs
import io
import pickle
import zipfile
from collections.abc import Sequence
from pathlib import Path

import joblib
import skops.io

from workflow_lib.core.errors import UserError
from workflow_lib.trees.damage import CHECKED_TYPES, check_indices
from workflow_lib.trees.form import Model

# skops distrusts trees because nothing checks their indices; `load_model` does. The rest is data.
TRUSTED = (*CHECKED_TYPES, "numpy.dtype", "collections.OrderedDict")

LIGHTGBM_START, XGBOOST_START = (b"tree\n", b"tree\r"), b"{"


def load_model(path: Path, allow_pickle: bool = False, trust: Sequence[str] = ()) -> Model:
    """The model or pipeline in a file. Its content decides the format, not its name."""
    if not path.is_file():
        raise UserError("there is no such file.")
    try:
        model = _load(path, allow_pickle, trust)
        check_indices(model, parts_of(model))
    except (UserError, PermissionError, MemoryError):
        raise
    except Exception as error:  # A damaged or foreign file can fail in nearly any way.
        extra = getattr(error, "name", None) if isinstance(error, ImportError) else None
        if extra in ("lightgbm", "xgboost"):
            raise UserError(f"this model needs {extra}: pip install 'ensprune[{extra}]'") from None
        reason = str(error).partition("\n")[0][:300]
        raise UserError(
            f"no model could be read ({type(error).__name__}: {reason}). Save it with "
            "skops.io.dump, joblib.dump or its own save_model, from the version of its library "
            "that is installed here."
        ) from None
    return model


def _load(path: Path, allow_pickle: bool, trust: Sequence[str]) -> Model:
    with path.open("rb") as file:
        start = file.read(64).removeprefix(codecs.BOM_UTF8).lstrip()
    if start.startswith((*LIGHTGBM_START, XGBOOST_START)):
        return from_own_format(path.read_bytes().removeprefix(codecs.BOM_UTF8).lstrip())
    if start.startswith(b"PK") or zipfile.is_zipfile(path):
        needed = skops.io.get_untrusted_types(file=path)
        if unknown := sorted(set(needed) - {*TRUSTED, *trust}):
            flags = " ".join(f"--trust {name}" for name in unknown)
            raise UserError(f"it holds types that can run code. If you trust them, add {flags}")
        return skops.io.load(path, trusted=needed)
    if start.startswith(b"CBM1"):
        raise UserError("this is a CatBoost model, which cannot be shrunk.")
    if not allow_pickle:
        raise UserError(
            "this is not a skops file, nor one of LightGBM or XGBoost. If it is a joblib file or a "
            "pickle, loading it runs any code in it: add --allow-pickle if you trust its source."
        )
    return joblib.load(path)


def from_own_format(content: bytes) -> Model:
    """The model that LightGBM or XGBoost saved as these bytes."""
    if content.startswith(LIGHTGBM_START):
        from workflow_lib.trees.libraries.lightgbm import from_file
    else:
        from workflow_lib.trees.libraries.xgboost import from_file
    return from_file(content)


def parts_of(model: Model) -> list[object]:
    """Every object inside a model, however deep."""
    found: dict[int, object] = {}

    class Collector(pickle.Pickler):
        def persistent_id(self, part: object) -> str | None:
            found[id(part)] = part
            is_code = isinstance(part, type) or (callable(part) and hasattr(part, "__qualname__"))
            return "skipped" if is_code or isinstance(part, bytes) else None

    Collector(io.BytesIO(), protocol=4).dump(model)
    return list(found.values())
