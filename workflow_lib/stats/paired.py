"""Two-sided tests between two methods, and Holm's correction. Equal samples give p = 1."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from workflow_lib.data.resampling import Design
from workflow_lib.stats.ties import differences, merge_ties

ENUMERATED = 13  # Up to this many pairs, SciPy too tries every assignment of signs.


def rank_sums(rivals: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilcoxon's rank-sum test of each row of `rivals`, corrected for ties. It ignores pairing.

    Returns each p, and each direction: 1 if the rival tends to be higher, -1 if lower, else 0.
    """
    both = np.array([merge_ties(np.append(row, reference)) for row in rivals])
    ours, theirs = np.split(both, [rivals.shape[1]], axis=1)
    p, direction = np.ones(len(both)), np.zeros(len(both), dtype=int)
    # SciPy is exact on small samples without ties, but decides that once for all rows of a call.
    is_tied = (np.diff(np.sort(both)) == 0).any(axis=1)
    for rows in (is_tied & (np.ptp(both, axis=1) > 0), ~is_tied):
        if rows.any():
            result = stats.mannwhitneyu(ours[rows], theirs[rows], axis=1)
            p[rows] = result.pvalue
            direction[rows] = np.sign(result.statistic - ours.shape[1] * theirs.shape[1] / 2)
    return p, direction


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


def five_by_two(first: ArrayLike, second: ArrayLike) -> tuple[float, int]:
    """The combined 5×2 cross-validated F test (Alpaydin, 1999), on ten scores, repeat by repeat.

    Unlike Dietterich's t, it does not depend on which fold comes first. Returns p, and the sign
    of the mean difference.
    """
    gaps = differences(first, second).reshape(5, 2)
    direction = int(np.sign(differences([gaps.mean()], [0])[0]))
    spread = (np.diff(gaps) ** 2).sum()  # Twice the sum of the repeats' variances.
    if direction == 0:
        return 1.0, 0
    if not spread:
        # Without a variance F is infinite. Give the sign test's p over the repeats in place of 0.
        return float(stats.binomtest(int(np.sum(gaps[:, 0] * direction > 0)), 5).pvalue), direction
    return float(stats.f.sf((gaps**2).sum() / spread, 10, 5)), direction


PairedTest = tuple[str, Callable[[ArrayLike, ArrayLike], tuple[float, int]]]
"""A test's name and its function."""

SIGNED_RANK: PairedTest = "signed-rank", signed_rank


def split_test(design: Design, splits: int) -> PairedTest:
    """The test that fits so many splits of one data set."""
    if design.folds == 2 and splits == design.repeats * 2 == 10:
        return "5x2", five_by_two
    return "corrected t", partial(corrected_t, test_ratio=design.test_ratio)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's step-down adjustment of one family of p-values, in the order given."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
