from itertools import combinations

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from tests.support import naive
from tests.support.problems import fitted_trees, noisy_rows, problem_of, random_votes
from workflow_lib.measures import diversity
from workflow_lib.measures.contributions import feature_contributions
from workflow_lib.measures.tree_matching import tree_matching_distances
from workflow_lib.search.bits import pack
from workflow_lib.search.subset_votes import SubsetVotes


def contributions(trees, X, y):
    problem = problem_of(trees, (X, y), (X, y))
    return feature_contributions(problem.trees, problem.train, np.arange(len(y)))


@pytest.mark.parametrize("classes", [2, 26])
def test_contributions_equal_the_twin_and_sum_to_the_true_class_probability(classes):
    trees, (X, y) = fitted_trees(0, 6, classes), noisy_rows(1, 30, classes)
    values = contributions(trees, X, y).toarray().reshape(6, 30, 6)
    twin = [[naive.contribution_vector(t, *row) for row in zip(X, y, strict=True)] for t in trees]
    assert values == pytest.approx(np.array(twin), abs=1e-6)
    true_class = [tree.predict_proba(X)[np.arange(30), y] for tree in trees]
    assert values.sum(axis=2) == pytest.approx(np.array(true_class), abs=1e-6)


def _tree(X, y, weights=None, depth=None):
    return DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y, sample_weight=weights)


def _table_1_regimes():
    """Per column of the DEP paper's Table 1: two trees, and the rows that they are judged on."""
    grid = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], dtype=float)
    both = np.array([0, 0, 0, 1])
    yield [_tree(grid, both, [1, 3, 1, 1]), _tree(grid, both, [1, 1, 3, 1])], grid, both
    line, steps = np.arange(6.0)[:, None], np.array([0, 0, 1, 0, 1, 1])
    # The same split, on other samples: the leaves disagree.
    two = np.array([[0.0], [0], [1], [1]]), np.array([0, 1, 1, 1])
    yield [_tree(*two, [3, 1, 1, 1]), _tree(*two, [1, 3, 1, 1])], *two
    early, late = [1, 1, 3, 1, 1, 1], [1, 1, 1, 3, 1, 1]
    yield [_tree(line, steps, early, 1), _tree(line, steps, late, 1)], line, steps
    yield [_tree(grid, both, [1, 3, 0.5, 1], 1), _tree(grid, both, [1, 0.5, 3, 1], 1)], grid, both


def test_table_1_which_measures_tell_two_trees_apart():
    table = []
    for trees, X, y in _table_1_regimes():
        problem = problem_of(trees, (X, y), (X, y))
        table.append(
            [
                diversity.kappa(problem.train)[0, 1] < 1,
                diversity.disagreement(problem.train)[0, 1] > 0,
                diversity.complementarity(problem.train).max() > 0,
                tree_matching_distances(problem.trees)[0, 1] > 0,
                naive.spread(contributions(trees, X, y).toarray().tolist(), [0, 1]) > 0,
            ]
        )
    behavioural = [False, True, True, True]
    assert np.transpose(table).tolist() == [
        *[behavioural] * 3,
        [True, False, False, True],
        [True] * 4,
    ]


@pytest.mark.parametrize(("classes", "holds"), [(2, True), (4, False)])
def test_proposition_4_the_margins_of_all_sub_ensembles_sum_to_a_multiple(classes, holds):
    """The constant is 2^size - 1. The proposition is for two classes only."""
    scorer = SubsetVotes(random_votes(0, 7, classes=classes))
    gaps = []
    for whole in combinations(range(7), 4):
        parts = [part for size in range(1, 5) for part in combinations(whole, size)]
        means = scorer.mean_margins(pack(np.array([np.isin(range(7), part) for part in parts])))
        gaps.append(abs(means.sum() - (2**4 - 1) * means[-1]))
    assert (max(gaps) < 1e-9) == holds
