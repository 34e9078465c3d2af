from itertools import count, repeat

import numpy as np
import pytest
from scipy import stats

from workflow_lib.sequential import laws
from workflow_lib.sequential.sizing import (
    Sizing,
    gaussian_row_size,
    row_size,
    running_accuracy,
    size_by_banfield,
    size_by_doubling,
    size_for_rows,
)
from workflow_lib.sequential.vote_log import NO_VOTE, VoteLog


def test_known_row_sizes():
    assert row_size(0.55, 0.99) == row_size(0.45, 0.99) == 539
    assert round(float(gaussian_row_size(0.55, 0.99))) == 536
    assert row_size(1, 0.99) == row_size(0.99, 0.99) == 1
    assert row_size(0.5, 0.99) == gaussian_row_size(0.5, 0.99) == np.inf


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.99])
def test_the_size_for_rows_is_the_first_that_is_enough(confidence):
    votes = np.random.default_rng(0).integers(102, size=60)
    larger = np.maximum(votes, 101 - votes) / 101
    enough = (n for n in count(1, 2) if stats.binom.sf(n // 2, n, larger).mean() >= confidence)
    assert size_for_rows(np.column_stack([votes, 101 - votes]), confidence, 10**6) == next(enough)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_that_size_disagrees_with_the_limit_as_often_as_promised(n_classes):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(n_classes, 0.3), 2000)
    votes = rng.multinomial(size_for_rows(shares, 0.98, 10**6), shares, (50, len(shares)))
    assert np.mean(votes.argmax(axis=2) != shares.argmax(axis=1)) == pytest.approx(0.02, abs=0.003)


def test_ties_can_leave_no_size_and_rows_without_votes_do_not_count():
    def with_ties(tied):
        return np.array([[5, 5]] * tied + [[10, 0]] * (100 - tied) + [[0, 0]] * 500)

    assert size_for_rows(with_ties(2), 0.99, 10**6) == 1
    assert size_for_rows(with_ties(3), 0.99, 10**6) is None
    assert size_for_rows(with_ties(0)[100:], 0.99, 10**6) is None


def steady(share):
    return (np.array([[share * size, (1 - share) * size]]) for size in count(1))


def test_doubling_grows_no_further_than_it_must():
    assert size_by_doubling(steady(0.9), 0.99, 10_000) == Sizing(5, 100, capped=False)
    assert size_by_doubling(steady(0.55), 0.99, 10_000) == Sizing(539, 539, capped=False)


def test_doubling_looks_again_after_at_most_twice_as_many():
    def tied_until_300():
        return (np.array([[1, 1] if size < 300 else [1, 0]]) for size in count(1))

    assert size_by_doubling(tied_until_300(), 0.99, 10_000) == Sizing(1, 400, capped=False)


@pytest.mark.parametrize("cap", [1, 50, 500])
def test_doubling_ends_at_the_cap(cap):
    assert size_by_doubling(steady(0.5), 0.99, cap) == Sizing(cap, cap, capped=True)


def test_banfield_returns_the_best_size_of_the_last_block_that_improved():
    accuracies = np.full(200, 0.5)
    accuracies[24:30] = 0.7, 0.7, 0.8, 0.7, 0.8, 0.7
    accuracies[50] = 0.95  # One spike, which smoothing flattens.
    assert size_by_banfield(iter(accuracies), 1000) == Sizing(27, 60, capped=False)
    assert size_by_banfield(repeat(0.1), 1000) == Sizing(1, 40, capped=False)
    assert size_by_banfield(iter(np.linspace(0, 1, 99)), 50) == Sizing(50, 50, capped=True)


def test_the_log_draws_each_member_once_and_skips_abstentions():
    source = iter(np.array([[1, NO_VOTE, 0], [1, NO_VOTE, 199], [0, 0, 199]]))
    log = VoteLog(source, 200)
    accuracies = running_accuracy(log.running_counts(), np.array([1, 1, 199]))
    assert [next(accuracies) for _ in range(3)] == [1 / 2, 1 / 2, 2 / 3]
    assert next(log.running_counts(slice(2, None)))[0, :2].tolist() == [1, 0]
    assert len(log) == 3


def test_the_laws_hold_for_uniform_vote_shares():
    shares = (np.arange(4000) + 0.5) / 4000
    limit, sizes = np.column_stack([1 - shares, shares]), [51, 101, 401]
    votes = (np.random.default_rng(0).random((1300, len(shares))) < shares).astype(np.int16)
    density = laws.density_at_half(limit)
    differing = [laws.observed_disagreement(votes, limit, size) for size in sizes]
    tails = [laws.observed_tail(limit, size, 0.99) for size in sizes]
    assert density == pytest.approx(1)
    np.testing.assert_allclose(differing, laws.disagreement_law(density, sizes), rtol=0.1)
    np.testing.assert_allclose(tails, laws.tail_law(density, sizes, 0.99), rtol=0.05)
    assert laws.exponent(sizes, tails) == pytest.approx(-0.5, abs=0.03)
    assert laws.size_by_law(1, 0.99) == pytest.approx(size_for_rows(limit, 0.99, 10**6), rel=0.01)
