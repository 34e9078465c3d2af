"""Folds, noise, pools and study-wide keys, from the config to the scores, without Snakemake."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from tests.support.plain_loop import run_plainly
from workflow_lib.core.errors import UserError
from workflow_lib.data.dataset import Dataset
from workflow_lib.data.generators import generate
from workflow_lib.data.resampling import Design, Shares, Splitting
from workflow_lib.data.splits import make_split
from workflow_lib.pools.boosting import LEAF_ROWS, boost_pool
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.studies.registry import plan_study

Y = np.arange(150) % 3


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def dataset(groups=None):
    return Dataset(np.zeros((150, 1)), Y, ["a", "b", "c"], ["x"], np.array([False]), groups)


def scores(**config):
    given = {"datasets": ["sonar"], "splits": 2, "pool": {"size": 12}, **config}
    return pd.DataFrame(run_plainly(given)["scores"]).set_index("method")


@pytest.mark.parametrize("groups", [None, np.random.default_rng(0).integers(25, size=150)])
def test_each_row_is_tested_once_per_repeat_and_no_group_straddles_parts(groups):
    how = Splitting(0, Shares(), folds=5)
    splits = [make_split(dataset(groups), "d", number, how).rows for number in range(10)]
    for repeat in (splits[:5], splits[5:]):
        assert sorted(np.concatenate([rows["test"] for rows in repeat])) == list(range(150))
    assert set(splits[0]["test"]) != set(splits[5]["test"])
    for rows in splits:
        assert sorted(np.concatenate(list(rows.values()))) == list(range(150))
        if groups is None:
            assert np.bincount(Y[rows["test"]]).tolist() == [10, 10, 10]
        else:
            assert sum(len(set(groups[own])) for own in rows.values()) == len(set(groups))


@pytest.mark.parametrize("folds", [None, 3])
def test_noise_changes_its_share_of_known_labels_and_no_test_label(folds):
    clean, noisy = (
        make_split(dataset(), "d", 1, Splitting(0, Shares(), None, folds, noise))
        for noise in (0, 0.2)
    )
    for part, share in (("train", 0.2), ("validation", 0.2), ("test", 0)):
        assert noisy.rows[part].tolist() == clean.rows[part].tolist()
        assert np.mean(noisy.part(part).y != clean.part(part).y) == pytest.approx(share, abs=0.01)


def test_folds_of_stored_votes_are_one_data_set_with_the_folds_ratio():
    rng = np.random.default_rng(0)
    for fold in range(4):
        np.savez(f"{fold}.npz", y=Y, predictions=rng.integers(3, size=(5, 150)))
    files = [f"{fold}.npz" for fold in range(4)]
    config = {"datasets": {"d": {"votes": files, "test_votes": files[::-1]}}, "methods": ["all"]}
    assert scores(**config)["split"].tolist() == [0, 1, 2, 3]
    assert plan_study(config).of_rule("statistics")[0].settings.designs == {"d": Design(1 / 3, 4)}


def test_a_study_wide_size_and_voting_yield_to_a_methods_own():
    methods = {"all": {}, "cp": {}, "pool_order": {}, "kappa": {"params": {"size": 3}}}
    found = scores(methods=methods, size=5, voting="average").drop("retrained_forest")
    sizes = found.groupby("method")["size"].agg(set).to_dict()
    assert sizes == {"all": {12}, "cp": {5}, "pool_order": {5}, "kappa": {3}}
    assert set(found["voting"]) == {"average"}


def test_adaboost_is_compared_with_its_whole_weighted_model():
    config = {"pool": {"kind": "adaboost", "size": 12}, "methods": ["kappa"]}
    whole = scores(**config).loc["all"]
    assert set(whole["voting"]) == {"weighted majority"} and set(whole["size"]) == {12}
    plan = plan_study({"datasets": ["sonar"], **config})
    assert plan.of_rule("statistics")[0].settings.reference == "all"


def test_adaboosts_weights_are_scikit_learns():
    # One column, so that no tie between columns is broken at random.
    X, y = generate("waveform", 200, np.random.default_rng(0))
    X, spec = X[:, [6]], PoolSpec(kind="adaboost", size=4)
    tree = DecisionTreeClassifier(min_samples_leaf=LEAF_ROWS)
    expected = AdaBoostClassifier(tree, n_estimators=4).fit(X, y).estimator_weights_
    assert boost_pool(spec, X, y, 3, np.random.default_rng(0))[1] == pytest.approx(
        expected, rel=0.05
    )


def test_a_member_may_be_a_pipeline():
    def error(*steps):
        member = {"use": "sklearn.neighbors:KNeighborsClassifier", "steps": list(steps)}
        pool = {"kind": "classifiers", "size": 3, "members": [member]}
        return scores(datasets=["wine"], pool=pool, methods=["all"])["test_error"]["all"].mean()

    assert error({"use": "sklearn.preprocessing:StandardScaler"}) < 0.12 < 0.2 < error()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"splits": 10**6}, "1,000,000 splits are over the limit of 10,000"),
        ({"pool": {"size": 10**7}}, "over the limit of 100,000"),
        ({"resampling": {"kind": "cross_validation", "repeats": 10**6}}, "The limit is 10,000"),
        (
            {
                "splits": 10_000,
                "splits_per_job": 1,
                "methods": {"cp": {"sweep": {"size": [*range(1, 12)]}}},
            },
            "200,000 jobs",
        ),
        ({"methods": {"md": {"sweep": {"size": [*range(1, 99)], "p": [0.1] * 99}}}}, "variants"),
        ({"methods": {"cp": {"sweep": {"sise": [1]}}}}, "Did you mean 'size'"),
        ({"label_noise": [0, 0.1]}, "write sweep"),
        ({"metrics": ["rmse"]}, "is for regression"),
        ({"resampling": {"folds": 3}}, "go with `kind: cross_validation`"),
        ({"resampling": {"kind": "cross_validation", "folds": 500}}, "too few rows"),
        ({"methods": ["xylophone"]}, "Choose from"),
    ],
)
def test_limits_and_mistakes_are_refused_while_planning(config, message):
    with pytest.raises(UserError, match=message):
        plan_study({"datasets": ["iris"], **config})
