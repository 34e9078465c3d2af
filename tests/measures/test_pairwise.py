from functools import cache

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from sklearn.tree import DecisionTreeClassifier

from tests.support import naive
from tests.support.problems import as_lists, fitted_trees, noisy_rows, problem_of, random_votes
from workflow_lib.core.votes import Votes
from workflow_lib.measures import diversity
from workflow_lib.measures.information import JointEntropies
from workflow_lib.measures.tree_matching import tree_matching_distances


@pytest.mark.parametrize(("classes", "rows"), [(2, 30), (5, 150), (26, 2100)])
def test_pairwise_measures_equal_their_definitions(classes, rows):
    votes = random_votes(0, 4, rows, classes)
    answers, y = as_lists(votes)

    def for_pairs(measure):
        return pytest.approx(np.array([[measure(a, b) for b in answers] for a in answers]))

    def share(condition):
        return for_pairs(lambda a, b: sum(map(condition, a, b, y)) / rows)

    assert diversity.kappa(votes) == for_pairs(cohen_kappa_score)
    assert diversity.disagreement(votes) == share(lambda a, b, _: a != b)
    assert diversity.complementarity(votes) == share(lambda a, b, label: a != label == b)
    assert diversity.shared_errors(votes) / rows == share(lambda a, b, label: a != label != b)
    joint, everyone = JointEntropies(votes.predictions, classes), np.arange(votes.n_members)
    assert np.array([joint(everyone, other) for other in everyone]) == for_pairs(naive.entropy)
    assert joint(everyone, everyone) == pytest.approx(list(map(naive.entropy, answers)))


def test_kappa_of_constant_members():
    votes = Votes(np.array([[0, 0], [0, 0], [1, 1]]), np.array([0, 1]), 2)
    assert diversity.kappa(votes)[0].tolist() == [1, 1, 0]


def _as_forest(tree, depth, node=0):
    """Nested (feature, children), without leaves."""
    if tree.children_left[node] < 0 or depth == 0:
        return ()
    left, right = tree.children_left[node], tree.children_right[node]
    children = _as_forest(tree, depth - 1, left) + _as_forest(tree, depth - 1, right)
    return ((tree.feature[node], children),)


@cache
def _edit_distance(one, other):
    """The textbook recursion on the rightmost roots."""
    options = []
    if one:
        options.append(1 + _edit_distance(one[:-1] + one[-1][1], other))
    if other:
        options.append(1 + _edit_distance(one, other[:-1] + other[-1][1]))
    if one and other:
        below, before = (
            _edit_distance(one[-1][1], other[-1][1]),
            _edit_distance(one[:-1], other[:-1]),
        )
        options.append(below + before + (one[-1][0] != other[-1][0]))
    return min(options, default=0)


@pytest.mark.parametrize("depth", [None, 1, 3])
def test_tree_matching_equals_the_recursion(depth):
    rows = noisy_rows(0)
    trees = [*fitted_trees(0, 7), DecisionTreeClassifier(min_samples_leaf=99).fit(*rows)]
    forests = [_as_forest(tree.tree_, depth or -1) for tree in trees]
    distances = tree_matching_distances(problem_of(trees, rows, rows).trees, depth)
    assert distances.tolist() == [[_edit_distance(a, b) for b in forests] for a in forests]
