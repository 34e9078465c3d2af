import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB

from tests.support.problems import fitted_trees, noisy_rows
from workflow_lib import Pruner, prune
from workflow_lib.pools.adapters import as_pool
from workflow_lib.pools.members import Rows
from workflow_lib.pools.mixed import mixed_rows
from workflow_lib.pools.problems import build_problem


def far_apart(seed, classes, rows=20):
    """Classes 100 apart, with a column of category codes and one of gaps."""
    rng = np.random.default_rng(seed)
    y = np.repeat(classes, rows)
    X = 100.0 * y[:, None] + rng.random((len(y), 4))
    X[:, 0] = 100 * y + rng.integers(2, size=len(y))
    X[::5, 3] = np.nan
    return Rows(X), y


def mixed_of(members, X, y):
    return build_problem(as_pool(members), (Rows(X), y), None, {"mixed"}).mixed


def test_rows_are_new_but_stay_among_the_neighbours_of_their_label():
    rows, y = mixed_rows(far_apart(0, [0, 1, 2]), np.array([1, 1, 1, 1e-12]))
    X = rows.float32
    assert np.bincount(y) == pytest.approx([667] * 3, abs=20)
    assert np.abs(X[:, :3] - 100 * y[:, None] - 0.5).max() < 1.4
    assert set(X[:, 0]) == {0, 1, 100, 101, 200, 201}
    assert len(set(X[:, 1])) > 1800
    assert np.isnan(X).mean(axis=0) == pytest.approx([0, 0, 0, 0.2], abs=0.05)


@pytest.mark.parametrize(("rows", "made"), [(1, False), (2, True), (1000, True), (1001, False)])
def test_they_are_made_only_where_validation_rows_are_few(rows, made):
    assert (mixed_of(fitted_trees(0), *noisy_rows(1, rows)) is not None) == made


def test_they_are_not_made_for_other_members_or_for_very_wide_rows():
    X, y = noisy_rows(0)
    assert mixed_of([*fitted_trees(0), GaussianNB().fit(X, y)], X, y) is None
    wide = sparse.hstack([X, sparse.csr_matrix((len(y), 1996))]).tocsr()
    assert mixed_of(RandomForestClassifier(3).fit(wide, y), wide, y) is None


def test_auto_keeps_the_same_members_without_a_seed_and_from_any_container():
    (X, y), (X_train, y_train) = noisy_rows(1), noisy_rows(0)
    forest = RandomForestClassifier(60, random_state=0).fit(X_train, y_train)
    kept = {
        tuple(prune(forest, held(X), y, train=(held(X_train), y_train)).selected_)
        for held in (np.array, np.array, pd.DataFrame, sparse.csr_array, np.ndarray.tolist)
    }
    assert len(kept) == 1


def test_a_method_that_needs_them_is_told_why_there_are_none():
    class Needy(Pruner):
        needs = ("mixed",)

        def select(self, problem, rng):
            return [problem.mixed.errors.argmin()]

    assert len(prune(fitted_trees(0), *noisy_rows(1), Needy).selected_) == 1
    with pytest.raises(ValueError, match=r"Needy needs mixed rows.*many validation rows"):
        prune(fitted_trees(0), *noisy_rows(1, 1001), Needy)
