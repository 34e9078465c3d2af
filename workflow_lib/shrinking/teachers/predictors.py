"""One face for anything that predicts: its classes, its columns and its checked answers."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Protocol

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.pools.members import take_rows
from workflow_lib.shrinking.labels import count_rows, positions_in
from workflow_lib.trees import models
from workflow_lib.trees.calibrated import innermost, is_wrapped
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.library import SEVERAL_OUTPUTS
from workflow_lib.trees.routing import scores
from workflow_lib.trees.wrappers import unwrapped

PROBED_ROWS = 32
ROUTED_ROWS = 5000
SUM_WITHIN = 0.01
"""Probabilities in float16, or rounded for a reply, do not quite add up to 1."""


class Predictor(Protocol):
    """
    Attributes
    ----------
    classes : (classes,) or None
        The labels, or None for numbers.
    column_names : list or None
        The columns that it takes, if it knows them.
    """

    classes: np.ndarray | None
    column_names: list[str] | None

    def answers(self, X: Table) -> np.ndarray:
        """Probabilities, (rows, classes), or numbers, (rows,)."""


class TreePredictor:
    """A model of a library that ensprune knows, perhaps in a pipeline."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._form: TreeSum | None = None
        self._untried = True
        library = models.library_of(model)
        self.classes = library.classes
        self.column_names = _names(model) if innermost(model)[1] else library.column_names

    def answers(self, X: Table) -> np.ndarray:
        said = _asked(self._model, lambda: self._said(X))
        return _checked(self._model, np.asarray(said, dtype=float), self.classes, count_rows(X))

    def _said(self, X: Table) -> np.ndarray:
        """Many rows go through our own walk, which is quicker, once it has passed its check."""
        if self._untried and count_rows(X) >= ROUTED_ROWS:
            self._untried = False
            with suppress(models.Unreadable):
                self._form = models.read_checked(self._model, X)
        if self._form is None:
            return models.answers(self._model, X)
        return self._form.answers(scores(self._form, models.rows_of(self._model, X)))


class AnyPredictor:
    """Any object with `predict_proba` or `predict`.

    One that does not say what its classes are is asked about a few of the rows `X`. The columns of
    its probabilities then stand for the sorted labels in `y`, or for 0, 1 and so on.
    """

    def __init__(self, model: Model, X: Table | None, y: Table | None) -> None:
        self._model = model
        if isinstance(model, type) or not (hasattr(model, "predict") or _has_shares(model)):
            name = model.__name__ if isinstance(model, type) else type(model).__name__
            raise UserError(
                f"this {name} cannot be shrunk: it is no model with predict_proba or predict."
            )
        inner = unwrapped(model)[0]
        if type(inner).__module__.startswith("sklearn.") and isinstance(inner, BaseEstimator):
            check_is_fitted(inner)
        self.column_names = _names(model)
        self.classes = _declared_classes(model)
        if self.classes is None and X is not None and not _is(is_regressor, model):
            probed = take_rows(X, np.arange(min(count_rows(X), PROBED_ROWS)))
            self.classes = self._classes_by_trying(probed, y)

    def answers(self, X: Table) -> np.ndarray:
        model = self._model
        if self.classes is None:
            said = _as_floats(model, _asked(model, lambda: model.predict(X)))
            said = said[:, 0] if said.shape[1:] == (1,) else said
        elif _has_shares(model):
            said = self._in_class_order(_asked(model, lambda: _shares(model, X)))
        else:
            said = self._as_shares(_asked(model, lambda: model.predict(X)))
        return _checked(model, said, self.classes, count_rows(X))

    def _classes_by_trying(self, X: Table, y: Table | None) -> np.ndarray | None:
        model = self._model
        known = None if y is None else np.unique(pd.Series(np.ravel(y)).dropna().to_numpy())
        if not _has_shares(model):
            said = np.asarray(_asked(model, lambda: model.predict(X)))
            if said.dtype.kind in "OUSb" or _is(is_classifier, model):
                if known is None:
                    raise UserError(
                        f"this {type(model).__name__} answers with labels, and has no classes_. "
                        "Give y, so that they are known."
                    )
                return known
            return None
        try:
            said = _asked(model, lambda: _shares(model, X))
        except UserError:
            # AutoML predictors have predict_proba for any task, and refuse it for numbers.
            if hasattr(model, "predict") and _predicts_fractions(model, X):
                return None
            raise
        if said is None:
            return None
        if isinstance(said, pd.DataFrame) and not isinstance(said.columns, pd.RangeIndex):
            return np.array(said.columns.tolist())
        width = max([2, *np.shape(said)[1:]])
        return known if known is not None and len(known) == width else np.arange(width)

    def _in_class_order(self, said: Table) -> np.ndarray:
        assert self.classes is not None
        shares = _as_floats(self._model, said)
        if len(self.classes) == 2 and shares.shape[1:] in ((), (1,)):
            return np.column_stack([1 - shares, shares])
        if isinstance(said, pd.DataFrame):
            order = positions_in(said.columns.to_numpy(), self.classes)
            return shares[:, order] if (order >= 0).all() else shares
        return shares

    def _as_shares(self, said: Table) -> np.ndarray:
        """A classifier without probabilities is sure of its labels."""
        assert self.classes is not None
        labels = np.ravel(said)
        codes = positions_in(self.classes, labels)
        if (codes < 0).any():
            raise UserError(
                f"this {type(self._model).__name__} answered {quoted(pd.unique(labels[codes < 0]))}"
                f", but its classes are {quoted(self.classes, 20)}."
            )
        return (codes[:, None] == np.arange(len(self.classes))).astype(float)


def one_predictor(model: Model, X: Table | None = None, y: Table | None = None) -> Predictor:
    """The face of a single model."""
    if not is_wrapped(model):
        try:
            return TreePredictor(model)
        except models.Unreadable:
            pass
    return AnyPredictor(model, X, y)


def _is(kind: Callable[[Model], bool], model: Model) -> bool:
    """scikit-learn's tests of a kind raise for an object without its tags."""
    return isinstance(model, BaseEstimator) and kind(model)


def _names(model: Model) -> list[str] | None:
    # FLAML gives the names that its own steps make, and finds its columns in a frame by itself.
    if type(model).__module__.startswith("flaml."):
        return None
    names = getattr(model, "feature_names_in_", None)
    if names is None and _is_catboost(model):
        names = model.feature_names_
        # These stand for no names.
        names = None if names == [str(number) for number in range(len(names or ()))] else names
    return None if names is None or not len(names) else list(names)


def _declared_classes(model: Model) -> np.ndarray | None:
    """scikit-learn's name for them, or AutoGluon's."""
    for name in ("classes_", "class_labels"):
        classes = getattr(model, name, None)
        if classes is None or not len(classes):
            continue
        if isinstance(classes[0], Sequence | np.ndarray) and not isinstance(classes[0], str):
            raise UserError(f"{type(model).__name__} {SEVERAL_OUTPUTS}")
        return np.asarray(classes)
    return None


def _is_catboost(model: Model) -> bool:
    return any(kind.__module__.startswith("catboost.") for kind in type(model).__mro__)


def _has_shares(model: Model) -> bool:
    if _is_catboost(model):
        return _declared_classes(model) is not None
    return hasattr(model, "predict_proba")


def _shares(model: Model, X: Table) -> Table:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    return model.predict(X, prediction_type="Probability")  # What `catboost.train` gives.


def _predicts_fractions(model: Model, X: Table) -> bool:
    said = np.asarray(_asked(model, lambda: model.predict(X)))
    return said.dtype.kind == "f" and bool((said % 1).any())


def _asked(model: Model, question: Callable[[], Table]) -> Table:
    try:
        return question()
    except (UserError, MemoryError):
        raise
    except Exception as error:  # A foreign model can fail in any way.
        reason = str(error).strip()[:500]
        raise UserError(
            f"this {type(model).__name__} failed to predict ({type(error).__name__}: {reason})."
        ) from error


def _as_floats(model: Model, said: Table) -> np.ndarray:
    try:
        return np.asarray(said, dtype=float)
    except (TypeError, ValueError):
        raise UserError(f"the answers of this {type(model).__name__} are not numbers.") from None


def _checked(model: Model, said: np.ndarray, classes: np.ndarray | None, n_rows: int) -> np.ndarray:
    name = type(model).__name__
    expected = (n_rows,) if classes is None else (n_rows, len(classes))
    if said.ndim > len(expected):
        raise UserError(f"{name} {SEVERAL_OUTPUTS}")
    if said.shape != expected:
        raise UserError(f"this {name} gave answers of shape {said.shape}, in place of {expected}.")
    broken = ~np.isfinite(said).reshape(n_rows, -1).all(axis=1)
    if broken.any():
        raise UserError(
            f"this {name} answered NaN or infinity on {broken.sum():,} of {n_rows:,} rows."
        )
    if classes is None:
        return said
    totals = said.sum(axis=1, keepdims=True)
    if said.min() < -1e-6 or np.abs(totals - 1).max() > SUM_WITHIN:
        raise UserError(
            f"the answers of this {name}'s predict_proba are no probabilities: each row must hold "
            "numbers from 0 that add up to 1."
        )
    return np.maximum(said, 0) / totals
