"""95% intervals for the difference between two models that answered the same rows."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

QUANTILE = 0.975
JACKKNIFE_GROUPS = 20

Interval = tuple[float, float]
UNBOUNDED = (-np.inf, np.inf)


def error_interval(gaps: np.ndarray, strata: np.ndarray) -> Interval:
    """For the mean over `strata` of the mean of `gaps`, (rows,), which are -1, 0 or 1.

    Bonett and Price (2012): Wald's interval, after adding a row that each model alone gets wrong,
    so that few disagreements are no certainty. The strata share those two rows.
    """
    strata = np.unique(strata, return_inverse=True)[1]
    added = 2 / (strata.max() + 1)
    rows = np.bincount(strata) + added
    means = np.bincount(strata, gaps) / rows
    variances = ((np.bincount(strata, gaps != 0) + added) / rows - means**2) / rows
    reach = NormalDist().inv_cdf(QUANTILE) * variances.sum() ** 0.5 / len(rows)
    return max(float(means.mean() - reach), -1.0), min(float(means.mean() + reach), 1.0)


def mean_interval(gaps: np.ndarray) -> Interval:
    """Student's interval for the mean of `gaps`, (rows,)."""
    if len(gaps) < 2:
        return UNBOUNDED
    return _around(gaps.mean(), gaps.std(ddof=1) / len(gaps) ** 0.5, len(gaps) - 1)


def influence_interval(gap: float, influences: np.ndarray, fewest: int) -> Interval:
    """For a difference that moves by `influences`, (rows,), when a row's weight rises by one.

    This is the infinitesimal jackknife, and for the ROC AUC the method of DeLong et al. (1988).
    The `fewest` rows of any class set the degrees of freedom.
    """
    if fewest < 2:
        return UNBOUNDED
    return _around(gap, (np.sum(influences**2) * fewest / (fewest - 1)) ** 0.5, fewest - 1)


def auc_influences(is_positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(rows,): the derivative of the ROC AUC by each row's weight."""
    level, positives, negatives = _levels(is_positive, scores)
    outranked = 1 - (negatives.cumsum() - negatives / 2) / negatives.sum()
    outranking = (positives.cumsum() - positives / 2) / positives.sum()
    auc = outranked @ positives / positives.sum()
    of_rows = ((outranked - auc) / positives.sum(), (outranking - auc) / negatives.sum())
    return np.where(is_positive, of_rows[0][level], of_rows[1][level])


def precision_influences(is_positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(rows,): the derivative of the average precision by each row's weight."""
    level, positives, negatives = _levels(is_positive, scores)
    called = (positives + negatives).cumsum()
    precision = positives.cumsum() / called
    mean = precision @ positives / positives.sum()
    # A row counts in the precision of every positive row that scores no higher than it.
    raised = np.cumsum((positives / called)[::-1])[::-1]
    lowered = np.cumsum((positives * precision / called)[::-1])[::-1]
    return (is_positive * (precision - mean + raised)[level] - lowered[level]) / positives.sum()


def quick_auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    _, positives, negatives = _levels(is_positive, scores)
    return (positives.cumsum() - positives / 2) @ negatives / (positives.sum() * negatives.sum())


def quick_average_precision(is_positive: np.ndarray, scores: np.ndarray) -> float:
    _, positives, negatives = _levels(is_positive, scores)
    return (positives.cumsum() / (positives + negatives).cumsum()) @ positives / positives.sum()


def _levels(is_positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each row's place among the distinct scores, highest first, and both kinds of rows at each."""
    level = np.unique(-scores, return_inverse=True)[1]
    return level, np.bincount(level, is_positive), np.bincount(level, ~is_positive)


def jackknife_interval(gap: Callable[[np.ndarray], float], y: np.ndarray) -> Interval:
    """For any difference, which `gap` computes on the rows at the positions that it is given.

    The delete-a-group jackknife (Kott, 2001). Rows are dealt to the groups in the order of their
    class, so every group has its share of a rare one. A numeric `y` is dealt in any order.
    """
    count = min(JACKKNIFE_GROUPS, len(y))
    if count < 2:
        return UNBOUNDED
    order = np.random.default_rng(0).permutation(len(y))
    if y.dtype.kind in "iub":
        order = order[np.argsort(y[order], kind="stable")]
    gaps = np.array([gap(np.delete(order, np.s_[group::count])) for group in range(count)])
    if not np.isfinite(gaps).all():
        return UNBOUNDED
    return _around(gap(order), gaps.std() * (count - 1) ** 0.5, count - 1)


def _around(centre: float, standard_error: float, degrees: int) -> Interval:
    from scipy.special import stdtrit  # Slow to import, and planning a study needs no interval.

    reach = stdtrit(degrees, QUANTILE) * standard_error
    return float(centre - reach), float(centre + reach)
