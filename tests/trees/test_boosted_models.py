"""Boosted models of each real library, read into our form and written back."""

import pickle
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
import xgboost
from lightgbm import LGBMRanker
from scipy import sparse
from sklearn import ensemble
from sklearn.linear_model import LinearRegression
from xgboost import XGBRanker, XGBRegressor

from tests.support.boosted import KINDS, TOWNS, made, native, table
from workflow_lib.core.errors import UserError
from workflow_lib.trees import models
from workflow_lib.trees.routing import scores

pytestmark = pytest.mark.sklearn_compat


def assert_round_trip(model, X):
    form, expected = models.read_checked(model, X), models.answers(model, X)
    close = {"rel": 1e-5, "abs": 1e-6}
    assert form.answers(scores(form, models.rows_of(model, X))) == pytest.approx(expected, **close)
    for again in models.write(model, form), models.first_rounds(model, models.count_rounds(model)):
        stored = pickle.dumps(again)
        assert type(again) is type(model) and b"workflow_lib" not in stored
        assert native(pickle.loads(stored), X) == pytest.approx(native(model, X), **close)
    return form


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("library", KINDS)
@pytest.mark.parametrize("seed", range(2))
def test_gaps_categories_and_classes_survive(library, n_classes, seed):
    plain = library == "gradient"
    X, y = table(seed, n_classes, plain)
    model = made(library, n_classes).fit(X, y)
    unseen = table(seed + 10, n_classes, plain)[0]
    if not plain:  # The same names under other codes.
        unseen["town"] = unseen["town"].cat.reorder_categories(TOWNS[::-1])
        assert models.library_of(model).categories_in(X) == {1: sorted(TOWNS), 5: [10, 20, 30]}
    form = assert_round_trip(model, unseen)
    assert plain or any(tree.categories_right.size for tree in form.trees)
    assert form.n_rounds == models.count_rounds(model) == 8

    moved = replace(form, trees=form.trees[: 3 * len(form.base)], base=form.base + 0.5)
    assert models.count_rounds(models.write(model, moved)) == 3
    assert models.count_rounds(models.first_rounds(model, 2)) == 2
    if library in ("lightgbm", "xgboost"):
        assert_round_trip(model.booster_ if library == "lightgbm" else model.get_booster(), unseen)


@pytest.mark.parametrize(
    ("library", "n_classes", "settings"),
    [
        ("lightgbm", 2, {"sigmoid": 0.6, "class_weight": "balanced"}),
        ("lightgbm", 2, {"zero_as_missing": True}),
        ("lightgbm", 2, {"use_missing": False}),
        ("lightgbm", 2, {"objective": "multiclass", "num_class": 2}),
        ("lightgbm", 3, {"boosting_type": "dart"}),
        ("lightgbm", 2, {"boosting_type": "rf", "subsample": 0.5, "subsample_freq": 1}),
        ("lightgbm", 2, {"min_child_samples": 500}),
        ("lightgbm", 0, {"objective": "tweedie"}),
        ("lightgbm", 0, {"objective": "quantile"}),
        ("xgboost", 2, {"scale_pos_weight": 3, "base_score": 0.2}),
        ("xgboost", 2, {"missing": 0.0}),
        ("xgboost", 3, {"objective": "multi:softmax"}),
        ("xgboost", 3, {"booster": "dart", "rate_drop": 0.4}),
        ("xgboost", 3, {"num_parallel_tree": 2, "subsample": 0.7}),
        ("xgboost", 2, {"tree_method": "exact", "gamma": 3, "enable_categorical": False}),
        ("xgboost", 2, {"gamma": 1e9}),
        ("xgboost", 0, {"objective": "count:poisson"}),
        ("xgboost", 0, {"objective": "reg:absoluteerror"}),
        ("histogram", 2, {"class_weight": "balanced"}),
        ("histogram", 0, {"loss": "gamma"}),
        ("gradient", 2, {"loss": "exponential", "subsample": 0.6}),
        ("gradient", 0, {"loss": "huber", "init": "zero"}),
    ],
    ids=str,
)
def test_each_setting_that_changes_the_sum_is_read(library, n_classes, settings):
    X, y = table(2, n_classes, library == "gradient" or "tree_method" in settings)
    assert_round_trip(made(library, n_classes, **settings).fit(X, y), X)


@pytest.mark.parametrize(
    ("library", "settings"),
    [("lightgbm", {}), ("lightgbm", {"zero_as_missing": True}), ("xgboost", {}), ("gradient", {})],
)
def test_an_absent_cell_means_what_it_does_to_the_library(library, settings):
    X, y = table(3, 2, plain=True)
    X = sparse.csr_matrix(X.to_numpy()[:, :3])
    assert_round_trip(made(library, 2, **settings).fit(X, y), X)


@pytest.mark.filterwarnings("ignore:.*eval_set.*")
def test_the_rounds_after_the_best_one_are_not_read():
    (X, y), held_out = table(4, 3), [table(5, 3)]
    fast = {"n_estimators": 60, "learning_rate": 0.8}
    boosted = made("xgboost", 3, **fast, early_stopping_rounds=3).fit(X, y, eval_set=held_out)
    assert assert_round_trip(boosted, X).n_rounds == boosted.best_iteration + 1
    assert assert_round_trip(boosted.get_booster(), X).n_rounds == boosted.best_iteration + 4
    booster = lightgbm.train(
        {"objective": "multiclass", "num_class": 3, "learning_rate": 0.5, "verbose": -1},
        lightgbm.Dataset(X, y),
        valid_sets=[lightgbm.Dataset(*held_out[0])],
        callbacks=[lightgbm.early_stopping(3)],
        keep_training_booster=True,
    )
    assert assert_round_trip(booster, X).n_rounds == booster.current_iteration() - 3
    stopped = made("histogram", 3, max_iter=60, learning_rate=0.8, early_stopping=True).fit(X, y)
    assert assert_round_trip(stopped, X).n_rounds == stopped.n_iter_ < 60


def test_monotonic_constraints_are_read_even_from_a_file_that_omits_them():
    X, y = table(6, 0)
    signs = [1, 0, 0, -1, 0, 0]
    boosted = made("xgboost", 0, monotone_constraints={"a b": 1, "zeros": -1}).fit(X, y)
    for model in (
        boosted,
        made("lightgbm", 0, monotone_constraints=signs).fit(X, y),
        made("histogram", 0, monotonic_cst={"a b": 1, "zeros": -1}).fit(X, y),
    ):
        assert models.read(models.write(model, models.read(model))).monotonic.tolist() == signs
    loaded = xgboost.Booster(model_file=boosted.get_booster().save_raw())
    assert models.read(loaded).monotonic[:3].tolist() == signs[:3]


def squared_error(y, predicted):
    return predicted - y, np.ones(len(y))


CatBoostClassifier = type("CatBoostClassifier", (), {"__module__": "catboost.core"})


@pytest.mark.parametrize(
    ("fit", "named"),
    [
        (lambda X, y: LGBMRanker(n_estimators=2).fit(X, y, group=[600]), "ranking"),
        (lambda X, y: XGBRanker(n_estimators=2).fit(X, y, group=[600]), "ranking"),
        (lambda X, y: made("xgboost", 0, objective="survival:cox").fit(X, y + 1), "survival"),
        (lambda X, y: made("xgboost", 0, objective=squared_error).fit(X, y), "custom objective"),
        (lambda X, y: made("lightgbm", 0, objective=squared_error).fit(X, y), "custom objective"),
        (lambda X, y: made("lightgbm", 3, objective="multiclassova").fit(X, y), "multiclassova"),
        (lambda X, y: made("lightgbm", 0, linear_tree=True).fit(X, y), "linear leaves"),
        (lambda X, y: made("lightgbm", 0, reg_sqrt=True).fit(X, y), "reg_sqrt"),
        (lambda X, y: XGBRegressor(booster="gblinear").fit(X, y), "gblinear"),
        (lambda X, y: made("xgboost", 0).fit(X, np.c_[y, y]), "several outputs"),
        (lambda X, y: made("xgboost", 3, multi_strategy="multi_output_tree").fit(X, y), "several"),
        (lambda X, y: ensemble.RandomForestRegressor(2).fit(X, np.c_[y, y]), "several outputs"),
        (lambda X, y: made("gradient", 0, init=LinearRegression()).fit(X, y), "LinearRegression"),
        (lambda X, y: CatBoostClassifier(), "CatBoost"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(fit, named):
    model = fit(*table(7, 3, plain=True))
    with pytest.raises(UserError, match=named):
        models.read(model)


def test_a_model_that_is_written_wrongly_is_not_returned(monkeypatch):
    X, y = table(8, 2)
    model = made("xgboost", 2).fit(X, y)

    def one_step_low(threshold):
        return np.nextafter(threshold.astype(np.float32), np.float32("-inf"))

    monkeypatch.setattr("workflow_lib.trees.libraries.xgboost_json.rounded_down", one_step_low)
    with pytest.raises(UserError, match="does not predict the sum of its trees"):
        models.write(model, models.read(model))
