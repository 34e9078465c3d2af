import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

from workflow_lib import AdequateSizeClassifier, adequate_size, difficult_instances
from workflow_lib.core.errors import UserError
from workflow_lib.data.generators import generate
from workflow_lib.sequential.sizing import size_for_rows

pytestmark = pytest.mark.sklearn_compat

X, Y = generate("twonorm", 120, np.random.default_rng(0))
X_TEST, Y_TEST = generate("twonorm", 500, np.random.default_rng(1))
LABELS = np.array(["no", "yes"])


@pytest.fixture(scope="module")
def forest():
    return RandomForestClassifier(101, oob_score=True, random_state=0).fit(X, LABELS[Y])


def test_difficult_rows_are_those_that_the_binomial_test_cannot_decide(forest):
    found = difficult_instances(forest, X_TEST)
    votes = np.rint(101 * forest.predict_proba(X_TEST)[:, 0]).astype(int)
    expected = {own: stats.binomtest(own, 101).pvalue for own in set(votes)}
    np.testing.assert_allclose(found["p_value"], [expected[own] for own in votes])
    np.testing.assert_array_equal(found["difficult"], (votes >= 41) & (votes <= 60))
    np.testing.assert_array_equal(found["leader"], forest.predict(X_TEST))
    errors = (found["leader"] != LABELS[Y_TEST]).groupby(found["difficult"]).mean()
    assert errors[True] > 5 * errors[False]


def test_a_frame_keeps_its_index_and_a_tie_is_difficult():
    frame = pd.DataFrame({"x": [1, 2, 3]}, index=["u", "v", "v"])
    members = [
        DummyClassifier(strategy="constant", constant=label).fit(frame, [3, 7, 11])
        for label in (11, 11, 7, 7, 3)
    ]
    found = difficult_instances(members, frame)
    assert found.index.tolist() == ["u", "v", "v"]
    assert found.iloc[0].tolist() == [1, True, 7, 2, 2]


def test_adequate_size_comes_from_the_forests_votes(forest):
    size = adequate_size(forest, X_TEST)
    assert type(size) is int
    assert size == size_for_rows(forest.predict_proba(X_TEST), 0.99, 10**6)
    assert adequate_size(forest, X_TEST, 0.95) < size < adequate_size(forest, X_TEST, 0.995)


def test_out_of_bag_votes_are_scikit_learns(forest):
    expected = size_for_rows(forest.oob_decision_function_, 0.95, 10**6)
    assert adequate_size(forest, X, 0.95, out_of_bag=True) == expected
    for rows in (X[:50], X_TEST):
        with pytest.raises(UserError, match="training rows"):
            adequate_size(forest, rows, out_of_bag=True)
    with pytest.raises(UserError, match="bootstrap=True"):
        adequate_size(ExtraTreesClassifier(3).fit(X, Y), X, out_of_bag=True)


def test_tied_votes_give_the_cap_and_a_warning():
    members = [DummyClassifier(strategy="constant", constant=c).fit(X, Y) for c in (0, 1)]
    with pytest.warns(ConvergenceWarning, match="tied on 120 of 120"):
        assert adequate_size(members, X, max_size=777) == 777


@pytest.mark.parametrize(
    ("estimator", "X_val"),
    [(None, None), (BaggingClassifier(max_features=0.3), None), (ExtraTreesClassifier(), X_TEST)],
)
def test_a_grown_ensemble_comes_as_near_a_larger_one_as_promised(estimator, X_val):
    model = AdequateSizeClassifier(estimator, 0.95, random_state=0).fit(X, LABELS[Y], X_val=X_val)
    assert model.converged_
    assert len(model.estimator_.estimators_) == model.estimator_.n_estimators == model.n_estimators_
    np.testing.assert_array_equal(model.estimator_.predict(X_TEST), model.predict(X_TEST))
    larger = type(model.estimator_)(**model.estimator_.get_params(deep=False))
    larger.set_params(n_estimators=301, random_state=1).fit(X, LABELS[Y])
    assert 0.02 < np.mean(larger.predict(X_TEST) != model.predict(X_TEST)) < 0.09


def test_growth_goes_past_the_first_hundred_and_ends_at_the_cap():
    with pytest.warns(ConvergenceWarning, match="max_size=130"):
        model = AdequateSizeClassifier(confidence=0.999, max_size=130, random_state=0).fit(X, Y)
    assert (model.n_estimators_, model.n_grown_, model.converged_) == (130, 130, False)
    assert len({tree.random_state for tree in model.estimator_}) == 130


def test_banfields_rule_keeps_a_size_from_the_block_before_the_last():
    model = AdequateSizeClassifier(rule="banfield", random_state=0).fit(X, LABELS[Y])
    assert model.n_grown_ - 40 < model.n_estimators_ <= model.n_grown_ - 20
    assert model.score(X_TEST, LABELS[Y_TEST]) > 0.9


def test_mistakes_are_named(forest):
    booster = AdaBoostClassifier(n_estimators=2).fit(X, Y)
    for call, words in [
        (lambda: difficult_instances(booster, X), "boosting"),
        (lambda: difficult_instances(forest, X, significance=5), "significance"),
        (lambda: adequate_size(booster, X), "boosting"),
        (lambda: adequate_size(forest, X, confidence=1), "confidence"),
        (lambda: AdequateSizeClassifier(booster).fit(X, Y), "boosting"),
        (lambda: AdequateSizeClassifier(ExtraTreesClassifier()).fit(X, Y), "bootstrap=True"),
        (lambda: AdequateSizeClassifier(max_size=0).fit(X, Y), "max_size"),
        (lambda: AdequateSizeClassifier(rule="banfield").fit(X, Y, X_val=X), "X_val"),
    ]:
        with pytest.raises(UserError, match=words):
            call()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_conventions():
    check_estimator(AdequateSizeClassifier(max_size=9))
