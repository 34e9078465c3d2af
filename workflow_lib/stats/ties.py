"""Telling ties from rounding noise: mean(.1, .2, .3) equals mean(.3, .2, .1) here."""

import numpy as np
from numpy.typing import ArrayLike

TOLERANCE = 1e-12


def merge_ties(values: ArrayLike) -> np.ndarray:
    """The values, (count,), with those that differ only by rounding made exactly equal."""
    given = np.asarray(values, dtype=float)
    if not np.isfinite(given).all():
        raise ValueError("a score is missing or not finite; leave it out, and say so")
    order = np.argsort(given)
    ascending = given[order]
    starts_a_run = np.diff(ascending, prepend=-np.inf) > TOLERANCE * np.maximum(abs(ascending), 1)
    merged = np.empty_like(given)
    merged[order] = ascending[starts_a_run][np.cumsum(starts_a_run) - 1]
    return merged


def differences(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """first - second, in which equal magnitudes are exactly equal and ties are exactly zero."""
    raw = np.asarray(first, dtype=float) - np.asarray(second, dtype=float)
    return np.sign(raw) * merge_ties(np.append(abs(raw), 0))[:-1]
