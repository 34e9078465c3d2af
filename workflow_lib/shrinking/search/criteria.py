"""Whether a small model is within a tolerance, given both models' answers on rows that judge."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from workflow_lib.core.intervals import QUANTILE, quick_auc
from workflow_lib.core.metric import ERROR, Answers, Metric, repeated_by_weight

ROUNDING = 1e-12
STANDARD_ERRORS = 1.65
"""How far below the tolerance the measured loss must lie, so that it holds on new rows too."""

MOST_MARGIN = 1.0
"""Few rows cannot show a small loss. They need show no more than this many tolerances to spare.

Half as much will do where the very model that is returned is judged, and not copies of it.
"""

CLASS_TOLERANCES = 2
"""The error is a mean over the classes, so one of them may lose more than the tolerance."""

REAL_SHARE = 0.6
"""The rest of an expected loss is noise in the full model's own probabilities."""

SURE = 0.9
"""Answers with a larger lead seldom change, and say little of those that do."""


@dataclass(frozen=True)
class Criterion:
    """
    Attributes
    ----------
    guards : bool
        Whether each class's recall and the ranking are protected too.
    by_agreement : bool
        Whether the full model's own answers stand for the truth.
    rows : int
        How many real rows stand behind those that judge.
    weights : (rows,) or None
        With them, the tolerance must hold both weighted and not.
    on_copies : bool
        Whether the answers are those of students of copies, and not of the one that is returned.
    """

    tolerance: float
    metric: Metric
    guards: bool
    by_agreement: bool
    rows: int
    weights: np.ndarray | None = None
    on_copies: bool = True

    def holds(self, small: Answers, full: Answers) -> bool:
        if self.bound(small, full) > self.tolerance + ROUNDING:
            return False
        return not self.guards or (self._keeps_recalls(small, full) and self._ranks(small, full))

    def loss(self, small: Answers, full: Answers) -> float:
        return self.metric.loss(small) - self.metric.loss(full)

    def is_hopeless(self, small: Answers, full: Answers) -> bool:
        """Whether even these few rows show a loss beyond the tolerance."""
        if not self.loss(small, full) > self.tolerance:
            return False
        return bool(
            min(map(self.metric.as_loss, self.metric.interval(small, full))) > self.tolerance
        )

    def bound(self, small: Answers, full: Answers) -> float:
        """The loss with its margin."""
        plain = self._bound(small, full, self.rows)
        if self.weights is None:
            return plain
        drawn = repeated_by_weight(self.weights)
        worth = self.rows * self.weights.mean() ** 2 / np.mean(self.weights**2)
        return max(plain, self._bound(small.of_rows(drawn), full.of_rows(drawn), worth))

    def _bound(self, small: Answers, full: Answers, worth: float) -> float:
        loss = self.loss(small, full)
        if not loss <= self.tolerance + ROUNDING:
            return loss if loss == loss else np.inf
        low, high = self.metric.interval(small, full)
        error = (high - low) / (2 * NormalDist().inv_cdf(QUANTILE)) * (len(full.y) / worth) ** 0.5
        most = self.tolerance * (MOST_MARGIN if self.on_copies else MOST_MARGIN / 2)
        if STANDARD_ERRORS * error <= most:
            return loss + STANDARD_ERRORS * error
        if self.metric is ERROR and not self.by_agreement:  # Or a poor model could pass by luck.
            return min(
                max(loss + most, _expected_loss(small, full)), loss + STANDARD_ERRORS * error
            )
        return loss + most

    def _keeps_recalls(self, small: Answers, full: Answers) -> bool:
        """No class may lose more of its rows than its allowance and chance together explain."""
        n_classes = max(full.y.max(), full.predicted.max(), small.predicted.max()) + 1

        def per_class(labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
            return np.bincount(labels[rows], minlength=n_classes) * self.rows / len(labels)

        was_right, is_right = full.predicted == full.y, small.predicted == full.y
        found = per_class(full.y, was_right)
        lost = per_class(full.y, was_right & ~is_right)
        gained = per_class(full.y, is_right & ~was_right)
        vanishing = (found >= 2) & (found - lost + gained < found / 2)
        if self.by_agreement:  # A row that only the small model gives to a class may be right.
            gained = per_class(small.predicted, ~is_right)
        sizes = per_class(full.y, np.arange(len(full.y)))
        # Of many classes, one loses by chance.
        deviations = NormalDist().inv_cdf(1 - 0.6 / max(n_classes, 2) ** 2)
        allowed = CLASS_TOLERANCES * self.tolerance * sizes + deviations * np.sqrt(lost + gained)
        return not (vanishing | (lost - gained > allowed + ROUNDING)).any()

    def _ranks(self, small: Answers, full: Answers) -> bool:
        if small.probabilities is None or full.probabilities is None or not np.ptp(full.y):
            return True
        losses = [
            quick_auc(full.y == code, full.probabilities[:, code])
            - quick_auc(full.y == code, small.probabilities[:, code])
            for code in full.judged_classes
        ]
        return bool(np.mean(losses) <= self.tolerance + ROUNDING)


def _expected_loss(small: Answers, full: Answers) -> float:
    """The error that the changed answers cost by the full model's probabilities.

    That varies far less than the error that is measured. It is scaled down if the labels show that
    the model is too sure of itself.
    """
    if full.probabilities is None or full.probabilities.shape[1] < 2:
        return 0.0
    shares, rows = full.probabilities, np.arange(len(full.y))
    second, first = np.argsort(shares, axis=1, kind="stable")[:, -2:].T
    claimed = shares[rows, first] - shares[rows, second]
    earned = 1.0 * (full.y == first) - (full.y == second)
    doubtful = claimed < SURE
    trust = np.clip(earned[doubtful].sum() / max(claimed[doubtful].sum(), ROUNDING), 0, 1)
    return float(
        REAL_SHARE * trust * np.mean(shares[rows, full.predicted] - shares[rows, small.predicted])
    )
