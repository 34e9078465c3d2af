import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from workflow_lib.data.resampling import Design
from workflow_lib.stats.paired import (
    corrected_t,
    five_by_two,
    holm,
    rank_sums,
    signed_rank,
    split_test,
)


def rank_sum(first, second):
    """Beside a row with ties, which must not change how this one is tested."""
    p, direction = rank_sums(np.array([first, np.full(len(first), 9)]), second)
    return p[0], direction[0]


@pytest.mark.parametrize("count", [2, 5, 8, 14, 30, 60])
@pytest.mark.parametrize("values", [6, 10**6])
def test_signed_rank_agrees_with_scipy_on_exact_counts(count, values):
    first, second = np.random.default_rng(count).integers(values, size=(2, count)) + np.c_[[1, 0]]
    expected = stats.wilcoxon(first, second, zero_method="zsplit").pvalue
    # As error rates, equal differences are no longer equal floats.
    assert signed_rank(first / 70, second / 70)[0] == pytest.approx(expected)


def test_equal_wins_and_losses_among_ties_give_one():
    first = np.full(40, 0.3)
    assert signed_rank(first, first + np.repeat([0.1, -0.1, 0], [8, 8, 24])) == (1, 0)


@pytest.mark.parametrize("test", [signed_rank, rank_sum, lambda a, b: corrected_t(a, b, 0.5)])
def test_direction_and_equal_samples(test):
    low = np.linspace(0.1, 0.2, 12)
    p, direction = test(2 * low + 0.1, low)
    assert p < 0.01 and direction == 1
    assert test(low, 2 * low + 0.1) == (pytest.approx(p), -1)
    assert test([0.1 + 0.2] * 6, [0.3] * 6) == (1, 0)
    with pytest.raises(ValueError, match="missing"):
        test([0.1, np.nan], [0.2, 0.3])


def test_rank_sum_is_the_normal_test_with_ties_and_continuity():
    first, second = np.random.default_rng(1).integers(9, size=(2, 30)) + np.c_[[1, 0]]
    u = sum((a > b) + (a == b) / 2 for a in first for b in second)
    ties = np.bincount([*first, *second])
    variance = 900 / 12 * (61 - (ties**3 - ties).sum() / (60 * 59))
    expected = 2 * stats.norm.sf((abs(u - 450) - 0.5) / variance**0.5)
    assert rank_sum(first / 70, second / 70)[0] == pytest.approx(expected)


def test_corrected_t_widens_the_paired_t_test():
    first, second = np.random.default_rng(2).random((2, 30)) + np.c_[[0.3, 0]]
    plain = stats.ttest_rel(first, second)
    assert corrected_t(first, second, 0)[0] == pytest.approx(plain.pvalue)
    # 1/30 + 1/2 is 16 times 1/30.
    assert corrected_t(first, second, 0.5)[0] == pytest.approx(
        2 * stats.t.sf(plain.statistic / 4, 29)
    )


def test_two_equal_differences_are_no_certainty():
    assert corrected_t([0.3, 0.4], [0.2, 0.3], 0.5) == (0.5, 1)


@pytest.mark.parametrize("seed", range(3))
def test_holm_agrees_with_statsmodels(seed):
    p = (np.random.default_rng(seed).random(15) ** 3).round(2)
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_the_5x2_test_is_alpaydins():
    first, second = np.random.default_rng(0).random((2, 10))
    gaps = [(first[at] - second[at], first[at + 1] - second[at + 1]) for at in range(0, 10, 2)]
    variances = [(a - (a + b) / 2) ** 2 + (b - (a + b) / 2) ** 2 for a, b in gaps]
    f = sum(a * a + b * b for a, b in gaps) / (2 * sum(variances))
    assert five_by_two(first, second)[0] == pytest.approx(1 - stats.f.cdf(f, 10, 5))


@pytest.mark.parametrize(("folds", "repeats", "name"), [(2, 5, "5x2"), (5, 2, "corrected t")])
def test_equal_learners_are_told_apart_no_more_often_than_the_level(folds, repeats, name):
    """Two nearest-mean classifiers, each on its own one of two equally good columns."""
    rng, y, rejected = np.random.default_rng(0), np.arange(200) % 2, []
    chosen, test = split_test(Design(1 / (folds - 1), folds, repeats), folds * repeats)
    for _ in range(400):
        X, errors = rng.normal(size=(200, 2)) + y[:, None], []
        for fold_of in (rng.permutation(200) % folds for _ in range(repeats)):
            for held in (fold_of == fold for fold in range(folds)):
                middle = (X[~held & (y == 0)].mean(0) + X[~held & (y == 1)].mean(0)) / 2
                errors.append(((X[held] > middle) != y[held, None]).mean(axis=0))
        rejected.append(test(*np.transpose(errors))[0] < 0.1)
    assert chosen == name and 0.01 < np.mean(rejected) < 0.13
