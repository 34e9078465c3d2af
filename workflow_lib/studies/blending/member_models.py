"""From a member's settings to a fitted scikit-learn model, and its predictions."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import get_tags

from workflow_lib.core.plugins import load_reference
from workflow_lib.core.seeds import draw_seed
from workflow_lib.data.dataset import Dataset
from workflow_lib.studies.blending.member_spec import BlendMember

MOST_CATEGORIES = 50
"""The rarer categories of a column share one indicator."""


def unfitted_member(
    member: BlendMember, dataset: Dataset, rng: np.random.Generator
) -> BaseEstimator:
    """The member, behind the steps that let it take this data set. `rng` seeds it."""
    steps = [load_reference(part.use)(**part.params) for part in (*member.steps, member)]
    if not dataset.is_regression and not hasattr(steps[-1], "predict_proba"):
        steps[-1] = CalibratedClassifierCV(steps[-1], cv=3, ensemble=False)
    if member.standardise:
        steps = [*_standardising(dataset), *steps]
    may_have_gaps = dataset.categorical.any() or np.isnan(dataset.X).any()  # Unseen categories.
    if may_have_gaps and not all(get_tags(step).input_tags.allow_nan for step in steps):
        steps.insert(0, SimpleImputer(strategy="median", keep_empty_features=True))
    model = make_pipeline(*steps) if len(steps) > 1 else steps[0]
    if member.standardise and dataset.is_regression:
        model = TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
    unset = [key for key, value in model.get_params().items() if value is None]
    seeds = {key: draw_seed(rng) for key in unset if key.endswith("random_state")}
    return model.set_params(**seeds)


def _standardising(dataset: Dataset) -> list[BaseEstimator]:
    if not dataset.categorical.any():
        return [StandardScaler()]
    indicators = OneHotEncoder(
        handle_unknown="ignore", max_categories=MOST_CATEGORIES, sparse_output=False
    )
    return [make_column_transformer((indicators, dataset.categorical), remainder=StandardScaler())]


def fitted_member(
    model: BaseEstimator, X: np.ndarray, y: np.ndarray, dataset: Dataset
) -> BaseEstimator:
    if dataset.is_regression:
        return model.fit(X, y)
    # Many classifiers refuse a single class, and some want their classes numbered without gaps.
    seen, codes = np.unique(y, return_inverse=True)
    return (model if len(seen) > 1 else DummyClassifier()).fit(X, codes)


def member_predictions(
    model: BaseEstimator, X: np.ndarray, fitted_y: np.ndarray, dataset: Dataset
) -> np.ndarray:
    """(rows,) or (rows, classes). A class that `fitted_y` lacks has no probability."""
    if dataset.is_regression:
        return np.asarray(model.predict(X), dtype=float).reshape(len(X))
    shares = np.zeros((len(X), len(dataset.classes)))
    shares[:, np.unique(fitted_y)] = model.predict_proba(X)
    return shares
