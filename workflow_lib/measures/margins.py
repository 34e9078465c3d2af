"""The distribution of an ensemble's margins."""

import numpy as np

MARGIN_EDGES = np.linspace(-1, 1, 41)


def margin_histogram(shares: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The share of rows whose margin is at most each of `MARGIN_EDGES`, and above the one before.

    A row's margin is its true class's share less the largest other share, from (rows, classes)
    (Schapire, Freund, Bartlett and Lee, 1998).
    """
    is_true = y[:, None] == np.arange(shares.shape[1])
    margins = shares[is_true] - np.where(is_true, 0, shares).max(axis=1)
    bins = np.searchsorted(MARGIN_EDGES[:-1], margins - 1e-9)
    return np.bincount(bins, minlength=len(MARGIN_EDGES)) / len(y)
