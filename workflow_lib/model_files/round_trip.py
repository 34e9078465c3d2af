"""The check that a stored model, loaded again, answers as it did."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Model, Table

REORDERING = 1e-12
"""Threads add the trees up in any order, which moves the answers by this share of the largest."""


@contextmanager
def storing(name: str) -> Iterator[None]:
    """Turn a failure to store or to load into a message."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:  # A user's own step can fail to be stored in any way.
        raise UserError(
            f"the model cannot be stored as {name} ({type(error).__name__}: {error}). "
            "Try another format."
        ) from None


def checked_content(
    content: bytes,
    load: Callable[[bytes], Model],
    model: Model,
    X: Table,
    name: str,
    keeps_labels: bool = True,
) -> bytes:
    """`content`, unless the model that `load` makes of it answers otherwise than `model`."""
    expected, labels = _answers_and_labels(model, X)
    with storing(name):
        given, labels_again = _answers_and_labels(load(content), X)
    alike = np.array_equal(given, expected)
    if not alike and given.shape == expected.shape and expected.dtype.kind == "f":
        alike = np.allclose(given, expected, rtol=0, atol=REORDERING * np.abs(expected).max())
    if not alike or (keeps_labels and labels != labels_again):
        raise UserError(f"stored as {name} and loaded again, the model answers differently.")
    return content


def _answers_and_labels(model: Model, X: Table) -> tuple[np.ndarray, list[object]]:
    """Of a tree model, or of anything else that predicts."""
    from workflow_lib.trees.models import answers, classes_of, rows_of

    try:
        classes = classes_of(model)
    except UserError:
        if not hasattr(model, "predict"):
            raise
        given = getattr(model, "predict_proba", model.predict)(X)
        return np.asarray(given), list(getattr(model, "classes_", ()))
    rows_of(model, X)  # Refuses wrong rows in its own words.
    return answers(model, X), [] if classes is None else list(classes)
