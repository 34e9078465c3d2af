"""The result of `blend`: its estimate, its text, its pickle and its estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import load_wine, make_friedman1
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.support.blends import class_pool, named, number_pool
from workflow_lib import blend, shrink


def test_the_cross_validated_loss_is_not_fooled_by_noise():
    rng = np.random.default_rng(0)
    noise = rng.random((60, 300))
    mix = blend(noise, rng.integers(2, size=300), metric="roc_auc", method="caruana", rounds=15)
    assert mix.loss < 0.38
    assert mix.cv_loss > 0.44


def test_the_cross_validated_loss_repeats_the_procedure_without_each_group():
    predictions, y = number_pool()
    groups = np.arange(120) % 3
    options = {"cost": [5, 4, 3, 2, 1], "size": 2}
    held_out = np.empty(120)
    for held in (groups == group for group in range(3)):
        held_out[held] = blend(predictions[:, ~held], y[~held], **options).predict(
            predictions[:, held]
        )
    mix = blend(predictions, y, folds=3, groups=groups, **options)
    assert mix.cv_loss == pytest.approx(np.sqrt(np.mean((held_out - y) ** 2)))


@pytest.mark.parametrize("metric", ["log_loss", "roc_auc", "balanced_error"])
def test_a_class_with_one_row(metric):
    predictions, _ = class_pool(members=2, rows=12)
    assert np.isfinite(blend(predictions, np.arange(12) == 3, metric=metric).cv_loss)


def test_it_prints_what_it_kept_and_which_loss_is_which():
    predictions, y = class_pool(rows=300)
    mix = blend(named(predictions), y, metric="roc_auc", cost=[1, 1, 1, 50, 50])
    text = " ".join(str(mix).split())
    assert (
        f"auto kept {len(mix.weights)} of 5 members, at a cost of {mix.cost:g} out of 103" in text
    )
    assert all(f" {name} {weight:.3g} " in text for name, weight in mix.weights.items())
    assert "(1 - ROC AUC)" in text
    assert f"{mix.loss:#.4g} on the rows that chose the weights" in text
    assert f"{mix.cv_loss:#.4g} cross-validated" in text


def test_the_pickle_holds_no_rows_and_no_function():
    predictions, y = class_pool(rows=3000)
    mix = blend(predictions, y, method=lambda pool, rng: pool.cost, cost=[1, 2, 0, 0, 0])
    stored = pickle.dumps(mix)
    assert len(stored) < 5000
    assert str(pickle.loads(stored)) == str(mix)
    np.testing.assert_array_equal(
        pickle.loads(stored).predict(predictions), mix.predict(predictions)
    )


def test_it_runs_where_underflow_is_an_error():
    predictions, y = class_pool()
    predictions[0, 0] = 1e-300, 1
    with np.errstate(all="raise"):
        assert blend(predictions, y).cv_loss > 0


@pytest.fixture(scope="module")
def wines():
    X, codes = load_wine(return_X_y=True, as_frame=True)
    y = np.array(["red", "white", "rosé"])[codes]
    members = {
        "forest": RandomForestClassifier(20, random_state=0),
        "bayes": GaussianNB(),
        "stump": DecisionTreeClassifier(max_depth=1, random_state=0),
    }
    held_out = {
        name: cross_val_predict(model, X, y, cv=3, method="predict_proba")
        for name, model in members.items()
    }
    return X, y, held_out, {name: model.fit(X, y) for name, model in members.items()}


@pytest.mark.sklearn_compat
def test_the_classifier_runs_only_the_kept_members(wines):
    X, y, held_out, members = wines
    mix = blend(held_out, y, size=2)
    model = mix.estimator(members)
    assert is_classifier(model) and list(model.members_) == ["forest", "bayes"]
    assert list(model.feature_names_in_) == list(X)
    expected = mix.predict({name: own.predict_proba(X) for name, own in members.items()})
    for same in (model, pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)):
        np.testing.assert_allclose(same.predict_proba(X), expected)
        assert same.score(X, y) > 0.97
    with pytest.raises(ValueError, match="needs the member 'bayes'"):
        mix.estimator({"forest": members["forest"]})
    with pytest.raises(ValueError, match="'bayes': it must be a fitted model"):
        mix.estimator({**members, "bayes": held_out["bayes"]})


def test_the_classifier_sorts_classes_that_were_given_in_another_order(wines):
    X, y, held_out, members = wines
    backwards = {name: own[:, ::-1] for name, own in held_out.items()}
    model = blend(backwards, y, classes=np.unique(y)[::-1]).estimator(members)
    expected = blend(held_out, y).estimator(members)
    np.testing.assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-6)
    assert (model.predict(X) == expected.predict(X)).all()


def test_shrink_takes_the_estimator_as_a_teacher(wines):
    X, y, held_out, members = wines
    model = blend(held_out, y).estimator(members)
    small = shrink(model, X, y, size=5, random_state=0)
    assert np.mean(small.predict(X) == model.predict(X)) > 0.95


def test_measured_costs(wines):
    X, y, held_out, members = wines
    mix = blend(held_out, y, measure=(members, X))
    assert (mix.member_costs > 0).all() and mix.member_costs.idxmax() == "forest"
    assert mix.cost == pytest.approx(mix.member_costs[mix.weights.index].sum())


@pytest.mark.sklearn_compat
def test_the_regressor_averages_a_members_folds():
    X, y = make_friedman1(200, random_state=0)
    models = [Ridge(), KNeighborsRegressor(), DecisionTreeRegressor(random_state=0)]
    mix = blend(
        pd.DataFrame({at: cross_val_predict(own, X, y) for at, own in enumerate(models)}), y
    )
    folds = [[clone(own).fit(X[half::2], y[half::2]) for half in (0, 1)] for own in models]
    model = mix.estimator(folds)
    means = [np.mean([fold.predict(X) for fold in own], axis=0) for own in folds]
    assert is_regressor(model)
    np.testing.assert_allclose(model.predict(X), mix.predict(means))
