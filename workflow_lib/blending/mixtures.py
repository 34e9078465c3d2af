"""Weights, and the three ways in which they turn members' predictions into one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

FLOOR = 0.01
"""Added to a probability before its logarithm, as a share of its class's frequency. It keeps a
member's exact zero from being a veto."""


class Pooling(Protocol):
    def combine(self, predictions: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
        """One prediction from the kept members', which are (rows, classes) or (rows,) each."""

    def describe(self, scale: float) -> str:
        """How to read the weights, once they are divided by their sum, `scale`."""


@dataclass(frozen=True)
class Average:
    """The weighted mean. The weights sum to 1."""

    def combine(self, predictions: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
        return _weighted_sum(predictions, weights)

    def describe(self, scale: float) -> str:
        return "The blend is the weighted mean of their predictions."


@dataclass(frozen=True)
class LogPooling:
    """The classes' frequencies, times each member's `evidence` to the power of its weight.

    Attributes
    ----------
    prior : (classes,)
    tilt : float
        How much of the prior is left out. At 1, the classes count as equally frequent.
    """

    prior: np.ndarray
    tilt: float = 0.0

    def evidence(self, shares: np.ndarray) -> np.ndarray:
        """The logarithm of how much likelier than usual each class is.

        It turns (rows, classes) into (classes, rows), as NumPy is slow along a short last axis.
        """
        ratios = np.divide(shares.T, self.prior[:, None], order="C")
        ratios += FLOOR
        return np.log(ratios, out=ratios)

    def combine(self, predictions: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
        logits = (1 - self.tilt) * np.log(self.prior)[:, None]
        for shares, weight in zip(predictions, weights, strict=True):
            logits = logits + weight * self.evidence(shares)
        odds = np.exp(logits - logits.max(axis=0))
        return np.ascontiguousarray((odds / odds.sum(axis=0)).T)

    def describe(self, scale: float) -> str:
        tilted = " It favours the rarer classes, as the metric does." if self.tilt else ""
        return (
            "The blend takes the weighted mean of their log probabilities, and calibrates it by a "
            f"scale of {scale:.3g}.{tilted}"
        )


@dataclass(frozen=True)
class Affine:
    """A weighted sum of numbers, plus a constant. The targets ran from `lowest` to `highest`.

    Few members cannot outvote one that runs wild on an odd row. So a member counts only as far as
    one range of the targets beyond both those targets and the most cautious member.
    """

    intercept: float
    lowest: float
    highest: float

    def combine(self, predictions: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
        stacked = np.asarray(predictions)
        reach = self.highest - self.lowest
        low = np.minimum(self.lowest, stacked.max(axis=0)) - reach
        high = np.maximum(self.highest, stacked.min(axis=0)) + reach
        return self.intercept + weights @ stacked.clip(low, high)

    def describe(self, scale: float) -> str:
        return (
            f"The blend is {scale:.4g} times their weighted mean, plus {self.intercept:.4g}. A "
            f"member that alone strays far outside {self.lowest:.4g} to {self.highest:.4g} is held "
            "back."
        )


@dataclass(frozen=True)
class Mixture:
    """A weight for every member of a pool, (members,). Those above 0 are kept."""

    weights: np.ndarray
    pooling: Pooling = field(default_factory=Average)

    @classmethod
    def of_one(cls, member: int, n_members: int) -> "Mixture":
        return cls((np.arange(n_members) == member).astype(float))

    @property
    def kept(self) -> np.ndarray:
        return np.flatnonzero(self.weights)

    def predict(self, predictions: np.ndarray) -> np.ndarray:
        """`predictions` are the whole pool's, members first."""
        kept = self.kept
        return self.pooling.combine([predictions[member] for member in kept], self.weights[kept])


def _weighted_sum(predictions: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    total = np.zeros(predictions[0].shape)
    for own, weight in zip(predictions, weights, strict=True):
        total += weight * own
    return total
