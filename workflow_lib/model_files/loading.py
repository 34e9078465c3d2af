"""Reading a fitted model from a file, without trusting it more than asked."""

import bz2
import codecs
import gzip
import io
import lzma
import pickle
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import joblib
import skops.io

from workflow_lib.core.errors import UserError
from workflow_lib.trees.damage import CHECKED_TYPES, check_indices
from workflow_lib.trees.form import Model

# skops distrusts trees because nothing checks their indices; `load_model` does. The rest is data.
TRUSTED = (*CHECKED_TYPES, "numpy.dtype", "collections.OrderedDict", "sklearn.utils._bunch.Bunch")

LIGHTGBM_START = (b"tree\n", b"tree\r")
XGBOOST_START = b"{"
CATBOOST_START = b"CBM1"
XGBOOST_DUMP = re.compile(rb'booster\[0]:|0:\[|0:leaf=|[\s"\\n[]*\{[\s\\]*"nodeid')
LIGHTGBM_DUMP = re.compile(rb'\{\s*"name":\s*"tree"')
TABLE = re.compile(rb"PAR1|(?!\x80|x[\x01^\x9c\xda])[^\x00-\x1f]*[,;\t][^\x00-\x08\n]*\n")
"""Parquet, or a first line of text that has a separator and starts like no pickle or zlib."""

OPENERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
FIRST_LINE = 10_000
PIECE = 2**24
MOST_BYTES = 2**33
INSTALLS = {
    "lightgbm": "'ensprune[lightgbm]'",
    "xgboost": "'ensprune[xgboost]'",
    "catboost": "catboost",
}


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
        if extra in INSTALLS:
            raise UserError(f"this model needs {extra}: pip install {INSTALLS[extra]}") from None
        reason = str(error).partition("\n")[0][:300]
        raise UserError(
            f"no model could be read ({type(error).__name__}: {reason}). Save it with "
            "skops.io.dump, joblib.dump or its own save_model, from the version of its library "
            "that is installed here."
        ) from None
    return model


def _load(path: Path, allow_pickle: bool, trust: Sequence[str]) -> Model:
    content = _unpacked(path)
    text = content.removeprefix(codecs.BOM_UTF8).lstrip()
    if XGBOOST_DUMP.match(text):
        raise UserError(
            "this is a dump of XGBoost's trees, which is for reading and lacks the objective and "
            "the base score. Save the model with save_model, and not with dump_model."
        )
    if LIGHTGBM_DUMP.match(text):
        raise UserError(
            "this is LightGBM's dump_model, which LightGBM itself cannot load. Use save_model."
        )
    if text.startswith((*LIGHTGBM_START, XGBOOST_START)):
        return from_own_format(text)
    if content.startswith(CATBOOST_START):
        return _from_catboost(content)
    if content.startswith(b"PK"):
        return _from_skops(content, trust)
    if TABLE.match(text[:FIRST_LINE]):
        raise UserError("this looks like a table. Name the models first, and then the data.")
    if not allow_pickle:
        raise UserError(
            "this is not a skops file, nor one of LightGBM, XGBoost or CatBoost. If it is a joblib "
            "file or a pickle, loading it runs any code in it: add --allow-pickle if you trust its "
            "source."
        )
    return joblib.load(io.BytesIO(content))


def _unpacked(path: Path) -> bytes:
    """The file's bytes, or what they hold if they are compressed."""
    with path.open("rb") as file:
        start = file.read(8)
    opener = next((one for magic, one in OPENERS.items() if start.startswith(magic)), open)
    with opener(path, "rb") as file:
        content = b"".join(islice(iter(partial(file.read, PIECE), b""), MOST_BYTES // PIECE + 1))
    if len(content) > MOST_BYTES:
        raise UserError(f"it holds more than the limit of {MOST_BYTES // 2**30} GB.")
    return content


def _from_skops(content: bytes, trust: Sequence[str]) -> Model:
    needed = skops.io.get_untrusted_types(data=content)
    if unknown := sorted(set(needed) - {*TRUSTED, *trust}):
        flags = " ".join(f"--trust {name}" for name in unknown)
        raise UserError(f"it holds types that can run code. If you trust them, add {flags}")
    return skops.io.loads(content, trusted=needed)


def _from_catboost(content: bytes) -> Model:
    """The file does not name its class, but only a classifier's lists classes."""
    import catboost

    plain = catboost.CatBoost().load_model(blob=content)
    classifies = plain.classes_ is not None and len(plain.classes_) > 0
    kind = catboost.CatBoostClassifier if classifies else catboost.CatBoostRegressor
    return kind().load_model(blob=content)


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
