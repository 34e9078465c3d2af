"""The metric that this paper adds."""

import numpy as np

BINS = 10


def ece(y: np.ndarray, probabilities: np.ndarray) -> float:
    """Expected calibration error: the gap between confidence and accuracy, over bins of rows."""
    confidence = probabilities.max(axis=1)
    is_right = probabilities.argmax(axis=1) == y
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, weights=confidence - is_right)).sum() / len(y)


ece.higher_is_better = False
ece.label = "ECE"
