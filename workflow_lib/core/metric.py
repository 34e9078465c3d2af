"""What a metric is, and the default one. The table of all is `workflow_lib.metrics`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from workflow_lib.core.intervals import Interval, error_interval, jackknife_interval

DRAWS_PER_ROW = 4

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
        if self.probabilities is None:
            n_classes = max(self.y.max(), self.predicted.max(), 1) + 1
        else:
            n_classes = self.probabilities.shape[1]
        return [self.positive] if n_classes == 2 else np.unique(self.y).tolist()

    def of_rows(self, rows: np.ndarray) -> "Answers":
        shares = None if self.probabilities is None else self.probabilities[rows]
        return Answers(self.y[rows], self.predicted[rows], shares, self.positive)


@dataclass(frozen=True)
class Metric:
    """One way to judge answers. `function` gives NaN where the metric is undefined.

    Attributes
    ----------
    ranks : bool
        Whether it judges the order in which the probabilities put the rows.
    paired : function or None
        Computes `interval`. None takes the jackknife, which serves any metric.
    quick : function or None
        The same as `function` without scikit-learn's checks, which take most of a curve's time.
    reference : str
        For a user's own metric, where it is, as in "file.py:function".
    """

    name: str
    label: str
    function: Callable[[Answers], float]
    higher_is_better: bool = False
    needs_probabilities: bool = False
    for_regression: bool = False
    ranks: bool = False
    paired: Callable[[Answers, Answers], Interval] | None = None
    quick: Callable[[Answers], float] | None = None
    reference: str = ""

    def score(self, answers: Answers) -> float:
        if self.needs_probabilities and answers.probabilities is None:
            return np.nan
        return float(self.function(answers))

    def as_loss(self, scores: Any) -> Any:
        """Scores with the sign that makes lower better. Applied twice, it changes nothing."""
        return -scores if self.higher_is_better else scores

    def loss(self, answers: Answers) -> float:
        return float(self.as_loss(self.score(answers)))

    def interval(self, answers: Answers, other: Answers) -> Interval:
        """The 95% interval of the score of `answers` less that of `other`, on the same rows."""
        if self.paired is not None:
            return self.paired(answers, other)
        return jackknife_interval(
            lambda rows: self.score(answers.of_rows(rows)) - self.score(other.of_rows(rows)),
            answers.y,
        )


def positive_class(y: np.ndarray) -> int:
    """The second class, as in scikit-learn, unless the first has under a quarter of the rows."""
    return int(np.mean(y == 0) >= RARE_SHARE)


def repeated_by_weight(weights: np.ndarray) -> np.ndarray:
    """Rows' positions, each about as often as its weight says. A metric takes no weights."""
    ends = np.cumsum(weights)
    draws = DRAWS_PER_ROW * len(weights)
    return np.searchsorted(ends, (np.arange(draws) + 0.5) * ends[-1] / draws)


def error_gaps(answers: Answers, other: Answers) -> np.ndarray:
    """(rows,): 1 where `answers` alone is wrong, -1 where `other` alone is, and else 0."""
    return (answers.predicted != answers.y).astype(float) - (other.predicted != other.y)


def _error(answers: Answers) -> float:
    return float(np.mean(answers.predicted != answers.y))


def _paired_error(answers: Answers, other: Answers) -> Interval:
    return error_interval(error_gaps(answers, other), np.zeros(len(answers.y)))


ERROR = Metric("error", "error", _error, paired=_paired_error)
