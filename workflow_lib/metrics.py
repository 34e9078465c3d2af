"""Every metric, in one table. A new metric is one entry in `METRICS`.

With two classes, the positive one is given by `positive_class`. With more, ROC AUC, average
precision and F1 take each class against the rest, and average over the classes that the rows have.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.intervals import (
    Interval,
    auc_influences,
    error_interval,
    influence_interval,
    mean_interval,
    precision_influences,
    quick_auc,
    quick_average_precision,
)
from workflow_lib.core.metric import ERROR, Answers, Metric, error_gaps, positive_class
from workflow_lib.core.own_metric import own_metric
from workflow_lib.core.plugins import is_reference

__all__ = ["METRICS", "Answers", "Metric", "metric_named", "positive_class", "recall_of"]


def _sklearn(name: str, *arguments: Any, **options: Any) -> float:
    # Imported late, because planning a study reads the table and must start quickly.
    return float(getattr(import_module("sklearn.metrics"), name)(*arguments, **options))


def _balanced_error(answers: Answers) -> float:
    """One less the mean recall of the classes that the rows have."""
    sizes = np.bincount(answers.y)
    weights = len(answers.y) / (np.count_nonzero(sizes) * sizes[answers.y])
    return float(np.mean((answers.predicted != answers.y) * weights))


def _paired_balanced_error(answers: Answers, other: Answers) -> Interval:
    return error_interval(error_gaps(answers, other), answers.y)


def _mean_of(name: str, label: str, losses: Callable[[Answers], np.ndarray]) -> Metric:
    """A metric of probabilities that is the mean of a loss per row."""
    return Metric(
        name,
        label,
        lambda answers: losses(answers).mean(),
        needs_probabilities=True,
        paired=lambda answers, other: mean_interval(losses(answers) - losses(other)),
    )


def _log_losses(answers: Answers) -> np.ndarray:
    """Clipped as in scikit-learn, so a probability of 0 for the true class costs 36."""
    shares, tiny = np.asarray(answers.probabilities, dtype=float), np.finfo(float).eps
    return -np.log(np.clip(shares[np.arange(len(shares)), answers.y], tiny, 1))


def _briers(answers: Answers) -> np.ndarray:
    """The sum over classes, halved for two, as in scikit-learn from version 1.7."""
    shares = np.asarray(answers.probabilities, dtype=float)
    squares = (shares - (answers.y[:, None] == np.arange(shares.shape[1]))) ** 2
    return squares.sum(axis=1) / (2 if shares.shape[1] == 2 else 1)


def _ranking(
    name: str, label: str, quick: Callable[..., float], influences: Callable[..., np.ndarray]
) -> Metric:
    def over_classes(measure: Callable[..., Any], answers: Answers) -> Any:
        shares = np.asarray(answers.probabilities)
        return np.mean([measure(answers.y == c, shares[:, c]) for c in answers.judged_classes], 0)

    def score(measure: Callable[..., float], answers: Answers) -> float:
        return over_classes(measure, answers) if np.ptp(answers.y) else np.nan

    function = partial(score, partial(_sklearn, f"{name}_score"))

    def paired(answers: Answers, other: Answers) -> Interval:
        gaps = over_classes(influences, answers) - over_classes(influences, other)
        sizes = np.unique(answers.y, return_counts=True)[1]
        # With many classes, a tiny one is a small part of the mean.
        fewest = sizes.min() if len(sizes) == 2 else len(sizes) / np.sum(1 / sizes)
        return influence_interval(function(answers) - function(other), gaps, int(fewest))

    return Metric(
        name,
        label,
        function,
        True,
        needs_probabilities=True,
        ranks=True,
        paired=paired,
        quick=partial(score, quick),
    )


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
        ERROR,
        Metric("balanced_error", "balanced error", _balanced_error, paired=_paired_balanced_error),
        _mean_of("log_loss", "log loss", _log_losses),
        _mean_of("brier", "Brier score", _briers),
        _ranking("roc_auc", "ROC AUC", quick_auc, auc_influences),
        _ranking(
            "average_precision", "average precision", quick_average_precision, precision_influences
        ),
        Metric("f1", "F1", _f1, higher_is_better=True),
        Metric("mcc", "MCC", _mcc, higher_is_better=True),
        Metric("rmse", "RMSE", _of_numbers("root_mean_squared_error"), for_regression=True),
        Metric("mae", "MAE", _of_numbers("mean_absolute_error"), for_regression=True),
    )
}


def metric_named(name: str) -> Metric:
    """A metric of the table, or a user's own as "file.py:function"."""
    if name in METRICS:
        return METRICS[name]
    if not is_reference(name):
        raise UserError(unknown_name("metric", name, METRICS))
    metric = own_metric(name)
    if metric.name in METRICS:
        raise UserError(f"{name} has the name of a built-in metric. Rename the function.")
    return metric


def recall_of(code: int) -> Metric:
    """The share of one class's rows that get its label. The rows must have that class."""

    def function(answers: Answers) -> float:
        return float(np.mean(answers.predicted[answers.y == code] == code))

    def paired(answers: Answers, other: Answers) -> Interval:
        gaps = error_gaps(other, answers)[answers.y == code]
        return error_interval(gaps, np.zeros(len(gaps)))

    return Metric("rare_recall", "recall", function, higher_is_better=True, paired=paired)
