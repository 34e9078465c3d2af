"""The default method against a slow reading of its docstring."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from tests.support.problems import certain_votes, random_votes, select
from workflow_lib.core.problem import Problem
from workflow_lib.core.votes import Votes

MEMBERS = 26


def dense(votes, voting):
    if voting == "majority":
        return np.eye(votes.n_classes)[votes.predictions]
    return np.array([votes.probabilities.of(t) for t in range(votes.n_members)], dtype=float)


def grown(score, size):
    chosen = []
    while len(chosen) < size:
        left = [t for t in range(MEMBERS) if t not in chosen]
        chosen.append(min(left, key=lambda t: round(score([*chosen, t]), 9)))
    return chosen


def exchanged(score, chosen):
    while True:
        left = [t for t in range(MEMBERS) if t not in chosen]
        rivals = [[*(set(chosen) - {old}), new] for old in sorted(chosen) for new in left]
        best = min(rivals, key=lambda rival: round(score(rival), 9))
        if score(best) > score(chosen) - 1e-9:
            return sorted(chosen)
        chosen = best


def slow_auto(problem, voting, size):
    votes = problem.validation
    shares, uniform = dense(votes, voting), 1 / votes.n_classes

    def brier(chosen, weights=None, votes=votes, shares=shares):
        sharpened = uniform + 1.15 * (np.average(shares[chosen], 0, weights) - uniform)
        return ((sharpened - np.eye(votes.n_classes)[votes.y]) ** 2).sum(axis=1).mean() / 1.15**2

    pilot = grown(brier, 21)
    centre = shares[pilot].mean(axis=0)
    distance = ((shares - centre) ** 2).sum(axis=2).mean(axis=1)
    gain = np.zeros(MEMBERS)
    for row, true in enumerate(votes.y):
        others = [label for label in range(votes.n_classes) if label != true]
        rival = max(others, key=lambda label: centre[row, label])
        closeness = math.exp(-(((centre[row, true] - centre[row, rival]) / 0.3) ** 2))
        gain += closeness * (shares[:, row, true] - shares[:, row, rival]) / votes.n_rows
    if problem.train:
        for part, sign in ((dense(problem.train, voting), 1), (shares, -1)):
            gain += sign * 0.25 * (part * part[pilot].mean(axis=0)).sum(axis=2).mean(axis=1)

    mixed = problem.mixed and (problem.mixed, dense(problem.mixed, voting))

    def corrected(chosen, weights=None):
        score = brier(chosen, weights) + (brier(chosen, weights, *mixed) if mixed else 0)
        return score - min(1, size / 21) * np.average(gain[chosen], weights=weights)

    kept = exchanged(corrected, grown(corrected, size))

    def penalised(weights):
        shares = weights / weights.sum()
        return corrected(kept, shares) + 5 * distance[kept].mean() * (shares**2).sum()

    weights = minimize(penalised, np.ones(size), tol=1e-8).x
    return kept, np.maximum(weights / weights.mean(), 0.1)


@pytest.mark.parametrize("more", [(), ("train",), ("train", "mixed")], ids=str)
@pytest.mark.parametrize("voting", ["average", "majority"])
@pytest.mark.parametrize("classes", [2, 3, 26])
def test_it_keeps_what_its_definition_keeps(classes, voting, more):
    validation, *others = (random_votes(n, MEMBERS, 41, classes, (0.1, 0.4)) for n in range(3))
    problem = Problem(validation, **dict(zip(more, others, strict=False)))
    for size in (1, 4, 9, 15, 23):
        selection = select("auto", problem, size=size, voting=voting)
        assert selection.voting == voting
        kept, weights = slow_auto(problem, voting, size)
        assert sorted(selection.indices) == kept
        if voting == "majority":
            assert selection.weights is None
        else:
            assert selection.weights[selection.indices.argsort()] == pytest.approx(weights, 1e-3)


def test_without_weights_it_keeps_the_same_members():
    weighted, plain = (select("auto", random_votes(0, MEMBERS), weighted=w) for w in (True, False))
    assert np.ptp(weighted.weights) > 0 and plain.weights is None
    assert weighted.indices.tolist() == plain.indices.tolist()


def test_equal_members_get_equal_weights_and_none_gets_less_than_a_tenth():
    y = np.arange(40) % 2
    assert select("auto", certain_votes(np.array([y] * 9), y), size=7).weights.tolist() == [1] * 7
    mostly_right = y ^ (np.random.default_rng(0).random((29, 40)) < 0.2)
    one_bad = select("auto", certain_votes(np.vstack([mostly_right, 1 - y]), y), size=30)
    assert one_bad.weights[one_bad.indices == 29] == 0.1


def test_it_keeps_more_members_where_they_differ_more_and_votes_where_it_must():
    alike, unlike = (random_votes(0, 60, 300, 8, accuracy=(a, a)) for a in (0.995, 0.4))
    assert select("auto", alike, voting="majority").size == 7
    assert select("auto", unlike, voting="majority").size == 21
    assert select("auto", Votes(unlike.predictions, unlike.y, 8)).voting == "majority"


def test_a_pilot_of_mostly_bad_members_does_not_outvote_the_few_good_ones():
    y = np.arange(40) % 2
    votes = certain_votes(np.array([1 - y] * 30 + [y] * 3), y)
    assert sorted(select("auto", votes).indices) == [30, 31, 32]


def test_training_votes_without_probabilities_are_not_compared_with_probabilities():
    validation, train = (random_votes(seed, 60) for seed in (0, 1))

    def kept(train):
        selection = select("auto", Problem(validation, train), size=15)
        return dict(zip(selection.indices, selection.weights, strict=True))

    assert kept(replace(train, probabilities=None)) == kept(None)
    assert kept(None).keys() != kept(train).keys()
