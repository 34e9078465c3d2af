"""Ways in which a fitted ensemble gets misread, each on the smallest input that shows it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from workflow_lib import PrunedEnsembleClassifier, Pruner, Selection, prune
from workflow_lib.measures.contributions import feature_contributions

pytestmark = [
    pytest.mark.sklearn_compat,
    pytest.mark.filterwarnings("error::UserWarning", "ignore:.*rows are ranked worse"),
]


class Spy(Pruner):
    """Keeps every member, and the problem that it was shown."""

    uses = ("trees",)

    def select(self, problem, rng):
        self.problem = problem
        return Selection(np.arange(problem.n_members))


def problem_of(ensemble, X, y):
    spy = Spy()
    prune(ensemble, X, y, spy, train=(X, y))
    return spy.problem


def contributions(ensemble, X, y):
    """(members, rows, 1 + features): the base value, then each column's part."""
    problem = problem_of(ensemble, X, y)
    vectors = feature_contributions(problem.trees, problem.train, np.arange(len(y)))
    return vectors.toarray().reshape(problem.n_members, len(y), -1)


class Constant(ClassifierMixin, BaseEstimator):
    """Gives class 1 the same probability on every row."""

    classes_ = np.array([0, 1])

    def __init__(self, probability):
        self.probability = probability

    def predict_proba(self, X):
        return np.tile([1 - self.probability, self.probability], (len(X), 1))

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


@pytest.mark.parametrize("as_list", [False, True])
def test_labels_are_not_positions(as_list):
    X, y = make_classification(200, random_state=0)
    models = []
    for labels in map(np.array, ([0, 1], [-1, 1], [3, 11], ["no", "yes"], [False, True])):
        train, held = (X[:100], labels[y[:100]]), (X[100:], labels[y[100:]])
        if as_list:
            pool = [
                DecisionTreeClassifier(max_features=2, random_state=i).fit(*train) for i in range(9)
            ]
        else:
            pool = RandomForestClassifier(9, random_state=0).fit(*train)
        models.append(prune(pool, *held, "dep", train=train, evaluations=400, random_state=0))
        assert models[-1].selected_.tolist() == models[0].selected_.tolist()
        assert models[-1].predict(X).tolist() == labels[models[0].predict(X)].tolist()


def test_a_forests_members_answer_in_class_codes():
    y = np.repeat([1, 2, 3], 20)
    X = y[:, None] + np.random.default_rng(0).normal(0, 0.05, (60, 2))
    forest = RandomForestClassifier(8, random_state=0).fit(X, y)
    assert problem_of(forest, X, y).validation.errors.max() < 0.05
    assert prune(forest, X, y, "all").predict(X).tolist() == y.tolist()
    with pytest.raises(ValueError, match="answer in class codes"):
        prune(forest.estimators_, X, y, "all")


@pytest.mark.parametrize("columns", [{"max_features": 0.5}, {"bootstrap_features": True}])
def test_members_keep_their_own_columns(columns):
    X = np.random.default_rng(0).normal(size=(200, 6))
    y = (X[:, 5] > 0).astype(int)
    bagger = BaggingClassifier(n_estimators=12, random_state=0, **columns).fit(X[:100], y[:100])

    model = prune(bagger, X[100:], y[100:], "all")
    np.testing.assert_allclose(model.predict_proba(X), bagger.predict_proba(X))
    np.testing.assert_array_equal(model.predict(X), bagger.predict(X))

    used = np.abs(contributions(bagger, X[:100], y[:100])[:, :, 1:]).sum(axis=1) > 0
    for own, landed in zip(bagger.estimators_features_, used, strict=True):
        assert set(np.flatnonzero(landed)) <= ({5} if 5 in own else set(own))
    assert used[:, 5].any()


def test_a_member_that_never_saw_a_class():
    y = np.array(["a"] * 14 + ["b"] + ["c"] * 15)
    X = np.arange(30.0)[:, None]
    bagger = BaggingClassifier(KNeighborsClassifier(1), 20, max_samples=0.5, random_state=0)
    bagger.fit(X, y)
    blind = [i for i, member in enumerate(bagger.estimators_) if 1 not in member.classes_]
    assert blind

    seen = problem_of(bagger, X, y).validation
    for member in blind:
        assert not seen.probabilities.of(member)[:, 1].any()
        assert seen.probabilities.of(member)[-1].tolist() == [0, 0, 1]
        assert seen.predictions[member, -1] == 2
    model = prune(bagger, X, y, "all", voting="average")
    np.testing.assert_allclose(model.predict_proba(X), bagger.predict_proba(X))


def test_column_names():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["p", "q", "r"])
    y = X["p"] > 0
    forest = RandomForestClassifier(5, random_state=0).fit(X, y)
    trees = [DecisionTreeClassifier().fit(X, y)]
    models = [prune(pool, X, y, "all") for pool in (forest, trees)]
    models.append(PrunedEnsembleClassifier(forest, "all").fit(X, y))
    backwards, named = X[["r", "q", "p"]], r"\['p', 'q', 'r'\], got \['r', 'q', 'p'\]"

    for model in models:
        assert model.score(X, y) > 0.8
        with pytest.raises(ValueError, match=named):
            model.predict(backwards)
        with pytest.raises(ValueError, match=r"lacks \['q'\] and adds \['Q'\]"):
            model.predict(X.rename(columns={"q": "Q"}))
        with pytest.warns(UserWarning, match="cannot be checked"):
            model.predict(X.to_numpy())
    with pytest.raises(ValueError, match=named):
        prune(forest, backwards, y, "all")
    with pytest.raises(ValueError, match=named):
        prune(forest, X, y, "dep", train=(backwards, y))


@pytest.mark.parametrize("weight", [1, 2])
def test_node_values_are_shares(weight):
    X, y = np.arange(4.0)[:, None], np.array([0, 0, 0, 1])
    tree = DecisionTreeClassifier().fit(X, y, sample_weight=np.full(4, weight))
    assert contributions([tree], X, y)[0, 3].tolist() == [0.25, 0.75]


def test_votes_are_not_probabilities():
    members, X, y = [Constant(0.6), Constant(0.6), Constant(0)], np.zeros((2, 1)), [0, 1]
    majority, average = (prune(members, X, y, "all", voting=v) for v in ("majority", "average"))
    assert (majority.voting_, majority.predict(X).tolist()) == ("majority", [1, 1])
    assert (average.voting_, average.predict(X).tolist()) == ("average", [0, 0])
    np.testing.assert_allclose(majority.predict_proba(X)[0], [1 / 3, 2 / 3])
    np.testing.assert_allclose(average.predict_proba(X)[0], [0.6, 0.4])


@pytest.mark.parametrize("voting", ["majority", "average"])
@pytest.mark.parametrize("weights", [None, [0.1, 0.2, 0.3, 0.3, 0.1, 0.2]])
def test_the_export_follows_the_voting_rule(voting, weights):
    class Fixed(Pruner):
        needs = ("probabilities",)

        def select(self, problem, rng):
            return Selection([5, 1, 7, 2, 0, 3], weights, voting)

    X, y = make_classification(400, n_informative=4, n_classes=3, flip_y=0.3, random_state=0)
    forest = ExtraTreesClassifier(8, min_samples_leaf=2, random_state=0).fit(X[:80], y[:80])
    before = forest.predict_proba(X)
    model = prune(forest, X, y, Fixed)

    answers = np.array([forest.estimators_[i].predict_proba(X) for i in model.selected_])
    answers = np.eye(3)[answers.argmax(axis=2)] if voting == "majority" else answers
    expected = np.average(answers, axis=0, weights=weights)
    for classifier in (model, model.to_forest()):
        np.testing.assert_allclose(classifier.predict_proba(X), expected, atol=1e-9)
        np.testing.assert_array_equal(classifier.predict(X), expected.round(9).argmax(axis=1))
    np.testing.assert_array_equal(forest.predict_proba(X), before)


@pytest.mark.parametrize("method", ["reduce_error", "auto"])
def test_greedy_search_returns_its_best_set(method):
    X, y = np.arange(20.0)[:, None], np.arange(20) % 2
    wrong, perfect = (DecisionTreeClassifier().fit(X, labels) for labels in (1 - y, y))
    model = prune([wrong, wrong, perfect, wrong, wrong], X[:19] + 0.1, y[:19], method)
    assert model.selected_.tolist() == [2]


def test_clone_keeps_a_frozen_pool(monkeypatch):
    X, y = make_classification(200, random_state=0)
    forest = RandomForestClassifier(10, random_state=0).fit(X[:100], y[:100])
    trees, before = list(forest.estimators_), forest.predict_proba(X)
    monkeypatch.setattr(RandomForestClassifier, "fit", lambda *_: pytest.fail("refitted"))

    pruning = PrunedEnsembleClassifier(FrozenEstimator(forest), "reduce_error")
    search = GridSearchCV(pruning, {"size": [3, 5]}, cv=2, error_score="raise")
    best = search.fit(X[100:], y[100:]).best_estimator_

    assert best.estimators_ == [trees[i] for i in best.selected_]
    assert len(best.selected_) == search.best_params_["size"]
    assert forest.estimators_ == trees
    np.testing.assert_array_equal(forest.predict_proba(X), before)


def test_an_exported_forest_has_no_stale_counts():
    X, y = make_classification(120, random_state=0)
    forest = RandomForestClassifier(20, oob_score=True, random_state=0).fit(X, y)
    plain = prune(forest, X, y, "reduce_error", size=5).to_forest()
    assert type(plain) is RandomForestClassifier
    assert plain.n_estimators == len(plain.estimators_) == 5
    assert not hasattr(plain, "oob_score_") and not hasattr(plain, "oob_decision_function_")
    assert plain.feature_importances_.sum() == pytest.approx(1)
    assert b"workflow_lib" not in pickle.dumps(plain)
    assert forest.n_estimators == 20 and hasattr(forest, "oob_score_")


def every_path(X, y, row):
    """What each way through the library predicts for one row."""
    forest = RandomForestClassifier(1, bootstrap=False).fit(X, y)
    for pool in (forest, [DecisionTreeClassifier().fit(X, y)]):
        yield problem_of(pool, row, [0]).validation.predictions[0, 0]
        for voting in ("majority", "average"):
            yield prune(pool, X, y, "all", voting=voting).predict(row)[0]
    yield prune(forest, X, y, "all").to_forest().predict(row)[0]


@pytest.mark.parametrize("label", [0, 1])
def test_nan_goes_the_way_it_was_taught(label):
    X = np.array([np.nan] * 8 + list(range(12)))[:, None]
    y = np.array([label] * 8 + [0] * 6 + [1] * 6)
    nullable = pd.DataFrame([[pd.NA]], dtype="Float64")
    assert {*every_path(X, y, [[np.nan]]), *every_path(X, y, nullable)} == {label}


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, sparse.csr_array, list])
def test_thresholds_are_compared_in_float32(container):
    assert set(every_path([[0.0], [1.0]], [0, 1], container([[0.5 + 1e-9]]))) == {0}
