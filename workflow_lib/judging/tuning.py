"""The training rows of a rival, its limit in bytes, and how a candidate is judged on those rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from workflow_lib.core.metric import Metric, repeated_by_weight
from workflow_lib.core.sampling import shuffled_by_class, stratified_holdout
from workflow_lib.metrics import METRICS
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.pools.members import take_rows
from workflow_lib.shrinking.answers import answers_from
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.retraining import Template

HELD_OUT = 0.25
FOLDS = 3
PROBED_ROWS = 2000


@dataclass(frozen=True)
class Training:
    """What a rival learns from. It is tuned for `metric`: by default the error, or RMSE."""

    X: Table
    y: Table
    rng: np.random.Generator
    metric: Metric | None = None
    sample_weight: np.ndarray | None = None


@dataclass(frozen=True)
class ByteLimit:
    """The most that a model may take, as `weigh` counts it."""

    max_bytes: float
    weigh: Callable[[Model], int] = pickled_bytes


@dataclass(frozen=True)
class Candidate:
    """A model to fit, its number of trees or rounds, and the leaves of each tree."""

    template: Template
    count: int
    leaves: int


class Tuner:
    """The training rows, divided so that candidates can be fitted on some and judged on others.

    Attributes
    ----------
    held_out : list of (rows,) bool
        The rows that judge, in each turn.
    """

    def __init__(self, training: Training, classifies: bool) -> None:
        self._training = training
        self._y = np.ravel(training.y)
        self._classes: np.ndarray | None = None
        self._truth = self._y
        self._strata = np.zeros(len(self._y), dtype=int)
        if classifies:
            self._classes, self._truth = np.unique(self._y, return_inverse=True)
            self._strata = self._truth
        usual = METRICS["error" if classifies else "rmse"]
        self._metrics = [training.metric or usual, METRICS["brier" if classifies else "rmse"]]
        self.held_out = [stratified_holdout(self._strata, HELD_OUT, training.rng)]
        unprobed = max(1 - PROBED_ROWS / len(self._y), 0)
        self._probed = ~stratified_holdout(self._strata, unprobed, training.rng)

    def on_folds(self) -> Self:
        """Let every row judge in turn. The only row of a class is always fitted on."""
        order = shuffled_by_class(self._strata, self._training.rng)
        fold = np.argsort(order) % FOLDS
        has_company = np.bincount(self._strata)[self._strata] > 1
        self.held_out = [(fold == turn) & has_company for turn in range(FOLDS)]
        return self

    def fitted(self, candidate: Candidate, rows: np.ndarray | None = None) -> Model:
        """The candidate, fitted on these rows, (rows,) bool, or on all."""
        X = self._training.X
        y = self._y
        weights = self._training.sample_weight
        if rows is not None:
            X = take_rows(X, np.flatnonzero(rows))
            y = y[rows]
            weights = None if weights is None else weights[rows]
        return candidate.template.fitted(X, y, candidate.count, candidate.leaves, weights)

    def probe(self, candidate: Candidate) -> Model:
        """The candidate, fitted on few rows, to learn its bytes."""
        return self.fitted(candidate, self._probed)

    def losses(self, candidate: Candidate) -> tuple[float, ...]:
        """The held-out loss in the metric, and then in the Brier score, which breaks ties."""
        turns = []
        for held in self.held_out:
            model = self.fitted(candidate, ~held)
            rows = self._judging_rows(held)
            X = take_rows(self._training.X, rows)
            answers = answers_from(model, X, self._truth[rows], self._classes)
            turns.append([np.nan_to_num(metric.loss(answers)) for metric in self._metrics])
        return tuple(np.mean(turns, axis=0))

    def _judging_rows(self, held: np.ndarray) -> np.ndarray:
        """The positions of the held-out rows, repeated by their weights."""
        rows = np.flatnonzero(held)
        weights = self._training.sample_weight
        if weights is None or not weights[rows].any():
            return rows
        return rows[repeated_by_weight(weights[rows])]
