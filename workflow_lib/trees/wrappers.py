"""Pipelines, frozen estimators and searches: taking a model out of them, and putting one back."""

from copy import copy, deepcopy

import numpy as np
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import LabelEncoder
from sklearn.utils import Bunch

from workflow_lib.trees.form import Model
from workflow_lib.trees.libraries.table import family_of


def unwrapped(model: Model) -> tuple[Model, tuple[Model, ...]]:
    """What is inside frozen estimators, pipelines and searches, and the transformers before it."""
    steps: list[Model] = []
    while (inner := _inside(model)) is not None:
        if isinstance(model, Pipeline):
            # "passthrough" and resamplers have no transform, and do nothing at prediction time.
            steps += [step for _, step in model.steps[:-1] if hasattr(step, "transform")]
        model = inner
    return model, tuple(steps)


def _inside(model: Model) -> Model | None:
    if isinstance(model, FrozenEstimator):
        return model.estimator
    if isinstance(model, Pipeline):
        return model.steps[-1][1]
    if is_labelled(model):
        return model.estimators_[0]
    best = getattr(model, "best_estimator_", None)
    return best if hasattr(best, "predict") else None  # A CVBooster has every attribute.


def has_foreign_wrapper(model: Model) -> bool:
    """Whether something around the last step predicts by code that is not scikit-learn's."""
    while (inner := _inside(model)) is not None:
        methods = {"predict", "predict_proba"}
        owners = (kind for kind in type(model).__mro__ if methods & vars(kind).keys())
        if any(not kind.__module__.startswith("sklearn.") for kind in owners):
            return True
        model = inner
    return False


def rewrapped(model: Model, inner: Model) -> Model:
    """A copy of the model around another last step. A search gives way to its best estimator."""
    if isinstance(model, FrozenEstimator):
        return FrozenEstimator(rewrapped(model.estimator, inner))
    if isinstance(model, Pipeline):
        shell = copy(model)
        shell.steps = model.steps[:-1]
        shell = deepcopy(shell)
        name, last = model.steps[-1]
        shell.steps = [*shell.steps, (name, rewrapped(last, inner))]
        return shell
    if is_labelled(model):
        return labelled(inner, model.classes_)
    if hasattr(model, "best_estimator_"):
        return rewrapped(model.best_estimator_, inner)
    return inner


def labelled(model: Model, classes: np.ndarray) -> VotingClassifier:
    """A model of the classes 0, 1 and so on, as a plain scikit-learn classifier of these labels."""
    voter = VotingClassifier([("model", model)], voting="soft")
    voter.estimators_ = [model]
    voter.named_estimators_ = Bunch(model=model)
    voter.le_ = LabelEncoder().fit(classes)
    voter.classes_ = voter.le_.classes_
    if hasattr(model, "feature_names_in_"):
        voter.feature_names_in_ = model.feature_names_in_
    return voter


def is_labelled(model: Model) -> bool:
    """Whether it is what `labelled` makes, around a model that cannot hold labels itself."""
    if type(model) is not VotingClassifier or model.voting != "soft":
        return False
    members = getattr(model, "estimators_", [])
    family = family_of(members[0]) if len(members) == len(model.estimators) == 1 else None
    return family is not None and not family.library().takes_labels


def given_labels(model: Model) -> np.ndarray | None:
    """The labels that `labelled` has given to the model's last step, if it has."""
    while model is not None and not is_labelled(model):
        model = _inside(model)
    return None if model is None else model.classes_
