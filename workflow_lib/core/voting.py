"""Turning members' votes into one prediction. Ties go to the first class."""

from collections.abc import Iterator

import numpy as np

from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes

# Probabilities are stored as float32, so shares that are equal on paper can differ by this.
TIE_TOLERANCE = 1e-7


def class_counts(predictions: np.ndarray, n_classes: int) -> np.ndarray:
    """Votes per class, (rows, classes) int32, from predictions of shape (members, rows)."""
    n_rows = predictions.shape[1]
    counts = np.zeros(n_rows * n_classes, dtype=np.int32)
    starts = np.arange(n_rows) * n_classes
    for answers in predictions:
        counts[starts + answers] += 1
    return counts.reshape(n_rows, n_classes)


def two_largest(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's largest and second largest count, from (rows, classes)."""
    ordered = np.sort(counts, axis=1)
    return ordered[:, -1], ordered[:, -2] if counts.shape[1] > 1 else 0 * ordered[:, -1]


def leaders(shares: np.ndarray) -> np.ndarray:
    """The first class with the largest share in each row of (rows, classes)."""
    return np.argmax(shares >= shares.max(axis=1, keepdims=True) - TIE_TOLERANCE, axis=1)


def _running_totals(votes: Votes, selection: Selection) -> Iterator[tuple[np.ndarray, float]]:
    """The weighted class totals and the weight so far, after each member. One array is reused."""
    totals = np.zeros((votes.n_rows, votes.n_classes))
    starts = np.arange(votes.n_rows) * votes.n_classes
    weights = np.ones(selection.size) if selection.weights is None else selection.weights
    for member, weight, so_far in zip(selection.indices, weights, np.cumsum(weights), strict=True):
        if selection.voting == "majority":
            totals.reshape(-1)[starts + votes.predictions[member]] += weight
        elif votes.probabilities is None:
            raise ValueError("averaging needs the members' probabilities")
        else:
            totals += weight * votes.probabilities.of(member)
        yield totals, so_far


def class_shares(votes: Votes, selection: Selection) -> np.ndarray:
    """(rows, classes): the selection's weighted share of votes, or mean of probabilities."""
    *_, (totals, weight) = _running_totals(votes, selection)
    return totals / weight


def prefix_shares(votes: Votes, selection: Selection) -> Iterator[np.ndarray]:
    """The `class_shares` of the first 1, 2, ... members of the selection."""
    return (totals / weight for totals, weight in _running_totals(votes, selection))
