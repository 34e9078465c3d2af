"""Reading a user's fitted ensemble, and checking the rows and labels that come with it."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator

from workflow_lib.core.errors import UserError
from workflow_lib.core.votes import CLASS_CODE
from workflow_lib.core.words import quoted
from workflow_lib.pools.members import Labelled, Member, Pool, Rows
from workflow_lib.pools.refusals import refuse_unsupported
from workflow_lib.trees.library import check_fitted
from workflow_lib.trees.rows import (
    as_numbers,
    check_column_names,
    check_width,
    column_names,
    transformed,
)
from workflow_lib.trees.sklearn_forests import encoding_steps, member_codes
from workflow_lib.trees.wrappers import unwrapped


def as_pool(ensemble: Any) -> Pool:
    """Adapt a fitted scikit-learn ensemble, or a list of fitted classifiers. Nothing is copied.

    The ensemble may be frozen, the last step of a pipeline, a search's best, or already pruned.
    """
    inner, steps = unwrapped(ensemble)
    pruned: Any = getattr(inner, "pruned_", inner)
    if isinstance(getattr(pruned, "pool_", None), Pool) and hasattr(pruned, "weights_"):
        if np.ptp(pruned.weights_):
            raise UserError(
                "this pruned model has weights, but members are judged as equals. The method "
                '"auto" gives none with weighted=False or voting="majority".'
            )
        return replace(pruned.pool_, steps=steps + pruned.pool_.steps)
    refuse_unsupported(inner)
    pool = _from_list(inner) if isinstance(inner, list | tuple) else _from_ensemble(inner)
    if len(pool.classes) > np.iinfo(CLASS_CODE).max:
        raise UserError(f"{len(pool.classes)} classes are over the limit of 32767.")
    return replace(pool, steps=steps + pool.steps)


def _from_ensemble(ensemble: Any) -> Pool:
    check_fitted(ensemble, "estimators_")
    classes = np.asarray(ensemble.classes_)
    n_features = getattr(ensemble, "n_features_in_", None)
    subsets = getattr(ensemble, "estimators_features_", [None] * len(ensemble.estimators_))
    codes_of = _voter_codes if isinstance(ensemble, VotingClassifier) else member_codes
    members: list[Member] = []
    for model, columns in zip(ensemble.estimators_, subsets, strict=True):
        member = Member(_unfrozen(model), codes_of(ensemble, len(members)), columns)
        if columns is not None and member.is_tree and columns.tolist() == [*range(n_features or 0)]:
            member = replace(member, columns=None)  # Saves a copy of the rows for each tree.
        members.append(member)
    steps = encoding_steps(ensemble)  # They check the names, and the trees get none.
    names = None if steps else getattr(ensemble, "feature_names_in_", None)
    return Pool(tuple(members), classes, n_features, names, steps)


def _voter_codes(ensemble: VotingClassifier, position: int) -> np.ndarray:
    """An ensemble fits its members on class codes. Those fitted beforehand know the labels."""
    model = ensemble.estimators_[position]
    classes = np.asarray(ensemble.classes_)
    own = np.asarray(model.classes_)
    if own.tolist() == list(range(len(classes))) and not isinstance(model, FrozenEstimator):
        return own.astype(np.intp)
    codes = _positions(classes, own)
    if (codes < 0).any():
        raise UserError(
            f"member {position} has the classes {_shown(own)}, which do not match the ensemble's "
            f"{_shown(classes)}."
        )
    return codes.astype(np.intp)


def _from_list(models: list[Any] | tuple[Any, ...]) -> Pool:
    for position, model in enumerate(models):
        if not hasattr(model, "classes_"):
            raise NotFittedError(f"member {position} ({type(model).__name__}) is not fitted yet.")
    own = [np.asarray(model.classes_) for model in models]
    if len({isinstance(labels[0], str) for labels in own}) > 1:
        raise UserError("some members were fitted on text labels and others on numbers.")
    classes = np.unique(np.concatenate(own))
    members = [
        Member(_unfrozen(model), np.searchsorted(classes, labels))
        for model, labels in zip(models, own, strict=True)
    ]
    names = _shared(models, "feature_names_in_", "the columns")
    return Pool(tuple(members), classes, _shared(models, "n_features_in_", "a width of"), names)


def _unfrozen(model: Any) -> Any:
    return _unfrozen(model.estimator) if isinstance(model, FrozenEstimator) else model


def _shared(models: list[Any] | tuple[Any, ...], attribute: str, words: str) -> Any:
    """The value of `attribute` on which all the members that have it agree."""
    known = [(i, getattr(m, attribute)) for i, m in enumerate(models) if hasattr(m, attribute)]
    for position, value in known[1:]:
        if not np.array_equal(value, known[0][1]):
            raise UserError(
                f"member {known[0][0]} was fitted on {words} {_shown(known[0][1])}, but member "
                f"{position} on {words} {_shown(value)}. All must take the same rows: let a "
                "Pipeline with a ColumnTransformer pick a member's own columns."
            )
    return known[0][1] if known else None


def checked_rows(pool: Pool, X: Any) -> Rows:
    """Put `X` through the pool's pipeline steps, refusing rows that the members cannot take."""
    X = transformed(pool.steps, X)
    check_column_names(pool.feature_names, X)
    rows = Rows(X)
    if any(member.is_tree for member in pool.members):
        # Other members check their own input, but the trees are walked directly.
        if pool.is_forest and pool.feature_names is not None and column_names(X) is None:
            warnings.warn(
                "X does not have valid feature names, but the ensemble was fitted with feature "
                "names, so the order of the columns cannot be checked.",
                stacklevel=3,
            )
        rows.float32 = as_numbers(rows.given)
    if pool.n_features is not None:
        check_width(getattr(rows.given, "shape", None) or rows.array.shape, pool.n_features)
    return rows


def one_output(y: Any) -> np.ndarray:
    """The labels as an array of shape (rows,)."""
    labels = None if sparse.issparse(y) else np.asarray(y)
    if labels is None or labels.shape[1:] not in ((), (1,)):
        raise UserError("y has several outputs (multi-output), and only one is supported.")
    if labels.ndim == 0:
        raise UserError(f"y should be a 1d array with a label for each row, not {y!r}.")
    return labels.ravel()


def class_codes(pool: Pool, y: Any) -> np.ndarray:
    """The pool's code for each label. A label that it does not know is refused."""
    labels = one_output(y)
    codes = _positions(pool.classes, labels)
    if (codes < 0).any():
        raise UserError(_unknown_labels(pool, labels[codes < 0], "y"))
    return codes


def labelled_rows(pool: Pool, X: Any, y: Any, name: str = "y") -> Labelled:
    """Checked rows and their class codes.

    Rows of a rare class that the pool never saw are left out, with a warning. Every subset of
    members is wrong on them, so they cannot tell one from another.
    """
    rows = checked_rows(pool, X)
    labels = one_output(y)
    if len(rows) != len(labels) or not len(rows):
        raise UserError(f"X has {len(rows)} rows and {name} has {len(labels)} labels.")
    codes = _positions(pool.classes, labels)
    known = np.flatnonzero(codes >= 0)
    if len(known) == len(codes):
        return rows, codes
    message = _unknown_labels(pool, labels[codes < 0], name)
    if 2 * len(known) <= len(codes) or np.ptp(codes[known]) == 0:
        raise UserError(f"{message} Use the labels that it was fitted on.")
    if _answers_in_codes(pool, rows, labels, codes):
        raise UserError(
            f"{message} Its members seem to answer in class codes. Pass the ensemble itself and "
            f"not its estimators_, or encode {name} as it was for training."
        )
    warnings.warn(f"{message} Those rows are left out of the selection.", stacklevel=4)
    return rows.take(known), codes[known]


def _positions(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Where each label stands in `classes`, or -1. Unlike a sort, this takes mixed types."""
    position = {label: code for code, label in enumerate(classes.tolist())}
    return np.array([position.get(label, -1) for label in labels.tolist()], dtype=CLASS_CODE)


def _unknown_labels(pool: Pool, unknown: np.ndarray, name: str) -> str:
    """Describe labels that the pool does not know. Missing ones are refused at once."""
    distinct = list(dict.fromkeys(unknown.tolist()))
    if any(not isinstance(x, str) and str(x) in ("nan", "None", "<NA>", "NaT") for x in distinct):
        raise UserError(f"{name} has missing labels (NaN or None). Leave those rows out.")
    return (
        f"{name} has the labels {_shown(distinct)} in {len(unknown)} of its rows, but the "
        f"ensemble knows only {_shown(pool.classes)}."
    )


def _answers_in_codes(pool: Pool, rows: Rows, labels: np.ndarray, codes: np.ndarray) -> bool:
    """Whether the pool's classes 0, 1, ... fit the labels' ranks better than the labels."""
    n_classes = len(pool.classes)
    if pool.classes.tolist() != list(range(n_classes)) or len(set(labels.tolist())) > n_classes:
        return False
    ranks = np.unique(labels, return_inverse=True)[1]
    answers = np.array([member.predict(rows) for member in pool.members[:10]])
    return bool(np.mean(answers == ranks) > 0.05 + np.mean(answers == codes))


def _shown(values: Any) -> str:
    return str(values) if np.isscalar(values) else f"[{quoted(values, 20)}]"
