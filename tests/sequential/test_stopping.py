from fractions import Fraction
from functools import cache
from math import comb, prod

import numpy as np
import pytest

from workflow_lib.core.errors import UserError
from workflow_lib.sequential.posterior import pair_probability
from workflow_lib.sequential.stopping import RULES, poll_members, poll_votes, stopping_table


@cache
def stays_ahead(own, rival, size):
    """In exact fractions, from the definitions. A size of None is the infinite ensemble."""
    seen = own + rival
    if size is None:
        return Fraction(sum(comb(seen + 1, k) for k in range(own + 1)), 2 ** (seen + 1))
    finals = range(own, size - rival + 1)
    weights = {final: comb(final, own) * comb(size - final, rival) for final in finals}
    won = sum(w * ((2 * final > size) + (2 * final >= size)) for final, w in weights.items())
    return Fraction(won, 2 * sum(weights.values()))


def slow_poll(votes, n_classes, confidence, rule):
    counts, size = [0] * n_classes, len(votes)
    for asked, vote in enumerate(votes, 1):
        counts[vote] += 1
        lead, *rivals = sorted(counts, reverse=True)
        if rule == "infinite":
            stops = prod(stays_ahead(lead, each, None) for each in rivals) > confidence
        else:
            certain = lead - rivals[0] > size - asked
            stops = certain or prod(stays_ahead(lead, each, size) for each in rivals) >= confidence
        if stops:
            return counts, True
    return counts, False


def random_votes(size, n_classes, n_rows, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.dirichlet(np.full(n_classes, 0.4), n_rows)
    return np.array([rng.choice(n_classes, size, p=shares) for shares in rows]).T


def test_known_tables():
    assert stopping_table(101, 0.99).needed[:6].tolist() == [6, 9, 11, 13, 14, 16]
    assert stopping_table(101, 0.99, "finite").needed[:6].tolist() == [6, 8, 10, 12, 13, 15]


@pytest.mark.parametrize("rule", RULES)
def test_a_large_table_holds_the_first_count_that_is_enough(rule):
    needed = stopping_table(10_000, 0.999, rule).needed
    rivals, end = np.arange(0, 4800, 97), 10_000 if rule == "finite" else None
    assert (pair_probability(needed[rivals], rivals, end) > 0.999).all()
    assert (pair_probability(needed[rivals] - 1, rivals, end) < 0.999).all()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("confidence", ["3/4", "7/8", "99/100", "1"])
@pytest.mark.parametrize(
    ("size", "n_classes"), [(1, 2), (2, 3), (30, 2), (31, 2), (40, 3), (41, 7)]
)
def test_polls_match_exact_arithmetic(size, n_classes, confidence, rule):
    votes, exact = random_votes(size, n_classes, 60), Fraction(confidence)
    poll = poll_votes(votes, n_classes, stopping_table(size, float(exact), rule))
    counts, stopped = zip(*(slow_poll(row, n_classes, exact, rule) for row in votes.T), strict=True)
    assert poll.counts.tolist() == list(counts)
    assert poll.stopped.tolist() == list(stopped)


def test_a_tied_row_asks_everyone_and_takes_the_first_class():
    poll = poll_votes(np.array([[1], [0]] * 10), 2, stopping_table(20, 0.99))
    assert (poll.asked[0], poll.stopped[0], poll.predictions[0]) == (20, False, 0)


def test_the_confidence_is_no_promise_for_each_row():
    votes = (np.random.default_rng(0).random((101, 50_000)) < 0.55).astype(np.int16)
    poll = poll_votes(votes, 2, stopping_table(101, 0.99))
    assert np.mean(poll.stopped & (poll.predictions == 0)) == pytest.approx(0.022, abs=0.002)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_confidence_holds_on_average_under_the_prior(n_classes):
    rng = np.random.default_rng(1)
    shares = rng.dirichlet(np.ones(n_classes), 20_000)
    votes = (rng.random((51, len(shares), 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=2)
    full = np.stack([(votes == code).sum(axis=0) for code in range(n_classes)], axis=1)
    for rule, target in (("infinite", shares), ("finite", full)):
        poll = poll_votes(votes, n_classes, stopping_table(51, 0.95, rule))
        assert 0.95 < np.mean((poll.predictions == target.argmax(axis=1))[poll.stopped]) < 1


def test_bad_votes_and_rules_are_refused():
    with pytest.raises(ValueError, match="member 0"):
        poll_members(lambda member, rows: np.full(len(rows), 2), 3, 2, stopping_table(5, 0.9))
    with pytest.raises(UserError, match="'finite'"):
        stopping_table(5, 0.9, "finit")
