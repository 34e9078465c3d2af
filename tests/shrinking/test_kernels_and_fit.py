"""The kernels and the leaf fit, each against a slow and obvious twin."""

import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn.ensemble import RandomForestClassifier

from tests.support.forests import KINDS, task
from workflow_lib.pools import synthetic
from workflow_lib.shrinking.fit import kernels
from workflow_lib.shrinking.fit.kernels import expanded, mean_probabilities
from workflow_lib.shrinking.fit.own_trees import PRIOR_ROWS, OwnTrees
from workflow_lib.shrinking.labels import GivenRows
from workflow_lib.shrinking.options import Means, Options
from workflow_lib.shrinking.targets.mixing import mixed, with_gaps
from workflow_lib.shrinking.teachers.tree_teacher import TreeTeacher
from workflow_lib.trees.models import read
from workflow_lib.trees.out_of_bag import out_of_bag
from workflow_lib.trees.routing import route
from workflow_lib.trees.rows import AbsentIsMissing


@pytest.mark.sklearn_compat
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("labels", ["ab", "abc"])
def test_rows_reach_the_leaves_that_scikit_learn_finds(kind, labels):
    forest = KINDS[kind]().fit(*task(labels=tuple(labels), missing=0.1))
    X, trees = task(700, missing=0.2, seed=1)[0], read(forest).trees
    ours = mean_probabilities(trees, route(trees, X.to_numpy(np.float32), threads=2))
    np.testing.assert_allclose(expanded(ours, len(labels)), forest.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize("width", [1, 4])
def test_sums_over_leaves(width):
    rng = np.random.default_rng(0)
    table, values = rng.normal(size=(50, width)), rng.normal(size=(7, width))
    leaves = rng.integers(6, size=50).astype(np.uint32)
    expected = [table[leaves == leaf].sum(axis=0) for leaf in range(7)]
    np.testing.assert_allclose(kernels.leaf_sums(table, leaves, 7), expected)
    total = table.copy()
    kernels.add_leaf_values(total, leaves, values)
    np.testing.assert_allclose(total, table + values[leaves])


def test_projection_finds_the_nearest_probabilities():
    table = np.vstack([np.random.default_rng(0).normal(size=(40, 5)), np.eye(5), np.zeros(5)])
    ours = table.copy()
    kernels.project(ours)
    for row, found in zip(table, ours, strict=True):
        shift = optimize.brentq(lambda t, row=row: np.maximum(row - t, 0).sum() - 1, -9, 9)
        np.testing.assert_allclose(found, np.maximum(row - shift, 0), atol=1e-9)


def small_selector(refit):
    X, y = task()
    forest = RandomForestClassifier(6, max_leaf_nodes=5, random_state=0).fit(X, y)
    teacher = TreeTeacher(forest, GivenRows(X), None)
    options = Options(Means.REFIT if refit else Means.KEEP)
    return teacher.outline.trees, OwnTrees(teacher, options, np.random.default_rng(0))


def test_leaves_converge_to_the_bounded_least_squares_solution():
    trees, selector = small_selector(True)
    kept = [1, 3, 4]
    design = np.hstack([np.eye(5)[selector.leaves[tree]] for tree in kept])
    original = np.concatenate([trees[tree].values[:, 1] for tree in kept])
    best = optimize.lsq_linear(
        np.vstack([design, PRIOR_ROWS**0.5 * np.eye(15)]),
        np.concatenate([3 * selector.targets[:, 0], PRIOR_ROWS**0.5 * original]),
        bounds=(0, 1),
        method="bvls",
    )
    ours = selector.leaf_values(kept, sweeps=2000)
    np.testing.assert_allclose(design @ np.concatenate(ours)[:, 0], design @ best.x, atol=1e-4)


def test_selection_alone_is_greedy_on_the_squared_distance():
    trees, selector = small_selector(False)
    answers = np.array([t.values[at, 1] for t, at in zip(trees, selector.leaves, strict=True)])
    chosen = []
    for _ in range(4):
        distance = {
            tree: ((answers[[*chosen, tree]].mean(axis=0) - selector.targets[:, 0]) ** 2).sum()
            for tree in set(range(6)) - set(chosen)
        }
        chosen.append(min(distance, key=distance.get))
    assert selector.choose(4) == chosen


def test_neighbours_are_the_nearest_in_standard_units():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(40, 3)) * [1, 1000, 0]).astype(np.float32)
    points = X[:, :2] / X[:, :2].std(axis=0)
    expected = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1:16]
    for rows in (X, sparse.csr_array(X)):
        found = synthetic.nearest_rows(rows, np.ones(3), rng.permutation(40), rng)
        assert np.array_equal(found, expected)


def test_mixed_rows_keep_categories_and_gaps():
    first, second = (np.tile(np.float32(row), (200, 1)) for row in ([0, np.nan, 0], [3, 1, 1]))
    rows = synthetic.mix(first, second, np.array([False, True, True]), np.random.default_rng(0))
    assert set(rows[:, 0]) == {0, 3}
    assert 50 < np.isnan(rows[:, 1]).sum() < 150 and np.nanmax(rows[:, 1]) == 1
    assert len(set(rows[:, 2])) > 190


@pytest.mark.sklearn_compat
def test_out_of_bag_figures_match_the_forest_and_need_its_own_rows():
    X, y = task(labels=(0, 1, 2))
    forest = RandomForestClassifier(40, min_samples_leaf=3, oob_score=True, random_state=0)
    trees, rows = read(forest.fit(X, y)).trees, X.to_numpy(np.float32)
    evidence = out_of_bag(forest, trees, rows, np.arange(200))
    np.testing.assert_allclose(evidence.means(), forest.oob_decision_function_)
    alone = [
        trees[t].values[evidence.leaves[t, r]] for r, t in enumerate(evidence.unseen.argmax(0))
    ]
    np.testing.assert_allclose(evidence.means(most=1), alone)
    assert out_of_bag(forest, trees, rows[::-1], np.arange(200)) is None


@pytest.mark.parametrize("kind", [sparse.csr_matrix, AbsentIsMissing])
def test_sparse_rows_take_each_cell_from_a_parent_stored_or_not(kind):
    rng = np.random.default_rng(0)
    first, second = (kind(sparse.random(200, 9, 0.4, "csr", np.float32, rng)) for _ in range(2))
    first.data[::5] = 0  # A stored zero is no gap to XGBoost.
    rows = mixed(first, second, np.zeros(9, dtype=bool), rng)
    ours, one, other = (np.nan_to_num(part.toarray(), nan=-1) for part in (rows, first, second))
    assert type(rows) is kind and ((ours == one) | (ours == other)).all()
    assert 0.4 < (ours == one)[one != other].mean() < 0.6
    expected = rows.toarray()
    expected[[3, 5], [0, 8]] = np.nan
    np.testing.assert_array_equal(
        with_gaps(rows, np.array([3, 5]), np.array([0, 8])).toarray(), expected
    )
