"""Two-sided tests between two methods, and Holm's correction. Equal samples give p = 1."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from workflow_lib.stats.ties import differences, merge_ties

ENUMERATED = 13  # Up to this many pairs, SciPy too tries every assignment of signs.


def rank_sum(first: ArrayLike, second: ArrayLike) -> tuple[float, int]:
    """Wilcoxon's rank-sum test, corrected for ties. It ignores any pairing.

    Returns p, and the direction: 1 if `first` tends to be higher, -1 if lower, else 0.
    """
    both = merge_ties(np.append(first, second))
    if not np.ptp(both):
        return 1.0, 0
    ours, theirs = np.split(both, [np.size(first)])
    result = stats.mannwhitneyu(ours, theirs)
    return float(result.pvalue), int(np.sign(result.statistic - len(ours) * len(theirs) / 2))


def signed_rank(first: ArrayLike, second: ArrayLike) -> tuple[float, int]:
    """Wilcoxon's signed-rank test on pairs, with zero differences split between the signs.

    Returns p, and the direction: 1 if `first` tends to be higher, -1 if lower, else 0.
    """
    gaps = differences(first, second)
    signed = np.sign(gaps) * stats.rankdata(abs(gaps))
    direction = int(np.sign(signed.sum()))
    if direction == 0:
        return 1.0, 0
    if len(gaps) > ENUMERATED:
        return float(stats.wilcoxon(gaps, zero_method="zsplit").pvalue), direction
    # SciPy's enumeration gives the same p, but is too slow for all pairs of many methods.
    totals = np.zeros(1)
    for rank in signed:
        totals = np.concatenate([totals + rank, totals - rank])
    return float(np.mean(abs(totals) >= abs(signed.sum()))), direction


def corrected_t(first: ArrayLike, second: ArrayLike, test_ratio: float) -> tuple[float, int]:
    """The resampled t-test of Nadeau and Bengio (2003), on two or more overlapping splits.

    `test_ratio` is test rows over all other rows. Returns p, and the sign of the mean difference.
    """
    gaps = differences(first, second)
    if len(gaps) < 2:
        raise ValueError("the corrected t-test needs two or more splits")
    mean = float(differences([gaps.mean()], [0])[0])
    if mean == 0:
        return 1.0, 0
    if not np.ptp(gaps):
        # No variance to estimate, and t is infinite. Give the sign test's p in place of 0.
        return 2.0 ** (1 - len(gaps)), int(np.sign(mean))
    t = mean / np.sqrt((1 / len(gaps) + test_ratio) * gaps.var(ddof=1))
    return float(2 * stats.t.sf(abs(t), len(gaps) - 1)), int(np.sign(mean))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down adjustment of one family of p-values, in the order given."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
