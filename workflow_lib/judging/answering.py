"""Asking any model about rows: a list, a booster, an estimator, or whatever else predicts."""

import numpy as np
from sklearn.base import BaseEstimator, is_regressor

from workflow_lib.core.metric import Answers
from workflow_lib.shrinking.answers import answers_from
from workflow_lib.shrinking.teachers.members import as_predictor, members_of
from workflow_lib.shrinking.teachers.predictors import Predictor
from workflow_lib.trees.form import Model, Table


def as_estimator(model: Model, X: Table, classes: np.ndarray | None) -> Model:
    """The model with scikit-learn's `predict`, `predict_proba` and `classes_`.

    One that has them already stays as it is, so that a tuned threshold counts. `X` and `classes`
    serve a model that does not say what its classes are.
    """
    if _is_estimator(model):
        return model
    predictor = as_predictor(model, X, classes)
    return _NumberFace(predictor) if predictor.classes is None else _ClassFace(predictor)


def answers_of(model: Model, X: Table, y: np.ndarray, classes: np.ndarray | None) -> Answers:
    """`y` holds positions in `classes`, or numbers if those are None."""
    return answers_from(as_estimator(model, X, classes), X, y, classes)


def changed(answers: Answers, full: Answers) -> dict[str, float]:
    """The share of equal labels, or for numbers the root mean square of their differences."""
    if full.predicted.dtype.kind == "f":
        return {"rms_change": float(np.mean((answers.predicted - full.predicted) ** 2) ** 0.5)}
    return {"agreement": float(np.mean(answers.predicted == full.predicted))}


def _is_estimator(model: Model) -> bool:
    if members_of(model)[0] is not model or not hasattr(model, "predict"):
        return False
    classes = getattr(model, "classes_", None)
    has_classes = classes is not None and len(classes) > 0
    if isinstance(model, BaseEstimator):
        return has_classes or is_regressor(model)
    return has_classes and hasattr(model, "predict_proba")


class _NumberFace:
    def __init__(self, predictor: Predictor) -> None:
        self.predict = predictor.answers


class _ClassFace:
    def __init__(self, predictor: Predictor) -> None:
        assert predictor.classes is not None
        self.classes_ = predictor.classes
        self.predict_proba = predictor.answers

    def predict(self, X: Table) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
