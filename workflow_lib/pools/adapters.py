"""Reading a user's fitted ensemble, and checking the rows that come with it."""

from typing import Any

import numpy as np
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from workflow_lib.core.errors import UserError
from workflow_lib.core.votes import CLASS_CODE
from workflow_lib.pools.members import Member, Pool, Rows

# Their members are fitted on class codes, not on the user's labels.
CODED = (RandomForestClassifier, ExtraTreesClassifier, BaggingClassifier, VotingClassifier)


def as_pool(ensemble: Any) -> Pool:
    """Adapt a fitted scikit-learn ensemble, or a list of fitted classifiers."""
    if isinstance(ensemble, FrozenEstimator):
        return as_pool(ensemble.estimator)
    if isinstance(ensemble, list | tuple):
        classes = np.unique(np.concatenate([model.classes_ for model in ensemble]))
        members = [Member(model, np.searchsorted(classes, model.classes_)) for model in ensemble]
        described = ensemble[0]
    elif isinstance(ensemble, CODED):
        check_is_fitted(ensemble)
        classes, described = ensemble.classes_, ensemble
        columns = getattr(ensemble, "estimators_features_", [None] * len(ensemble.estimators_))
        members = [
            Member(model, model.classes_.astype(np.intp), own)
            for model, own in zip(ensemble.estimators_, columns, strict=True)
        ]
    else:
        raise UserError(f"{type(ensemble).__name__} is not an ensemble that can be pruned.")
    names = getattr(described, "feature_names_in_", None)
    return Pool(tuple(members), classes, getattr(described, "n_features_in_", None), names)


def checked_rows(pool: Pool, X: Any) -> Rows:
    """Wrap `X`, refusing other columns than the pool was fitted on."""
    if pool.feature_names is not None and hasattr(X, "columns"):
        if list(X.columns) != list(pool.feature_names):
            raise UserError(f"expected columns {list(pool.feature_names)}, got {list(X.columns)}.")
    return Rows(X)


def class_codes(pool: Pool, y: Any) -> np.ndarray:
    """The pool's code for each label."""
    labels = np.asarray(y)
    unknown = np.setdiff1d(labels, pool.classes)
    if len(unknown):
        raise UserError(f"y has the label {unknown[0]!r}, which the ensemble does not know.")
    return np.searchsorted(pool.classes, labels).astype(CLASS_CODE)
