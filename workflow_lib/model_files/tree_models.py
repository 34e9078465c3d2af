"""Taking a model apart for a format that holds trees and not objects."""

from workflow_lib.core.errors import UserError
from workflow_lib.trees.calibrated import is_wrapped
from workflow_lib.trees.form import Model
from workflow_lib.trees.library import Library
from workflow_lib.trees.models import library_of
from workflow_lib.trees.wrappers import unwrapped


def bare_library(model: Model, name: str) -> tuple[Library, tuple[Model, ...]]:
    """The reader of the model's trees, and the steps before them."""
    inner, steps = unwrapped(model)
    if is_wrapped(model):
        raise UserError(
            f"a {type(inner).__name__} cannot be written as {name}. Write .skops or .joblib."
        )
    return library_of(model), steps
