"""How much of the gap between a baseline's error and a goal's is closed."""

import numpy as np
import pandas as pd

RESAMPLES = 2000
NO_GAP = 1e-9


def gap_closed(baseline: float, ours: float, goal: float) -> float:
    """The share of the gap, or NaN if the baseline is no worse than the goal."""
    return (baseline - ours) / (baseline - goal) if baseline - goal > NO_GAP else np.nan


def gap_interval(errors: pd.DataFrame, rng: np.random.Generator) -> tuple[float, float]:
    """A 95% percentile interval of the share, from resampling each data set's splits.

    `errors` has the columns baseline, ours and goal in that order, and "dataset" in its index. The
    interval covers the luck of the splits on these data sets, not the choice of data sets. It is
    NaN if a data set has one split, or if the gap itself is in doubt.
    """
    groups = [group.to_numpy() for _, group in errors.groupby("dataset")]
    means = np.mean(
        [own[rng.integers(len(own), size=(RESAMPLES, len(own)))].mean(axis=1) for own in groups],
        axis=0,
    )
    shares = [gap_closed(*row) for row in means]
    if min(map(len, groups)) < 2 or np.isnan(shares).mean() > 0.01:
        return np.nan, np.nan
    low, high = np.nanquantile(shares, [0.025, 0.975])
    return float(low), float(high)
