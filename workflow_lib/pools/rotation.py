"""The random rotation that each tree of a rotation forest sees its rows through."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler

GROUP = 3
SAMPLE_SHARE = 0.75


class Rotation(TransformerMixin, BaseEstimator):
    """Rodríguez, Kuncheva and Alonso (2006), on rows of shape (rows, features).

    Standardised columns are dealt into groups of three. Each group is turned to the principal axes
    of a bootstrap sample of a random subset of the classes. A missing cell counts as the mean.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        rng, classes = np.random.default_rng(self.random_state), np.unique(y)
        with np.errstate(invalid="ignore"):  # A column may be wholly missing.
            self.scaler_ = StandardScaler().fit(X)
        scaled, order = np.nan_to_num(self.scaler_.transform(X)), rng.permutation(X.shape[1])
        self.groups_ = []
        for columns in np.split(order, range(GROUP, len(order), GROUP)):
            kept = rng.permutation(classes)[: rng.integers(1, len(classes) + 1)]
            rows = np.flatnonzero(np.isin(y, kept))
            sample = scaled[np.ix_(rng.choice(rows, int(SAMPLE_SHARE * len(rows)) + 1), columns)]
            centred = sample - sample.mean(axis=0)
            self.groups_.append((columns, np.linalg.eigh(centred.T @ centred)[1]))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        scaled = np.nan_to_num(self.scaler_.transform(X))
        return np.hstack([scaled[:, columns] @ axes for columns, axes in self.groups_])
