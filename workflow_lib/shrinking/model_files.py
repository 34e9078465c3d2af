"""Reading a fitted model from a skops or joblib file, without trusting it more than asked."""

import io
import pickle
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import skops.io

from workflow_lib.core.errors import UserError
from workflow_lib.shrinking.models import forest_of
from workflow_lib.trees.sklearn_forests import member_columns
from workflow_lib.trees.sklearn_trees import check_tree

TREE = "sklearn.tree._tree.Tree"

# skops distrusts a Tree because nothing checks its indices; `load_model` does. The rest is data.
TRUSTED = (TREE, "numpy.dtype", "sklearn.compose._column_transformer._RemainderColsList")


def load_model(path: Path, allow_pickle: bool = False, trust: Sequence[str] = ()) -> Any:
    """The forest or pipeline in a file. Its content decides the format, not its name."""
    if not path.is_file():
        raise UserError("there is no such file.")
    try:
        model = _load(path, allow_pickle, trust)
    except (UserError, PermissionError, MemoryError):
        raise
    except Exception as error:  # A damaged or foreign file can fail in nearly any way.
        raise UserError(
            f"no model could be read ({type(error).__name__}: {error}). Save it with "
            "skops.io.dump or joblib.dump, from the version of scikit-learn that is installed here."
        ) from None
    forest = forest_of(model)
    for part in parts_of(model):
        if f"{type(part).__module__}.{type(part).__name__}" == TREE:
            check_tree(part, part.n_features)
    for member, columns in zip(forest.estimators_, member_columns(forest), strict=True):
        check_tree(member.tree_, len(columns))
        if not 0 <= columns.min() <= columns.max() < forest.n_features_in_:
            raise UserError("a tree is damaged: it is given a column that the model does not have.")
    return model


def _load(path: Path, allow_pickle: bool, trust: Sequence[str]) -> Any:
    with path.open("rb") as file:
        zipped = file.read(2) == b"PK"
    if zipped or zipfile.is_zipfile(path):
        needed = skops.io.get_untrusted_types(file=path)
        if unknown := sorted(set(needed) - {*TRUSTED, *trust}):
            flags = " ".join(f"--trust {name}" for name in unknown)
            raise UserError(f"it holds types that can run code. If you trust them, add {flags}")
        return skops.io.load(path, trusted=needed)
    if not allow_pickle:
        raise UserError(
            "this is not a skops file. If it is a joblib file or a pickle, loading it runs any "
            "code in it: add --allow-pickle if you trust its source."
        )
    return joblib.load(path)


def parts_of(model: Any) -> list[Any]:
    """Every object inside a model, however deep."""
    found: dict[int, Any] = {}

    class Collector(pickle.Pickler):
        def persistent_id(self, part: Any) -> str | None:
            found[id(part)] = part
            is_code = isinstance(part, type) or (callable(part) and hasattr(part, "__qualname__"))
            return "skipped" if is_code or isinstance(part, bytes) else None

    Collector(io.BytesIO(), protocol=4).dump(model)
    return list(found.values())
