"""A copy of a model is that model, and a template obeys the size that it is given."""

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.support.boosted import made
from workflow_lib.trees import models
from workflow_lib.trees.retraining import CannotRetrain, Template, fitted_copy
from workflow_lib.trees.wrappers import labelled

pytestmark = [pytest.mark.sklearn_compat, pytest.mark.filterwarnings("ignore")]

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=(300, 2)), RNG.integers(9, size=300)])
Y = X[:, 0] * X[:, 1] + X[:, 2] % 3 + RNG.normal(size=300)
LABELS = (Y > 1).astype(int)
WEIGHTS = RNG.integers(1, 9, size=300)
WATCHED = {"eval_set": [(X[:50], Y[:50] + RNG.normal(size=50) - X[:50, 0] * X[:50, 1])]}


def stopping_xgboost(**settings):
    model = made("xgboost", 0, n_estimators=40, learning_rate=0.8, **settings)
    return model.fit(X, Y, verbose=False, **WATCHED)


def stopping_lightgbm(callbacks=(), **settings):
    model = made("lightgbm", 0, n_estimators=40, learning_rate=0.8, **settings)
    return model.fit(X, Y, callbacks=list(callbacks), **WATCHED)


MODELS = {
    "max_depth": lambda: made("gradient", 0, random_state=0).fit(X, Y),
    "exact": lambda: made("xgboost", 0, tree_method="exact", enable_categorical=False).fit(X, Y),
    "callback": lambda: stopping_xgboost(callbacks=[xgboost.callback.EarlyStopping(rounds=2)]),
    "early_stopping_rounds": lambda: stopping_xgboost(early_stopping_rounds=2),
    "schedule": lambda: made(
        "xgboost", 0, callbacks=[xgboost.callback.LearningRateScheduler([0.9] * 4 + [0.1] * 4)]
    ).fit(X, Y),
    "num_iterations": lambda: made("lightgbm", 0, num_iterations=12).fit(X, Y),
    "n_iter_no_change": lambda: stopping_lightgbm(n_iter_no_change=2, num_round=30),
    "stopped by fit": lambda: stopping_lightgbm([lightgbm.early_stopping(2, verbose=False)]),
    "categorical_feature": lambda: made("lightgbm", 0, min_data_per_group=5).fit(
        X, Y, categorical_feature=[2]
    ),
    "search": lambda: GridSearchCV(made("histogram", 0), {"max_depth": [1, 3]}, cv=2).fit(X, Y),
    "bagging": lambda: ensemble.BaggingRegressor(n_estimators=4, random_state=3).fit(X, Y),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_copy_on_the_same_rows_is_the_model_and_a_template_has_its_size(name):
    model = MODELS[name]()
    assert fitted_copy(model, X, Y, None, 1).predict(X) == pytest.approx(model.predict(X))
    form = models.read(Template.of(model).fitted(X, Y, 3, 4))
    assert [len(tree.values) for tree in form.trees] == [4, 4, 4]


def test_weights_reach_the_trees_through_steps_and_wrappers():
    steps = make_pipeline(StandardScaler(), made("lightgbm", 2))
    named = {"lgbmclassifier__sample_weight": WEIGHTS}
    words = np.array(["no", "yes"])
    boosted = made("xgboost", 2).fit(X, LABELS, sample_weight=WEIGHTS)
    for model, y in (
        (CalibratedClassifierCV(steps, cv=2).fit(X, LABELS, **named), LABELS),
        (FrozenEstimator(steps.fit(X, LABELS, **named)), LABELS),
        (labelled(boosted, words), words[LABELS]),
    ):
        expected = pytest.approx(model.predict_proba(X))
        assert fitted_copy(model, X, y, WEIGHTS, 0).predict_proba(X) == expected
        assert fitted_copy(model, X, y, None, 0).predict_proba(X) != expected


def test_a_calibration_is_weighted_as_its_trees_are():
    model = CalibratedClassifierCV(made("lightgbm", 2), cv=2).fit(X, LABELS, sample_weight=WEIGHTS)
    copy = fitted_copy(model, X, LABELS, WEIGHTS, 0)
    assert copy.predict_proba(X) == pytest.approx(model.predict_proba(X))


def test_a_model_without_a_seed_takes_the_given_one():
    forest = ensemble.RandomForestRegressor(3).fit(X, Y)
    first, again, other = (fitted_copy(forest, X, Y, None, seed).predict(X) for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


def test_what_cannot_be_trained_again_says_so():
    model = made("lightgbm", 2).fit(X, LABELS)
    with pytest.raises(CannotRetrain, match="Booster"):
        fitted_copy(model.booster_, X, LABELS, None, 0)
    with pytest.raises(CannotRetrain, match="no weights"):
        fitted_copy(FixedThresholdClassifier(model).fit(X, LABELS), X, LABELS, WEIGHTS, 0)
    with pytest.raises(CannotRetrain, match="Invalid classes"):
        fitted_copy(made("xgboost", 2).fit(X, LABELS), X, 2 * LABELS, None, 0)
