"""The smooth losses whose minima give `auto` its weights.

Each is a negative log likelihood, summed over the rows, plus a ridge penalty. So the penalty
matters on hundreds of rows, and fades on thousands.
"""

from typing import Protocol

import numpy as np

from workflow_lib.blending.mixtures import Affine, LogPooling, Mixture
from workflow_lib.blending.newton import Expansion
from workflow_lib.blending.pool import BlendPool

# Chosen on the development tasks of benchmarks/blending-study.yaml. Nearby values
# do about as well.
CLASS_RIDGE = 2.0
NUMBER_RIDGE = 10.0

CHUNK_VALUES = 2**17
SEARCH_VALUES = 20_000
"""Members are compared on about so many rows of two classes, and on fewer rows of more."""
FEWEST_PER_CLASS = 20


class Likelihood(Protocol):
    def expand(self, members: np.ndarray, weights: np.ndarray) -> Expansion:
        """The loss around these `weights` of these `members`. The others weigh nothing."""

    def mixture(self, weights: np.ndarray) -> Mixture:
        """The blend with these weights, which are for all members."""

    def for_search(self, rng: np.random.Generator) -> "Likelihood":
        """Itself, or a stand-in on fewer rows if it is slow."""


def likelihood_of(pool: BlendPool) -> Likelihood:
    if pool.is_regression:
        return _Normal(pool)
    counts = np.bincount(pool.y, minlength=pool.predictions.shape[2]) + 1
    pooling = LogPooling(counts / counts.sum())
    n_members, n_rows, n_classes = pool.predictions.shape
    evidence = np.empty((n_members, n_classes - 1, n_rows))
    for member, shares in enumerate(pool.predictions):
        own = pooling.evidence(shares)
        evidence[member] = own[1:] - own[0]
    return _Multinomial(evidence, pool.y, pooling, np.log(pooling.prior))


class _Multinomial:
    """For `LogPooling`. `evidence` is (members, classes - 1, rows), less that for class 0."""

    def __init__(
        self, evidence: np.ndarray, y: np.ndarray, pooling: LogPooling, log_prior: np.ndarray
    ) -> None:
        self._evidence = evidence
        self._y = y
        self._pooling = pooling
        self._log_prior = log_prior
        self._is_true = y == np.arange(1, len(log_prior))[:, None]

    def expand(self, members: np.ndarray, weights: np.ndarray) -> Expansion:
        value = CLASS_RIDGE * weights @ weights
        gradient = 2 * CLASS_RIDGE * weights
        hessian = 2 * CLASS_RIDGE * np.eye(len(members))
        offsets = (self._log_prior[1:] - self._log_prior[0])[:, None]
        step = max(CHUNK_VALUES // (len(members) * len(offsets)), 256)
        for start in range(0, len(self._y), step):
            evidence = self._evidence[members, :, start : start + step]
            is_true = self._is_true[:, start : start + step]
            flat = evidence.reshape(len(members), -1)
            logits = (weights @ flat).reshape(is_true.shape) + offsets
            highest = np.maximum(logits.max(axis=0), 0)
            odds = np.exp(logits - highest)
            total = odds.sum(axis=0) + np.exp(-highest)
            shares = odds / total
            value += np.sum(np.log(total) + highest) - np.vdot(logits, is_true)
            gradient += flat @ (shares - is_true).ravel()
            hessian += _covariance(evidence, shares)
        return Expansion(float(value), gradient, hessian)

    def mixture(self, weights: np.ndarray) -> Mixture:
        return Mixture(weights, self._pooling)

    def for_search(self, rng: np.random.Generator) -> Likelihood:
        """Thins the common classes only, and shifts the prior to match."""
        counts = np.bincount(self._y, minlength=len(self._log_prior))
        most = max(SEARCH_VALUES // (len(counts) * (len(counts) - 1)), FEWEST_PER_CLASS)
        if counts.sum() <= most * len(counts):
            return self
        shares = most / np.maximum(counts, most)
        rows = np.flatnonzero(rng.random(len(self._y)) < shares[self._y])
        evidence = self._evidence.take(rows, axis=2)
        return _Multinomial(
            evidence, self._y[rows], self._pooling, self._log_prior + np.log(shares)
        )


def _covariance(evidence: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(members, members): of the evidence for a class drawn by `shares`, summed over the rows."""
    if len(shares) == 1:
        scaled = evidence[:, 0] * np.sqrt(shares * (1 - shares))
        return scaled @ scaled.T
    scaled = (evidence * np.sqrt(shares)).reshape(len(evidence), -1)
    means = np.einsum("mcr,cr->mr", evidence, shares)
    return scaled @ scaled.T - means @ means.T


class _Normal:
    """For `Affine`. The errors' variance is taken to be that of the best member."""

    def __init__(self, pool: BlendPool) -> None:
        self._y = pool.y
        self._means = pool.predictions.mean(axis=1)
        centred = pool.predictions - self._means[:, None]
        target = pool.y - pool.y.mean()
        best = min(np.mean(np.square(own - target)) for own in centred)
        # A member without error would leave nothing to divide by.
        variance = max(best, 1e-10 * target.var()) or 1.0
        self._products = centred @ centred.T / variance
        self._with_target = centred @ target / variance
        self._without_members = target @ target / variance / 2

    def expand(self, members: np.ndarray, weights: np.ndarray) -> Expansion:
        hessian = self._products[np.ix_(members, members)] + 2 * NUMBER_RIDGE * np.eye(len(members))
        linear = self._with_target[members]
        value = self._without_members + weights @ (hessian @ weights / 2 - linear)
        return Expansion(float(value), hessian @ weights - linear, hessian)

    def mixture(self, weights: np.ndarray) -> Mixture:
        intercept = float(self._y.mean() - weights @ self._means)
        return Mixture(weights, Affine(intercept, float(self._y.min()), float(self._y.max())))

    def for_search(self, rng: np.random.Generator) -> Likelihood:
        return self
