"""Every metric, in one table. A new metric is one entry in `METRICS`.

With two classes, the positive one is given by `positive_class`. With more, ROC AUC, average
precision and F1 take each class against the rest, and average over the classes that the rows have.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError, unknown_name

RARE_SHARE = 0.25


@dataclass(frozen=True)
class Answers:
    """What a model says about some rows, beside the truth.

    Attributes
    ----------
    y, predicted : (rows,)
        Class codes from 0, or numbers for regression.
    probabilities : (rows, classes) or None
    positive : int
        The positive class's code, if there are two classes.
    """

    y: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray | None = None
    positive: int = 1

    @property
    def judged_classes(self) -> list[int]:
        """The classes that are each judged against the rest."""
        assert self.probabilities is not None
        return [self.positive] if self.probabilities.shape[1] == 2 else np.unique(self.y).tolist()


@dataclass(frozen=True)
class Metric:
    """One way to judge answers. `function` gives NaN where the metric is undefined."""

    name: str
    label: str
    function: Callable[[Answers], float]
    higher_is_better: bool = False
    needs_probabilities: bool = False
    for_regression: bool = False

    def score(self, answers: Answers) -> float:
        return float(self.function(answers))

    def as_loss(self, scores: Any) -> Any:
        """Scores with the sign that makes lower better. Applied twice, it changes nothing."""
        return -scores if self.higher_is_better else scores


def positive_class(y: np.ndarray) -> int:
    """The second class, as in scikit-learn, unless the first has under a quarter of the rows."""
    return int(np.mean(y == 0) >= RARE_SHARE)


def _sklearn(name: str, *arguments: Any, **options: Any) -> float:
    # Imported late, because planning a study reads the table and must start quickly.
    return float(getattr(import_module("sklearn.metrics"), name)(*arguments, **options))


def _balanced_error(answers: Answers) -> float:
    present = np.unique(answers.y)
    return 1 - _sklearn(
        "recall_score", answers.y, answers.predicted, labels=present, average="macro"
    )


def _log_loss(answers: Answers) -> float:
    shares = np.clip(np.asarray(answers.probabilities, dtype=float), 0, 1)
    if shares.shape[1] < 2:
        return 0.0
    shares /= shares.sum(axis=1, keepdims=True)
    return _sklearn("log_loss", answers.y, shares, labels=np.arange(shares.shape[1]))


def _brier(answers: Answers) -> float:
    """The sum over classes, halved for two. scikit-learn 1.6 itself takes only two classes."""
    shares = np.clip(np.asarray(answers.probabilities, dtype=float), 0, 1)
    classes = [answers.positive] if shares.shape[1] == 2 else range(shares.shape[1])
    return sum(
        _sklearn("brier_score_loss", answers.y == code, shares[:, code], pos_label=True)
        for code in classes
    )


def _ranking(name: str) -> Callable[[Answers], float]:
    def function(answers: Answers) -> float:
        if len(np.unique(answers.y)) < 2 or answers.probabilities is None:
            return np.nan
        shares, classes = answers.probabilities, answers.judged_classes
        return float(np.mean([_sklearn(name, answers.y == c, shares[:, c]) for c in classes]))

    return function


def _f1(answers: Answers) -> float:
    classes = answers.judged_classes
    if not np.isin(answers.y, classes).any():
        return np.nan
    return _sklearn("f1_score", answers.y, answers.predicted, labels=classes, average="macro")


def _mcc(answers: Answers) -> float:
    if len(np.unique(answers.y)) < 2:
        return np.nan
    return _sklearn("matthews_corrcoef", answers.y, answers.predicted)


def _of_numbers(name: str) -> Callable[[Answers], float]:
    return lambda answers: _sklearn(name, answers.y, answers.predicted)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("error", "error", lambda answers: np.mean(answers.predicted != answers.y)),
        Metric("balanced_error", "balanced error", _balanced_error),
        Metric("log_loss", "log loss", _log_loss, needs_probabilities=True),
        Metric("brier", "Brier score", _brier, needs_probabilities=True),
        Metric("roc_auc", "ROC AUC", _ranking("roc_auc_score"), True, needs_probabilities=True),
        Metric(
            "average_precision",
            "average precision",
            _ranking("average_precision_score"),
            higher_is_better=True,
            needs_probabilities=True,
        ),
        Metric("f1", "F1", _f1, higher_is_better=True),
        Metric("mcc", "MCC", _mcc, higher_is_better=True),
        Metric("rmse", "RMSE", _of_numbers("root_mean_squared_error"), for_regression=True),
        Metric("mae", "MAE", _of_numbers("mean_absolute_error"), for_regression=True),
    )
}


def metric_named(name: str) -> Metric:
    if name not in METRICS:
        raise UserError(unknown_name("metric", name, METRICS))
    return METRICS[name]
