import itertools
import math

import numpy as np
import pytest

from workflow_lib.core.votes import Votes
from workflow_lib.stats.combinations import combination_distribution, generalisation_bound
from workflow_lib.studies.dep_paper.first_stage import summarise_bounds


def noisy_votes(members, classes=2, rows=40):
    rng = np.random.default_rng(members)
    y, guesses = rng.integers(classes, size=rows), rng.integers(classes, size=(members, rows))
    return Votes(np.where(rng.random((members, rows)) < 0.3, y, guesses), y, classes)


def slow_error(votes, members):
    cost = 0
    for answers, truth in zip(votes.predictions[list(members)].T, votes.y, strict=True):
        counts = np.bincount(answers, minlength=votes.n_classes)
        cost += 1 - (counts[truth] == counts.max()) / (counts == counts.max()).sum()
    return cost / votes.n_rows


@pytest.mark.parametrize("classes", [2, 3])
def test_a_small_pool_is_enumerated_and_its_bound_is_equation_3(classes):
    votes = noisy_votes(6, classes)
    subsets = (own for size in range(1, 7) for own in itertools.combinations(range(6), size))
    expected = np.sort([slow_error(votes, own) for own in subsets])
    distribution = combination_distribution(votes, np.random.default_rng(0))
    assert np.sort(distribution.errors) == pytest.approx(expected)
    share = np.isclose(expected, expected[0]).mean()
    bound = generalisation_bound(distribution, expected[0])
    assert bound.value == pytest.approx(expected[0] + math.sqrt(-math.log2(share) / 80))
    with pytest.raises(ValueError, match="no subset"):
        generalisation_bound(distribution, 0.123456)


def test_a_sample_follows_the_exact_distribution_and_has_no_empty_subset():
    votes, rng = noisy_votes(12), np.random.default_rng(0)
    exact, sample = (combination_distribution(votes, rng, count) for count in (4095, 4000))
    assert exact.exact and not sample.exact
    assert sample.errors.mean() == pytest.approx(exact.errors.mean(), abs=0.004)
    assert all(combination_distribution(noisy_votes(2), rng, 2).subsets.all() for _ in range(30))


def test_a_rare_error_says_that_the_sample_is_too_small():
    distribution = combination_distribution(
        noisy_votes(50, rows=400), np.random.default_rng(0), 999
    )
    bound = generalisation_bound(distribution, distribution.errors.min())
    assert bound.value is None and "too small" in bound.note
    assert bound.worst_case == pytest.approx(distribution.errors.min() + 0.25)
    common = generalisation_bound(distribution, distribution.lowest_common_error())
    assert common.value < common.worst_case


def test_identical_members_have_no_selection_bias():
    votes = noisy_votes(1).of_members(np.zeros(30, dtype=int))
    distribution = combination_distribution(votes, np.random.default_rng(0), 100)
    assert generalisation_bound(distribution, votes.errors[0]).value == votes.errors[0]


def test_the_mean_goes_inside_the_root_and_needs_every_draw():
    def draw(sampled, searched):
        picks = {
            rule: {"validation_error": 0.1, "test_error": 0.2, "bits": bits, "worst_case": 1}
            for rule, bits in (("sample", sampled), ("search", searched))
        }
        return {"n_rows": 50, "strategies": {"Random": {"picks": picks}}}

    bounds = summarise_bounds([draw(1, None), draw(7, 3)]).set_index("rule")
    assert bounds["bound"]["sample"] == pytest.approx(0.1 + 0.2)
    assert np.isnan(bounds["bound"]["search"]) and bounds["estimable"]["search"] == 1
