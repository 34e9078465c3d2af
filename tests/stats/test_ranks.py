import itertools
import math

import numpy as np
import pandas as pd
import pytest
import scikit_posthocs

from workflow_lib.stats.ranks import (
    alike_groups,
    critical_difference,
    lowest_cells,
    rank_methods,
    rank_rows,
)


def tied_errors(seed, datasets=12, methods=5):
    values = np.random.default_rng(seed).random((datasets, methods)) + 0.12 * np.arange(methods)
    return pd.DataFrame(values.round(1), columns=[f"m{number}" for number in range(methods)])


@pytest.mark.parametrize("columns", list(itertools.permutations("ABC")))
def test_the_lowest_error_has_rank_one_and_full_agreement_leaves_no_bar(columns):
    errors = pd.DataFrame({"A": [0.1] * 20, "B": [0.2] * 20, "C": [0.3] * 20})[list(columns)]
    ranking = rank_methods(errors, 0.05)
    assert list(ranking.ranks.items()) == [("A", 1), ("B", 2), ("C", 3)]
    assert ranking.critical_difference == pytest.approx(0.741, abs=5e-4)
    assert ranking.groups == []
    assert ranking.friedman.f == math.inf
    assert ranking.friedman.f_p == pytest.approx(6.0**-19, rel=1e-9, abs=0)


def test_two_agreeing_data_sets_prove_nothing():
    ranking = rank_methods(pd.DataFrame([[1, 2, 3], [1, 2, 3]], columns=list("ABC")), 0.1)
    assert ranking.friedman.f_p == pytest.approx(1 / 6)
    assert not ranking.separates("A", "C")


def test_only_neighbours_alike_gives_two_bars():
    rows = [[1, 2, 3]] * 10 + [[2, 1, 3]] * 4 + [[1, 3, 2]] * 4 + [[3, 2, 1]] * 2
    ranking = rank_methods(pd.DataFrame(rows, columns=list("ABC")), 0.05)
    assert ranking.groups == [["A", "B"], ["B", "C"]]
    assert ranking.separates("A", "C") and not ranking.separates("A", "B")


def test_a_run_inside_a_longer_one_gets_no_bar():
    assert alike_groups({"d": 4.0, "a": 1.0, "b": 1.2, "c": 1.4}, 1) == [["a", "b", "c"]]


def test_identical_methods_show_no_difference():
    ranking = rank_methods(pd.DataFrame(0.2, index=range(9), columns=list("ABC")), 0.1)
    assert set(ranking.ranks.values()) == {2}
    assert (ranking.friedman.chi_square_p, ranking.friedman.f_p) == (1, 1)
    assert ranking.groups == [["A", "B", "C"]]


def test_rounding_noise_shares_a_rank():
    errors = pd.DataFrame([[(0.1 + 0.2 + 0.3) / 3, (0.3 + 0.2 + 0.1) / 3, 0.2 + 1e-9]])
    assert errors[0][0] != errors[1][0]
    assert rank_rows(errors).iloc[0].tolist() == [1.5, 1.5, 3]
    assert lowest_cells(errors).iloc[0].tolist() == [True, True, False]


def test_a_missing_error_is_refused():
    with pytest.raises(ValueError, match="missing"):
        rank_methods(pd.DataFrame([[0.1, np.nan, 0.2]] * 3), 0.1)


@pytest.mark.parametrize("shape", [(1, 5), (9, 2), (4, 1)])
def test_too_few_for_a_test_still_ranks(shape):
    ranking = rank_methods(tied_errors(0, *shape), 0.1)
    assert ranking.friedman is None
    assert sum(ranking.ranks.values()) == pytest.approx(shape[1] * (shape[1] + 1) / 2)


@pytest.mark.parametrize(
    ("level", "quantiles"),
    [(0.05, {2: 1.960, 6: 2.850, 10: 3.164}), (0.1, {2: 1.645, 6: 2.589, 10: 2.920})],
)
def test_critical_difference_follows_the_printed_quantiles(level, quantiles):
    for methods, q in quantiles.items():
        expected = q * math.sqrt(methods * (methods + 1) / 120)
        assert critical_difference(methods, 20, level) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_iman_davenport_is_the_analysis_of_variance_of_the_ranks(seed):
    errors = tied_errors(seed)
    ranks = errors.rank(axis=1).to_numpy()
    n, k = ranks.shape
    between = n * ((ranks.mean(axis=0) - ranks.mean()) ** 2).sum()
    within = ((ranks - ranks.mean(axis=0)) ** 2).sum()
    test = rank_methods(errors, 0.1).friedman
    assert test.f == pytest.approx(between / (within / (n - 1)))
    assert test.chi_square == pytest.approx(n * (k - 1) * between / (between + within))


@pytest.mark.parametrize("seed", range(3))
def test_nemenyi_agrees_with_scikit_posthocs(seed):
    errors = tied_errors(seed, datasets=25)
    ranking, p = rank_methods(errors, 0.1), scikit_posthocs.posthoc_nemenyi_friedman(errors)
    pairs = list(itertools.combinations(errors, 2))
    separated = [ranking.separates(*pair) for pair in pairs]
    assert separated == [p.loc[pair] < 0.1 for pair in pairs]
    assert any(separated) and not all(separated)
