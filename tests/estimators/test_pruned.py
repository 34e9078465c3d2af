"""`PrunedEnsembleClassifier` as a scikit-learn estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    AdaBoostClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from workflow_lib import PrunedEnsembleClassifier, Pruner, prune

pytestmark = pytest.mark.sklearn_compat

X, Y = make_classification(200, 6, random_state=0)


@parametrize_with_checks(
    [
        PrunedEnsembleClassifier(RandomForestClassifier(5)),
        PrunedEnsembleClassifier([GaussianNB(), DecisionTreeClassifier()], "reduce_error"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


class Recording(GaussianNB):
    """Remembers which rows it was fitted on and asked about, by their first column."""

    def fit(self, X, y):
        self.fitted_on_ = set(X[:, 0])
        return super().fit(X, y)

    def predict(self, X):
        self.asked_about_ = set(X[:, 0])
        return super().predict(X)


@pytest.mark.parametrize("share", [0.1, 0.25, 0.9])
def test_the_split_is_disjoint_and_stratified_and_loses_no_class(share):
    y = np.array([0] * 60 + [1] + [2] * 39)
    rows = np.arange(100.0)[:, None]
    model = PrunedEnsembleClassifier([Recording()], "all", validation_fraction=share)
    member = model.fit(rows, y).estimators_[0]
    assert member.asked_about_ == set(range(100)) - member.fitted_on_
    held = np.bincount(y[[int(row) for row in member.asked_about_]])
    np.testing.assert_allclose(held, [60 * share, 0, 39 * share], atol=1)
    assert model.classes_.tolist() == [0, 1, 2]


def test_one_seed_fixes_everything_and_the_given_estimator_stays_unfitted():
    forest = RandomForestClassifier(8)
    first, again, other = (
        PrunedEnsembleClassifier(forest, "random", size=4, random_state=seed).fit(X, Y)
        for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first.predict_proba(X), again.predict_proba(X))
    assert not np.array_equal(first.predict_proba(X), other.predict_proba(X))
    assert forest.random_state is None and not hasattr(forest, "estimators_")


def test_in_a_pipeline_and_a_search():
    step = PrunedEnsembleClassifier(
        RandomForestClassifier(8), "dep", method_params={"evaluations": 200}, random_state=0
    )
    grid = {
        "prunedensembleclassifier__size": [1, 3],
        "prunedensembleclassifier__estimator__max_depth": [2],
    }
    search = GridSearchCV(make_pipeline(StandardScaler(), step), grid, cv=2, error_score="raise")
    best = search.fit(X, Y).best_estimator_[-1]
    assert len(best.estimators_) == best.size
    assert {tree.max_depth for tree in best.estimators_} == {2}
    assert search.best_score_ > 0.8


def test_around_a_pipeline_with_text_and_nan():
    frame = pd.DataFrame({"x": np.where(X[:, 0] > 1, np.nan, X[:, 0]), "town": Y.astype(str)})
    frame.index = frame.index[::-1]
    encode = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    pipeline = make_pipeline(encode, RandomForestClassifier(5))
    model = PrunedEnsembleClassifier(pipeline, "reduce_error", random_state=0).fit(frame, Y)
    assert model.score(frame, Y) == 1


@pytest.mark.parametrize(
    "freeze",
    [
        FrozenEstimator,
        lambda trees: [FrozenEstimator(tree) for tree in trees],
        lambda trees: VotingClassifier([(str(i), FrozenEstimator(t)) for i, t in enumerate(trees)]),
    ],
)
def test_frozen_members_are_pruned_on_every_row(freeze):
    trees = [DecisionTreeClassifier(max_features=1, random_state=i) for i in range(9)]
    trees = [tree.fit(X[:50], Y[:50]) for tree in trees]
    model = PrunedEnsembleClassifier(freeze(trees), "reduce_error", size=5).fit(X[50:], Y[50:])
    assert model.estimators_ == prune(trees, X[50:], Y[50:], "reduce_error", size=5).estimators_


def test_a_frozen_pool_lends_half_of_the_rows_to_a_method_that_needs_training_rows():
    class Halves(Pruner):
        needs = ("train",)

        def select(self, problem, rng):
            self.rows = problem.train.n_rows, problem.validation.n_rows
            return [0]

    method, forest = Halves(), RandomForestClassifier(3).fit(X, Y)
    PrunedEnsembleClassifier(FrozenEstimator(forest), method).fit(X, Y)
    assert method.rows == (100, 100)


def test_the_dropped_members_are_not_pickled():
    whole, fifth = (
        PrunedEnsembleClassifier(RandomForestClassifier(30), "random", size=size, random_state=0)
        for size in (30, 6)
    )
    assert len(pickle.dumps(fifth.fit(X, Y))) < 0.3 * len(pickle.dumps(whole.fit(X, Y)))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"estimator": AdaBoostClassifier()}, "AdaBoostClassifier is a boosting"),
        ({"estimator": RandomForestRegressor()}, "is a regressor"),
        ({"validation_fraction": 1}, "between 0 and 1"),
        ({"validation_fraction": 0.001}, "too few rows"),
        ({"size": 3, "method_params": {"size": 4}}, "size is given twice"),
        ({"method": "kapa"}, "Did you mean 'kappa'"),
        ({"voting": "soft"}, "unknown voting rule"),
    ],
)
def test_mistakes_are_refused_before_training(params, message, monkeypatch):
    for kind in (AdaBoostClassifier, RandomForestRegressor, RandomForestClassifier):
        monkeypatch.setattr(kind, "fit", lambda *_: pytest.fail("trained"))
    with pytest.raises(ValueError, match=message):
        PrunedEnsembleClassifier(**params).fit(X, Y)
