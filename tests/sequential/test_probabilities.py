import numpy as np
import pytest
from scipy import stats

from workflow_lib.sequential.difficulty import hardest_rows, minority_shares, tie_p_values
from workflow_lib.sequential.independence import on_each_row, over_all_rows, wrong_majorities
from workflow_lib.sequential.posterior import (
    pair_probability,
    posterior,
    win_lower_bound,
    win_probability,
)
from workflow_lib.sequential.probabilities import (
    agreement_probability,
    gaussian_majority_probability,
    majority_probability,
)

DRAWS = 200_000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("size", [1, 2, 7, 10, 100, 101])
@pytest.mark.parametrize("share", [0.2, 0.5, 0.55])
def test_majority_probability_matches_votes_whose_ties_count_half(rng, share, size):
    lead = 2 * rng.binomial(size, share, DRAWS) - size
    counted = np.mean(lead > 0) + np.mean(lead == 0) / 2
    assert majority_probability(share, size) == pytest.approx(counted, abs=0.004)


def test_known_majority_probabilities():
    assert majority_probability(0.55, 101) == pytest.approx(0.8438, abs=5e-5)
    assert gaussian_majority_probability(0.55, 101) == pytest.approx(0.8438, abs=5e-5)
    assert majority_probability(0.5, 100) == pytest.approx(0.5)
    assert majority_probability(0.55, 100) == majority_probability(0.55, 99)
    assert gaussian_majority_probability([0, 0.5, 1], 11).tolist() == [0, 0.5, 1]


@pytest.mark.parametrize("size", [1, 4, 51])
def test_agreement_is_exact_when_only_two_classes_get_votes(size):
    counts = np.array([[30, 70, 0], [0, 5, 5], [9, 0, 0]])
    expected = majority_probability([0.7, 0.5, 1], size)
    np.testing.assert_allclose(agreement_probability(counts, size), expected)


@pytest.mark.parametrize("shares", [[0.5, 0.4, 0.1], [0.4, 0.3, 0.3], [0.3, 0.25, 0.2, 0.15, 0.1]])
@pytest.mark.parametrize("size", [101, 501])
def test_agreement_with_more_classes_is_near_the_count_and_not_above_it(rng, shares, size):
    votes = rng.multinomial(size, shares, DRAWS) + rng.random((DRAWS, len(shares)))
    counted = np.mean(votes.argmax(axis=1) == 0)
    assert counted - 0.06 < agreement_probability(np.array([shares]), size)[0] < counted + 0.004


@pytest.mark.parametrize("size", [1, 2, 10, 100, 101])
def test_p_values_are_those_of_the_binomial_test(size):
    votes = np.arange(size + 1)
    expected = [stats.binomtest(own, size).pvalue for own in votes]
    np.testing.assert_allclose(tie_p_values(np.column_stack([votes, size - votes])), expected)


def test_known_p_values():
    p = tie_p_values(np.array([[50, 50], [40, 60], [39, 61], [41, 60], [40, 61]]))
    np.testing.assert_allclose(p[:3], [1, 0.057, 0.035], atol=5e-4)
    assert p[3] > 0.05 > p[4]


def test_only_the_two_leaders_count(rng):
    counts = np.array([[10, 30, 60], [45, 10, 45], [0, 100, 0]])
    np.testing.assert_allclose(tie_p_values(counts)[0], stats.binomtest(30, 90).pvalue)
    np.testing.assert_allclose(minority_shares(counts), [1 / 3, 0.5, 0])
    assert hardest_rows(counts, 2, rng).tolist() == [1, 0]


@pytest.mark.parametrize("counts", [[3, 1], [4, 4], [9, 5, 3, 2, 1], [2, 2, 0], [1, 6, 3]])
def test_the_chance_of_winning_matches_draws_from_the_posterior(rng, counts):
    counted = np.mean(posterior(counts).rvs(DRAWS, rng).argmax(axis=1) == 0)
    exact, bound = win_probability(counts, 0), win_lower_bound(counts, 0)
    assert exact == pytest.approx(counted, abs=0.004)
    assert bound == pytest.approx(exact) if len(counts) == 2 else bound < exact


def test_the_bound_is_tight_where_it_matters():
    counts = [18, 5, 3, 2, 1]
    assert 0 < win_probability(counts, 0) - win_lower_bound(counts, 0) < 0.001


@pytest.mark.parametrize("size", [8, 9, 100, 101])
@pytest.mark.parametrize(("own", "rival"), [(0, 0), (1, 0), (4, 4), (5, 2), (2, 4), (6, 1)])
def test_the_finite_chance_is_a_beta_binomial_tail_with_half_the_ties(size, own, rival):
    more = np.arange(size - own - rival + 1)
    chances = stats.betabinom.pmf(more, size - own - rival, own + 1, rival + 1)
    expected = chances @ (1 + np.sign(2 * (own + more) - size)) / 2
    assert pair_probability(own, rival, size) == pytest.approx(expected)


@pytest.mark.parametrize("size", [20, 21, 101])
@pytest.mark.parametrize("counts", [[7, 2, 1], [5, 4, 4], [6, 0, 0, 0, 0], [8, 3, 3, 3]])
def test_the_finite_bound_holds_with_more_classes(rng, counts, size):
    rest = rng.multinomial(size - sum(counts), rng.dirichlet(np.add(counts, 1), DRAWS // 4))
    final = counts + rest + rng.random(rest.shape)
    assert win_lower_bound(counts, 0, size) < np.mean(final.argmax(axis=1) == 0) + 0.003


def test_independent_members_still_err_on_the_same_rows(rng):
    wrong = rng.random((401, 300)) < rng.beta(0.3, 0.9, 300)
    rows, pairs = on_each_row(wrong), over_all_rows(wrong)
    assert rows.observed.sum() == pytest.approx(rows.expected.sum(), rel=0.02)
    assert np.mean(rows.p_values <= 0.05) < 0.05
    assert pairs.observed.sum() > 2 * pairs.expected.sum()
    assert (pairs.p_values < 0.05).all()


def test_the_check_finds_members_that_copy_each_other(rng):
    wrong = np.repeat(rng.random((100, 20)) < 0.3, 2, axis=0)
    wrong[:, 0] = False
    p_values = on_each_row(wrong).p_values
    assert np.isnan(p_values[0])
    assert (p_values[1:] < 1e-6).all()


def test_majorities_are_predicted_from_other_members(rng):
    wrong = rng.random((1000, 200)) < rng.random(200)
    _, predicted, observed = wrong_majorities(wrong, 5)
    assert np.abs(predicted - observed).mean() < 0.04
    wrong[500:] = False
    assert not wrong_majorities(wrong, 5)[2].any()
