"""A metric as a Python user may give it: by name, or as a scikit-learn scorer."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.metric import Answers, Metric
from workflow_lib.core.plugins import is_reference
from workflow_lib.core.words import listed
from workflow_lib.metrics import METRICS, metric_named

GivenMetric = str | Metric | Callable[..., float]


def as_metric(metric: GivenMetric | None, classes: np.ndarray | None) -> Metric:
    """The metric for a model with these `classes_`, which are None for a regressor.

    `metric` is one of our names, a scikit-learn scorer or its name, or None for the error (for a
    regressor, RMSE). A scorer sees the user's own labels, so its `pos_label` works as usual.
    """
    regression = classes is None
    if metric is None:
        metric = "rmse" if regression else "error"
    if isinstance(metric, str) and metric not in METRICS and metric in get_scorer_names():
        return _from_scorer(get_scorer(metric), metric, classes)
    if isinstance(metric, str) and is_reference(metric):
        metric = metric_named(metric)
    if callable(metric):
        return _from_scorer(metric, "score", classes)
    fitting = [name for name, known in METRICS.items() if known.for_regression == regression]
    chosen = METRICS.get(metric) if isinstance(metric, str) else metric
    if not isinstance(chosen, Metric):
        raise UserError(unknown_name("metric", metric, fitting))
    if chosen.for_regression != regression:
        kind = "regressor" if regression else "classifier"
        raise UserError(f"{chosen.name} cannot judge a {kind}. Its metrics are {listed(fitting)}.")
    return chosen


class _Regressor(RegressorMixin, BaseEstimator):
    """Repeats stored answers to a scorer."""

    def __init__(self, answers: Answers) -> None:
        self.answers = answers

    def predict(self, X: None) -> np.ndarray:
        return self.answers.predicted


class _Classifier(ClassifierMixin, BaseEstimator):
    """Repeats stored answers to a scorer, and notes whether it asked for probabilities."""

    def __init__(self, answers: Answers, classes_: np.ndarray) -> None:
        self.answers, self.classes_, self.gave_probabilities = answers, classes_, False

    def predict(self, X: None) -> np.ndarray:
        return self.classes_[self.answers.predicted]

    def predict_proba(self, X: None) -> np.ndarray | None:
        self.gave_probabilities = True
        return self.answers.probabilities


def _from_scorer(scorer: Callable[..., float], name: str, classes: np.ndarray | None) -> Metric:
    def function(answers: Answers) -> float:
        try:
            if classes is None:
                return float(scorer(_Regressor(answers), None, answers.y))
            return float(scorer(_Classifier(answers, classes), None, classes[answers.y]))
        except Exception as error:
            raise UserError(
                f"the scorer failed with {type(error).__name__}: {error}\nIt is called as "
                "scorer(model, X, y), and may use X only to call the model. Wrap a function of "
                "labels and predictions in sklearn.metrics.make_scorer."
            ) from error

    metric = Metric(name, name, function, higher_is_better=True, for_regression=classes is None)
    if classes is None:
        return metric
    codes = np.arange(len(classes))
    trial = _Classifier(Answers(codes, codes, np.eye(len(classes))), classes)
    with suppress(Exception):  # It may refuse so few rows. A real fault shows on the real ones.
        scorer(trial, None, classes)
    return replace(metric, needs_probabilities=trial.gave_probabilities)
