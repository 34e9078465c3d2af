import numpy as np
import pytest
from scipy.stats import entropy

from workflow_lib.pools.members import Rows
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pools.training import train_pool

pytestmark = pytest.mark.sklearn_compat


def grown(X, y, size):
    spec = PoolSpec(kind="randomised_splits", size=size)
    return train_pool(spec, X, y, 3, np.random.default_rng(0))[0].members


def twenty_best(X, y):
    """By the definition: each as its column and the number of rows on its left."""
    left_over = {}
    for column, cells in enumerate(X.T):
        for value in np.unique(cells[~np.isnan(cells)]):
            left = cells <= value
            if not left.all():
                parts = (y[left], y[~left])
                total = sum(len(part) * entropy(np.bincount(part)) for part in parts)
                left_over[column, left.sum()] = total
    limit = sorted(left_over.values())[:20][-1]
    return {split for split, total in left_over.items() if total <= limit + 1e-9}


def table():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=40)
    X = (rng.normal(size=(40, 4)) + y[:, None] / 2).round(1).astype(np.float32)
    X[rng.random(X.shape) < 0.1] = np.nan
    return X, y


def test_the_root_is_any_of_the_twenty_best_and_no_other():
    X, y = table()
    trees = [member.estimator.tree_ for member in grown(X, y, 200)]
    drawn = {(tree.feature[0], tree.n_node_samples[tree.children_left[0]]) for tree in trees}
    assert drawn == twenty_best(X, y)


def test_every_split_is_among_the_twenty_best_of_its_rows():
    X, y = table()
    for member in grown(X, y, 3):
        tree, reached = member.estimator.tree_, member.estimator.decision_path(X).toarray() > 0
        assert reached.sum(axis=0).tolist() == tree.n_node_samples.tolist()
        for node in np.flatnonzero(tree.children_left >= 0):
            split = tree.feature[node], tree.n_node_samples[tree.children_left[node]]
            assert split in twenty_best(X[reached[:, node]], y[reached[:, node]])


def test_equal_rows_with_other_labels_share_a_leaf():
    X = np.ones((4, 2))
    (member,) = grown(X, np.array([0, 2, 2, 2]), 1)
    np.testing.assert_allclose(member.predict_proba(Rows(X), 3), [[0.25, 0, 0.75]] * 4)
