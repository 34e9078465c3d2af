import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from workflow_lib import EarlyStoppingClassifier, prune
from workflow_lib.core.errors import UserError
from workflow_lib.data.generators import generate
from workflow_lib.sequential.stopping import poll_votes, stopping_table

pytestmark = pytest.mark.sklearn_compat

X, Y = generate("waveform", 200, np.random.default_rng(0))
X_TEST, _ = generate("waveform", 1100, np.random.default_rng(1))  # More than a block of the walk.
LABELS = np.array(["b", "c", "a"])


def stopping(ensemble, X=X, y=Y, **params):
    return EarlyStoppingClassifier(FrozenEstimator(ensemble), **params).fit(X, y)


def replayed(ensemble, X, rule="infinite"):
    """The rule on what scikit-learn itself says each member votes."""
    members = ensemble.estimators_
    columns = getattr(ensemble, "estimators_features_", [slice(None)] * len(members))
    votes = np.array([m.predict(X[:, own]) for m, own in zip(members, columns, strict=True)])
    table = stopping_table(len(members), 0.99, rule)
    return poll_votes(votes.astype(int), len(ensemble.classes_), table)


def with_holes(X):
    return np.where(np.random.default_rng(2).random(X.shape) < 0.2, np.nan, X)


@pytest.fixture(scope="module")
def forest():
    return RandomForestClassifier(41, random_state=0).fit(X, LABELS[Y])


@pytest.mark.parametrize(
    ("ensemble", "train", "test"),
    [
        (RandomForestClassifier(30), X, X_TEST),
        (RandomForestClassifier(30, max_depth=2), X, with_holes(X_TEST)),
        (RandomForestClassifier(30), with_holes(X), with_holes(X_TEST)),
        (ExtraTreesClassifier(30), with_holes(X), with_holes(X_TEST)),
        (BaggingClassifier(None, 30, max_features=0.4, bootstrap_features=True), X, X_TEST),
        (BaggingClassifier(KNeighborsClassifier(1), 30, max_samples=4), X, X_TEST[:100]),
        (RandomForestClassifier(9, min_samples_split=1000), X, X_TEST),
    ],
)
@pytest.mark.parametrize("rule", ["infinite", "finite"])
def test_every_path_gives_the_members_own_votes(ensemble, train, test, rule):
    fitted = clone(ensemble).set_params(random_state=0).fit(train, LABELS[Y])
    model, expected = stopping(fitted, rule=rule), replayed(fitted, test, rule)
    np.testing.assert_array_equal(model.votes_used(test), expected.asked)
    np.testing.assert_array_equal(model.predict(test), fitted.classes_[expected.predictions])
    np.testing.assert_allclose(model.predict_proba(test), fitted.predict_proba(test))


def test_probabilities_ask_every_member_of_a_list_or_a_hard_vote():
    members = [("nb", GaussianNB()), ("near", KNeighborsClassifier(3))]
    members += [
        (str(seed), DecisionTreeClassifier(max_depth=2, max_features=1, random_state=seed))
        for seed in range(12)
    ]
    voter = VotingClassifier(members).fit(X, Y)
    listed = EarlyStoppingClassifier(voter.estimators_, 0.6).fit(X, Y)
    mean = np.mean([member.predict_proba(X_TEST) for member in voter.estimators_], axis=0)
    assert listed.votes_used(X_TEST).mean() < 7
    np.testing.assert_allclose(listed.predict_proba(X_TEST), mean)
    shares = np.eye(3)[voter.transform(X_TEST)].mean(axis=1)
    np.testing.assert_allclose(stopping(voter, confidence=0.6).predict_proba(X_TEST), shares)


@pytest.mark.parametrize("of_missing", [0, 1])
def test_missing_values_go_the_way_that_was_learned(of_missing):
    column = np.array([np.nan] * 8 + list(range(12)))[:, None]
    y = [of_missing] * 8 + [0] * 6 + [1] * 6
    model = EarlyStoppingClassifier(RandomForestClassifier(9, bootstrap=False)).fit(column, y)
    assert model.predict([[np.nan], [0], [11]]).tolist() == [of_missing, 0, 1]


def test_values_are_compared_as_float32():
    stump = RandomForestClassifier(1, bootstrap=False).fit([[0], [1]], [0, 1])
    assert stopping(stump, [[0]], [0]).predict([[0.5 + 1e-9], [0.5 + 1e-7]]).tolist() == [0, 1]


def test_a_threshold_between_neighbouring_floats_is_not_rounded_up():
    steps = (np.float32(1000) + np.arange(8) * np.spacing(np.float32(1000)))[:, None]
    y = np.arange(8) % 2
    tree = RandomForestClassifier(1, bootstrap=False).fit(steps, y)
    assert stopping(tree, steps, y).predict(steps).tolist() == y.tolist()


def test_members_are_not_asked_about_settled_rows():
    seen = []

    class Counting(DecisionTreeClassifier):
        def predict(self, X):
            seen.append(len(X))
            return super().predict(X)

    members = [Counting(max_features=2, random_state=seed).fit(X, Y) for seed in range(30)]
    model = EarlyStoppingClassifier(members).fit(X, Y)
    used = model.votes_used(X_TEST)
    assert sum(seen) == used.sum() < 0.8 * 30 * len(X_TEST)
    seen.clear()
    model.predict(X[:1])
    assert seen == [1] * 7


def test_containers_do_not_change_the_answer(forest):
    model = stopping(forest)
    expected, frozen = model.votes_used(X_TEST), X_TEST.astype(np.float32)
    frozen.flags.writeable = False
    for rows in (sparse.csr_matrix(X_TEST), X_TEST.tolist(), np.asfortranarray(X_TEST), frozen):
        np.testing.assert_array_equal(model.votes_used(rows), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).votes_used(X_TEST), expected)
    assert clone(model).fit(X, Y).estimator_.estimator is forest


def test_certainty_gives_the_full_vote_for_less(forest):
    model = stopping(forest, confidence=1, rule="finite")
    np.testing.assert_array_equal(model.predict(X_TEST), forest.predict(X_TEST))
    assert model.votes_used(X_TEST).min() == 21
    assert set(stopping(forest, confidence=1).votes_used(X_TEST)) == {41}


def test_pipelines_frames_and_pruned_models():
    frame = pd.DataFrame(X * 100).add_prefix("x")
    pipeline = make_pipeline(StandardScaler(), RandomForestClassifier(21, random_state=0))
    model = EarlyStoppingClassifier(pipeline).fit(frame, Y)
    assert model.score(frame, Y) > 0.98
    assert model.feature_names_in_.tolist() == list(frame)
    with pytest.raises(UserError, match="another order"):
        model.predict(frame.iloc[:, ::-1])
    pruned = prune(model.estimator_, frame, Y, method="all")
    again = EarlyStoppingClassifier(FrozenEstimator(pruned)).fit(frame, Y)
    np.testing.assert_array_equal(again.votes_used(frame), model.votes_used(frame))


@pytest.mark.parametrize("booster", [AdaBoostClassifier, GradientBoostingClassifier])
def test_boosting_is_refused(booster):
    with pytest.raises(UserError, match="boosting"):
        EarlyStoppingClassifier(booster(n_estimators=2)).fit(X, Y)
    with pytest.raises(UserError, match="boosting"):
        stopping(booster(n_estimators=2).fit(X, Y))


def test_mistakes_are_named(forest):
    for confidence in (0.5, 99, np.nan, "0.99", True):
        with pytest.raises(UserError, match="confidence"):
            stopping(forest, confidence=confidence)
    with pytest.raises(UserError, match="'finite'"):
        stopping(forest, rule="Finite")
    with pytest.raises(UserError, match="21 features"):
        stopping(forest).predict(X[:, :5])
    for too_large in (np.inf, -np.inf, 1e39):
        with pytest.raises(UserError, match="infinity"), np.errstate(over="ignore"):
            stopping(forest).predict(np.full((1, 21), too_large))
    with pytest.raises(UserError, match=r"Reshape|2D"):
        stopping(forest).predict(X[0])


def test_an_array_for_a_forest_with_column_names_is_warned_about():
    frame = pd.DataFrame(X).add_prefix("x")
    model = EarlyStoppingClassifier(RandomForestClassifier(3)).fit(frame, Y)
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(X)


def test_scikit_learn_conventions():
    check_estimator(EarlyStoppingClassifier(RandomForestClassifier(5, random_state=0)))
