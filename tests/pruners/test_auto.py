"""The default method against a slow reading of its docstring."""

import math
from dataclasses import replace

import numpy as np
import pytest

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

    def brier(chosen):
        sharpened = uniform + 1.15 * (shares[chosen].mean(axis=0) - uniform)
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

    def corrected(chosen):
        correction = 1.5 * distance[chosen].mean() / len(chosen) - gain[chosen].mean()
        return brier(chosen) + min(1, size / 21) * correction

    return exchanged(corrected, grown(corrected, size))


@pytest.mark.parametrize("has_train", [True, False])
@pytest.mark.parametrize("voting", ["average", "majority"])
@pytest.mark.parametrize("classes", [2, 3, 26])
def test_it_keeps_what_its_definition_keeps(classes, voting, has_train):
    validation, train = (random_votes(seed, MEMBERS, 41, classes, (0.1, 0.4)) for seed in (0, 1))
    problem = Problem(validation, train if has_train else None)
    for size in (1, 4, 9, 15, 23):
        selection = select("auto", problem, size=size, voting=voting)
        assert selection.voting == voting
        assert sorted(selection.indices) == slow_auto(problem, voting, size)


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
    validation, train = (random_votes(seed, MEMBERS) for seed in (0, 1))

    def kept(train):
        return sorted(select("auto", Problem(validation, train), size=15).indices)

    assert kept(replace(train, probabilities=None)) == kept(None) != kept(train)
