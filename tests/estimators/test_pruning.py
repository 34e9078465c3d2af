"""`prune` on each kind of ensemble and input, against the ensemble's own predictions."""

import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from workflow_lib import Pruner, Selection, prune

pytestmark = [
    pytest.mark.sklearn_compat,
    pytest.mark.filterwarnings("error::UserWarning", "ignore:With .* rows are ranked worse"),
]

X, CODES = make_classification(300, 8, n_informative=5, n_classes=3, random_state=0)
Y = np.array(["low", "high", "mid"])[CODES]
FRAME = pd.DataFrame(X, columns=list("abcdefgh"))
TRAIN, HELD = (X[:150], Y[:150]), (X[150:], Y[150:])


def small_forest(size=6):
    return ensemble.RandomForestClassifier(size, min_samples_leaf=3, random_state=0)


def voter(**params):
    members = [("nb", GaussianNB()), ("gone", "drop"), ("lr", LogisticRegression())]
    return ensemble.VotingClassifier([*members, ("rf", small_forest())], **params)


@pytest.fixture(scope="module")
def forest():
    return small_forest(40).fit(*TRAIN)


ENSEMBLES = {
    "forest": small_forest(),
    "extra trees": ensemble.ExtraTreesClassifier(6, max_depth=4),
    "bagged subspaces": ensemble.BaggingClassifier(GaussianNB(), 6, max_features=3),
    "soft voting": voter(voting="soft"),
    "hard voting": voter(),
    "equal weights": voter(voting="soft", weights=[2, 9, 2, 2]),
    "pipeline": make_pipeline(StandardScaler(), "passthrough", make_pipeline(small_forest())),
    "search": GridSearchCV(small_forest(), {"max_depth": [2, 3]}, cv=2),
}


@pytest.mark.parametrize("rows", [X, FRAME], ids=["array", "frame"])
@pytest.mark.parametrize("kind", ENSEMBLES)
def test_kept_whole_it_is_the_original(kind, rows):
    original = clone(ENSEMBLES[kind]).fit(rows[:150], Y[:150])
    voting = "majority" if kind == "hard voting" else "average"
    model = prune(FrozenEstimator(original), rows[150:], Y[150:], "all", voting=voting)
    model = pickle.loads(pickle.dumps(model))
    assert model.n_features_in_ == 8
    np.testing.assert_array_equal(model.classes_, original.classes_)
    if voting == "average":
        np.testing.assert_allclose(model.predict_proba(rows), original.predict_proba(rows))
    else:
        np.testing.assert_array_equal(model.predict(rows), original.predict(rows))


def test_a_voter_of_frozen_members_answers_in_labels():
    members = [GaussianNB().fit(X, CODES + 1), KNeighborsClassifier(1).fit(X, CODES + 1)]
    named = [(str(i), FrozenEstimator(member)) for i, member in enumerate(members)]
    original = ensemble.VotingClassifier(named, voting="soft").fit(X, CODES + 1)
    model = prune(original, X, CODES + 1, "most_accurate", size=1)
    np.testing.assert_array_equal(model.predict(X), CODES + 1)


def test_a_list_whose_members_know_different_classes():
    members = [GaussianNB().fit(X[unseen != Y], Y[unseen != Y]) for unseen in ("high", "low")]
    expected = np.zeros((300, 3))
    expected[:, [1, 2]] += members[0].predict_proba(X) / 2
    expected[:, [0, 2]] += members[1].predict_proba(X) / 2
    model = prune(members, X, Y, "all", voting="average")
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-7)


def test_a_pipeline_takes_text_columns_in_any_order():
    frame = FRAME.assign(town=np.where(CODES == 1, "Oslo", "Bern"))
    encode = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    pipeline = make_pipeline(encode, small_forest()).fit(frame, Y)
    model = prune(pipeline, frame, Y, "dep", train=(frame, Y), size=2, evaluations=200)
    shuffled = frame[frame.columns[::-1]]
    np.testing.assert_array_equal(model.predict(shuffled), model.to_forest().predict(frame))
    assert list(model.feature_names_in_) == list(frame.columns)


def test_documents_as_rows():
    texts, labels = ["good fine", "bad poor", "fine", "poor"], ["+", "-", "+", "-"]
    members = [make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, labels)]
    trees = ensemble.ExtraTreesClassifier(3, random_state=0)
    for pool in (members, make_pipeline(CountVectorizer(), trees).fit(texts, labels)):
        assert prune(pool, texts, labels, "all").predict(texts).tolist() == labels


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("member", [None, LogisticRegression()])
def test_sparse_rows_equal_dense_rows(layout, member):
    dense = np.where(X > 0.5, X, 0)
    bagger = ensemble.BaggingClassifier(member, 6, max_features=5, random_state=0).fit(dense, Y)
    expected, model = (prune(bagger, rows, Y, "kappa", size=3) for rows in (dense, layout(dense)))
    np.testing.assert_array_equal(model.selected_, expected.selected_)
    np.testing.assert_array_equal(model.predict(layout(dense)), expected.predict(dense))


def test_sparse_rows_with_wide_indices(forest):
    wide = sparse.csr_array(X)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    model = prune(forest, X, Y, "all")
    np.testing.assert_array_equal(model.predict(wide), model.predict(X))
    assert wide.indices.dtype == np.int64


@pytest.mark.parametrize("train", [None, TRAIN])
def test_the_default_method(forest, train):
    first, second = (prune(forest, *HELD, train=train, size=7, random_state=1) for _ in range(2))
    assert len(set(first.selected_)) == 7
    np.testing.assert_array_equal(first.selected_, second.selected_)
    assert first.score(*HELD) > forest.score(*HELD) - 0.05


def test_the_pickle_shrinks_in_proportion(forest):
    class Talkative(Pruner):
        def select(self, problem, rng):
            notes = {"evaluations": 4, "votes": problem.validation.predictions, "problem": problem}
            return Selection([3, 0, 9, 5], diagnostics=notes)

    model = prune(forest, *HELD, Talkative)
    assert model.diagnostics_ == {"evaluations": 4}
    assert model.estimators_ == [forest.estimators_[i] for i in (3, 0, 9, 5)]
    assert len(pickle.dumps(model)) < len(pickle.dumps(model.estimators_)) + 2000
    assert len(pickle.dumps(model)) < 0.13 * len(pickle.dumps(forest))


def test_the_result_is_a_fitted_classifier(forest):
    model = prune(forest, *HELD, "reduce_error", size=9)
    assert is_classifier(model)
    assert CalibratedClassifierCV(FrozenEstimator(model)).fit(*HELD).score(*HELD) > 0.5
    again = prune(model, *HELD, "reduce_error", size=3)
    assert set(again.estimators_) < set(model.estimators_)
    assert again.to_forest().n_estimators == 3
    with pytest.raises(ValueError, match="cannot be fitted again"):
        clone(model).fit(*TRAIN)
    with pytest.raises(ValueError, match="to_forest needs"):
        prune([forest], *HELD, "all").to_forest()


def test_a_method_may_be_a_function(forest):
    model = prune(forest, *HELD, lambda state, sign: sign * state.votes.errors, sign=-1, size=4)
    errors = [np.mean(forest.classes_[t.predict(X[150:]).astype(int)] != Y[150:]) for t in forest]
    assert model.selected_.tolist() == np.argsort(errors, kind="stable")[:4].tolist()


def test_selection_follows_the_voting_rule_or_says_that_it_does_not(forest):
    class Either(Pruner):
        needs = ("probabilities",)

        def __init__(self, voting="majority"):
            self.voting = voting

        def select(self, problem, rng):
            return Selection([int(self.voting == "average")], voting=self.voting)

    assert prune(forest, *HELD, Either, voting="average").selected_.tolist() == [1]
    with pytest.warns(UserWarning, match="selects members for voting='majority'"):
        assert prune(forest, *HELD, Either(), voting="average").voting_ == "average"


def test_a_rare_unseen_class_is_left_out_with_a_warning(forest):
    labels = np.concatenate([["new", "new"], Y[152:]])
    with pytest.warns(UserWarning, match=r"\['new'\] in 2 of its rows"):
        model = prune(forest, X[150:], labels, "reduce_error")
    expected = prune(forest, X[152:], Y[152:], "reduce_error")
    np.testing.assert_array_equal(model.selected_, expected.selected_)
    np.testing.assert_array_equal(model.classes_, forest.classes_)


def test_an_unseen_class_is_not_taken_for_class_codes():
    trees = [DecisionTreeClassifier().fit(X, CODES)]
    rows = np.concatenate([np.flatnonzero(CODES > 0), [0]])
    with pytest.warns(UserWarning, match=r"\[7\] in 1 of its rows"):
        assert prune(trees, X[rows], [*CODES[rows[:-1]], 7], "all").score(X, CODES) == 1


@pytest.mark.parametrize("form", [list, pd.Series, pd.Categorical, pd.DataFrame])
def test_labels_in_any_container(forest, form):
    expected = prune(forest, *HELD, "reduce_error").selected_
    np.testing.assert_array_equal(
        prune(forest, X[150:], form(Y[150:]), "reduce_error").selected_, expected
    )


def test_probabilities_that_are_not_finite_become_the_vote():
    class Overflowing(GaussianNB):
        def predict_proba(self, X):
            return np.full((len(X), 3), np.nan)

    member = Overflowing().fit(X, Y)
    model = prune([member], X, Y, "all", voting="average")
    np.testing.assert_array_equal(model.predict(X), member.predict(X))


TWO_OUTPUTS = np.column_stack([CODES, CODES])
REFUSED = [
    (lambda: ensemble.RandomForestRegressor(2).fit(X, CODES), "RandomForestRegressor is a regr"),
    (lambda: ensemble.BaggingRegressor(), "BaggingRegressor is a regressor"),
    (lambda: ensemble.AdaBoostClassifier(), "AdaBoostClassifier is a boosting"),
    (lambda: ensemble.GradientBoostingClassifier(), "GradientBoostingClassifier is a boosting"),
    (lambda: make_pipeline(ensemble.HistGradientBoostingClassifier()), "Hist.* is a boosting"),
    (lambda: ensemble.StackingClassifier([("nb", GaussianNB())]), "StackingClassifier is a stack"),
    (lambda: small_forest().fit(X, TWO_OUTPUTS), "RandomForestClassifier has several outputs"),
    (lambda: MultiOutputClassifier(GaussianNB()), "MultiOutputClassifier has several outputs"),
    (lambda: [DecisionTreeClassifier().fit(X, TWO_OUTPUTS)], "member 0 .* several outputs"),
    (lambda: voter(weights=[1, 1, 2, 1]).fit(X, Y), r"weights \[1, 1, 2, 1\]"),
    (lambda: GaussianNB().fit(X, Y), "GaussianNB is not an ensemble"),
    (lambda: ensemble.RandomForestClassifier, "RandomForestClassifier is a class"),
    (list, "empty"),
    (lambda: [GaussianNB().fit(X, Y), Ridge()], r"member 1 \(Ridge\) is a regressor"),
    (lambda: [("nb", GaussianNB())], r"member 0 \(tuple\) is not a classifier"),
    (lambda: [GaussianNB().fit(X, Y), GaussianNB().fit(X, CODES)], "text labels and others"),
    (lambda: [GaussianNB().fit(X[:, :n], Y) for n in (8, 7)], "member 1 on a width of 7"),
    (lambda: [GaussianNB().fit(FRAME[[*c]], Y) for c in ("ab", "ba")], r"columns \['b', 'a'\]"),
]


@pytest.mark.parametrize(("make", "message"), REFUSED)
def test_unsupported_ensembles_are_refused_by_name(make, message):
    with pytest.raises(ValueError, match=message):
        prune(make(), X, Y, "all")


@pytest.mark.parametrize("unfitted", [small_forest(), [GaussianNB()]])
def test_unfitted_ensembles_are_refused(unfitted):
    with pytest.raises(NotFittedError):
        prune(unfitted, X, Y, "all")


def test_the_advice_for_weighted_voters_works():
    weighted = voter(weights=[1, 1, 2, 1]).fit(X, Y)
    assert len(prune(deepcopy(weighted).set_params(weights=None), X, Y, "all").selected_) == 3


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"y": CODES}, r"knows only \['high', 'low', 'mid'\]"),
        ({"y": np.where(Y == "mid", "mid", "other")}, "Use the labels"),
        ({"y": [None, *Y[1:]]}, "missing labels"),
        ({"y": pd.Series([pd.NA, *Y[1:]], dtype="string")}, "missing labels"),
        ({"y": Y[1:]}, "300 rows and y has 299"),
        ({"y": TWO_OUTPUTS}, "several outputs"),
        ({"X": X[:, 1:]}, "X has 7 features"),
        ({"X": X[:, 0]}, "Reshape your data"),
        ({"X": X[:0], "y": Y[:0]}, "0 sample"),
        ({"X": np.where(X > 3, np.inf, X)}, "infinity"),
        ({"X": np.full((300, 8), "text")}, "the trees cannot take X"),
        ({"method": "dep"}, r"train=\(X_train, y_train\)"),
        ({"method": "dep", "train": X}, "train must be the pair"),
        ({"method": "kapa"}, "Did you mean 'kappa'"),
        ({"sise": 3}, "Did you mean 'size'"),
        ({"size": 41}, "only 40 members"),
        ({"size": 0}, "size"),
        ({"voting": "soft"}, "unknown voting rule 'soft'"),
        (
            {"ensemble": [RidgeClassifier().fit(X, Y)], "voting": "average"},
            r"member 0 \(RidgeClassifier\) has no predict_proba",
        ),
    ],
)
def test_bad_arguments_are_named(forest, changed, message):
    with pytest.raises(ValueError, match=message):
        prune(**{"ensemble": forest, "X": X, "y": Y, "method": "reduce_error", **changed})
