import numpy as np
import pytest

from tests.support import naive
from tests.support.problems import as_lists, random_votes
from workflow_lib.core.problem import answers_of
from workflow_lib.core.seeds import named_rng
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Probabilities, Votes
from workflow_lib.metrics import METRICS
from workflow_lib.studies.pruning.evaluate import ordering_curve


def error_rate(votes, selection):
    return METRICS["error"].score(answers_of(votes, selection))


@pytest.mark.parametrize("classes", [2, 26])
def test_the_majority_gives_ties_to_the_first_class(classes):
    votes, members = random_votes(0, classes=classes), [5, 2, 7, 0]
    answers, _ = as_lists(votes)
    expected = [min(naive.leaders(answers, members, row)) for row in range(votes.n_rows)]
    assert answers_of(votes, Selection(members)).predicted.tolist() == expected
    prefixes = [error_rate(votes, Selection(members[:size])) for size in range(1, 5)]
    ordered = Selection(members[:1], diagnostics={"order": members})
    assert ordering_curve(ordered, votes, METRICS["error"], 1).tolist() == prefixes


def test_the_voting_rule_and_the_weights_decide():
    shares = Probabilities.from_dense(np.array([[[0.4, 0.6]], [[0.4, 0.6]], [[1, 0]]]))
    votes = Votes(np.array([[1], [1], [0]]), np.array([1]), 2, shares)
    rules = [
        Selection([0, 1, 2]),
        Selection([0, 1, 2], [1, 1, 3]),
        Selection([0, 1, 2], voting="average"),
        Selection([0, 1, 2], [3, 3, 1], "average"),
    ]
    assert [error_rate(votes, rule) for rule in rules] == [0, 1, 1, 0]


@pytest.mark.parametrize(("predictions", "y"), [([[0, 2]], [0, 1]), ([[0]], [-1]), ([[0]], [0, 1])])
def test_votes_refuse_what_would_send_a_kernel_out_of_bounds(predictions, y):
    with pytest.raises(ValueError, match=r"class codes|shape"):
        Votes(np.array(predictions), np.array(y), 2)


def test_seeds_follow_names():
    names = [(0, "a", 1), (0, "a", 1), (1, "a", 1), (0, "a", 2), (0, "a1"), (0, "b", 1)]
    draws = [named_rng(*name).random() for name in names]
    assert draws[0] == draws[1]
    assert len(set(draws)) == 5
