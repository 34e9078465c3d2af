"""The T^(-1/2) laws of the tutorial's slides 36 and 37, and the measurements that check them.

Both depend on the problem only through the density of rows whose vote share is 1/2.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from workflow_lib.core.voting import class_counts, two_largest
from workflow_lib.sequential.probabilities import agreement_probability

WINDOW = 0.05


def density_at_half(counts: np.ndarray) -> float:
    """f(1/2), from the rows of (rows, classes) whose vote share is within `WINDOW` of 1/2.

    With more classes the distance is half the gap between the two leaders' shares, over the root
    of their sum. That has the same sampling error as a share near 1/2 of two classes.
    """
    first, second = two_largest(counts / counts.sum(axis=1, keepdims=True))
    distance = (first - second) / (2 * np.sqrt(first + second))
    return float(np.mean(distance < WINDOW) / (2 * WINDOW))


def disagreement_law(density: float, size: ArrayLike) -> np.ndarray:
    """The share of rows on which a large ensemble differs from the infinite one."""
    return density / np.sqrt(2 * np.pi * np.asarray(size))


def tail_law(density: float, size: ArrayLike, confidence: float) -> np.ndarray:
    """The share of rows whose own T* is above a large `size`."""
    return density * ndtri(confidence) / np.sqrt(size)


def size_by_law(density: float, confidence: float) -> float:
    """The size at which `disagreement_law` falls to 1 - `confidence`."""
    return density**2 / (2 * np.pi * (1 - confidence) ** 2)


def observed_disagreement(predictions: np.ndarray, limit_counts: np.ndarray, size: int) -> float:
    """The mean disagreement with the limit, of (members, rows) cut into ensembles of `size`."""
    limit, n_classes = limit_counts.argmax(axis=1), limit_counts.shape[1]
    ensembles = (predictions[end - size : end] for end in range(size, len(predictions) + 1, size))
    votes = [class_counts(ensemble, n_classes).argmax(axis=1) for ensemble in ensembles]
    return float(np.mean(votes != limit))


def observed_tail(limit_counts: np.ndarray, size: int, confidence: float) -> float:
    """The share of rows whose own T* is above `size`, by the limit's vote shares."""
    return float(np.mean(agreement_probability(limit_counts, size) < confidence))


def exponent(sizes: ArrayLike, shares: ArrayLike) -> float:
    """The slope on logarithmic axes, or NaN with fewer than three shares above zero."""
    positive = np.asarray(shares) > 0
    if positive.sum() < 3:
        return np.nan
    logs = np.log([np.asarray(sizes)[positive], np.asarray(shares)[positive]])
    return float(np.polyfit(logs[0], logs[1], deg=1)[0])
