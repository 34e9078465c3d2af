import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.base import clone

from workflow_lib.core.errors import UserError
from workflow_lib.core.voting import class_counts
from workflow_lib.data.generators import generate
from workflow_lib.pools.members import Rows
from workflow_lib.pools.spec import KINDS, PoolSpec
from workflow_lib.pools.training import train_pool

TREE_KINDS = [kind for kind in KINDS if kind not in ("classifiers", "adaboost")]
X, Y = generate("waveform", 150, np.random.default_rng(0))
X_TEST, Y_TEST = generate("waveform", 400, np.random.default_rng(1))


def trained(kind, size=10, X=X, y=Y, **spec):
    return train_pool(PoolSpec(kind=kind, size=size, **spec), X, y, 4, np.random.default_rng(0))


def votes(pool, X):
    return np.array([member.predict(Rows(X)) for member in pool.members])


@pytest.mark.parametrize("kind", TREE_KINDS)
def test_the_vote_beats_the_average_member(kind):
    given = votes(trained(kind, 101 if kind == "randomised_outputs" else 31)[0], X_TEST)
    error = np.mean(class_counts(given, 4).argmax(axis=1) != Y_TEST)
    assert error < min(0.28, np.mean(given != Y_TEST) - 0.03)


@pytest.mark.parametrize("kind", TREE_KINDS)
def test_a_larger_pool_starts_with_the_smaller_one(kind):
    small, large = (votes(trained(kind, size)[0], X_TEST) for size in (3, 6))
    np.testing.assert_array_equal(small, large[:3])


@pytest.mark.parametrize("kind", TREE_KINDS)
def test_missing_values_and_absent_classes(kind):
    y = np.repeat([1, 3], 100)
    holes = np.where(y[:, None] == 1, np.nan, np.random.default_rng(0).random((200, 4)))
    given = votes(trained(kind, 21, holes, y)[0], holes)
    assert set(given.ravel()) == {1, 3}
    assert np.mean(class_counts(given, 4).argmax(axis=1) == y) > 0.95


@pytest.mark.parametrize(
    ("kind", "share"),
    [
        ("random_forest", 1 / np.e),
        ("bagging", 1 / np.e),
        ("subbagging", 0.5),
        ("extra_trees", 0),
        ("random_subspaces", 0),
        ("randomised_splits", 0),
    ],
)
def test_out_of_bag_rows_are_the_only_ones_that_a_full_tree_gets_wrong(kind, share):
    pool, out_of_bag = trained(kind)
    assert out_of_bag.mean() == pytest.approx(share, abs=0.03)
    assert not ((votes(pool, X) != Y) & ~out_of_bag).any()
    seen = [member.estimator.tree_.n_node_samples[0] for member in pool.members]
    assert seen == (~out_of_bag).sum(axis=1).tolist()


def test_a_tree_can_be_refitted_from_its_own_seed():
    for member in trained("extra_trees")[0].members:
        again = clone(member.estimator).fit(X, Y)
        np.testing.assert_array_equal(again.tree_.threshold, member.estimator.tree_.threshold)


def test_shares():
    unseen = trained("subbagging", share=0.2)[1]
    assert np.abs(np.bincount(Y[~unseen[0]]) - 0.2 * np.bincount(Y)).max() < 1
    subspaces = trained("random_subspaces", share=1 / 3)[0].members
    assert {len(set(member.columns)) for member in subspaces} == {7}
    for share, switched in ((None, 60), (0.1, 15)):
        pool = trained("class_switching", share=share)[0]
        assert set((votes(pool, X) != Y).sum(axis=1)) == {switched}


def test_shares_that_mean_nothing_are_refused():
    with pytest.raises(UserError, match=r"below 0\.667"):
        trained("class_switching", share=0.7)
    with pytest.raises(ValidationError, match="no meaning"):
        PoolSpec(kind="bagging", share=0.5)
