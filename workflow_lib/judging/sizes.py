"""How large any model is: in trees, and in bytes."""

import pickle
import zlib
from collections.abc import Callable

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.model_files.formats import format_named
from workflow_lib.model_files.pickles import PROTOCOL, pickled_bytes
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import count_rounds, first_rounds, read

COMPRESSION = 3  # As joblib.dump(..., compress=True).
UNPICKLABLE = (pickle.PicklingError, AttributeError, TypeError)


def has_trees(model: Model) -> bool:
    """Whether it is one forest or boosted model that ensprune can read."""
    try:
        read(first_rounds(model, 1))
    except UserError:
        return False
    return True


def count_trees(model: Model) -> float:
    """Its trees, rounds or kept members, or NaN if it is another kind of model."""
    if has_trees(model):
        return count_rounds(model)
    selected = getattr(model, "selected_", None)
    return len(selected) if isinstance(selected, np.ndarray | list) else np.nan


def weigher(format_name: str | None, X: Table) -> Callable[[Model], int]:
    """Gives a model's bytes in this format, or pickled. `X` holds rows as the models take them."""
    if format_name is None:
        return pickled_bytes
    chosen = format_named(format_name)
    return lambda model: chosen.size(model, X)


def bytes_or_nan(model: Model, weigh: Callable[[Model], int]) -> float:
    """NaN for a model that the format cannot hold."""
    try:
        return weigh(model)
    except (UserError, *UNPICKLABLE):
        return np.nan


def compressed_pickle_bytes(model: Model) -> int:
    return len(zlib.compress(pickle.dumps(model, protocol=PROTOCOL), COMPRESSION))
