"""The verdict on teachers that are not one tree model, on formats, and on reasons."""

import json
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble, metrics
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

from tests.support.forests import task
from workflow_lib import export, shrink, shrink_verdict
from workflow_lib.core.errors import UserError
from workflow_lib.judging.reasons import compare_reasons
from workflow_lib.trees.models import first_rounds

X, y = task(300)
X_test, y_test = task(400, seed=1)
QUIET = {"verbose": -1, "n_jobs": 1}


def boosted(rounds=8, **params):
    return lightgbm.LGBMClassifier(n_estimators=rounds, **QUIET, **params)


def test_a_list_is_judged_by_its_mean_and_against_its_first_model():
    folds = [boosted(30).fit(X[start::3], y[start::3]) for start in range(3)]
    small = boosted(num_leaves=4).fit(X, y)
    verdict = shrink_verdict(folds, small, X_test, y_test, fitted_on=X, train=(X, y))
    mean = np.mean([fold.predict_proba(X_test) for fold in folds], axis=0)
    expected = [metrics.log_loss(y_test, p) for p in (mean, folds[0].predict_proba(X_test))]
    assert verdict.table.loc[["full", "first"], "log_loss"].tolist() == pytest.approx(expected)
    assert verdict.table.loc["full", "bytes"] == len(pickle.dumps(folds, protocol=5))
    assert verdict.table.loc["retrained", "bytes"] <= verdict.table.loc["shrunk", "bytes"]
    assert "than the first model alone" in str(verdict)
    assert verdict.plot().axes[0].lines[1].get_label() == "First models"


def test_the_folds_of_lightgbm_s_own_cross_validation():
    codes, test_codes = 1 * (y == "yes"), 1 * (y_test == "yes")
    params = {"objective": "binary", "verbose": -1, "num_threads": 1}
    folds = lightgbm.cv(params, lightgbm.Dataset(X, codes), 10, nfold=3, return_cvbooster=True)
    folds = folds["cvbooster"]
    table = shrink_verdict(folds, boosted().fit(X, codes), X_test, test_codes, fitted_on=X).table
    expected = metrics.log_loss(test_codes, np.mean(folds.predict(X_test), axis=0))
    assert table.loc["full", "log_loss"] == pytest.approx(expected)


def with_towns(frame):
    return frame.assign(town=np.where(frame["p"] > 0, "Oslo", "Łódź")).drop(columns="p")


def test_a_stack_on_texts_has_no_first_trees_and_still_refuses_fitted_rows():
    rows, test_rows = with_towns(X), with_towns(X_test)
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    members = [("linear", LogisticRegression()), ("trees", boosted())]
    stack = make_pipeline(encoder, ensemble.StackingClassifier(members, cv=2)).fit(rows, y)
    small = shrink(stack, rows, y, max_bytes=15_000, random_state=0)
    verdict = shrink_verdict(stack, small, test_rows, y_test, fitted_on=rows, train=(rows, y))
    assert list(verdict.table.index) == ["full", "shrunk", "retrained", "constant"]
    assert verdict.table.loc["full", "error"] == pytest.approx(1 - stack.score(test_rows, y_test))
    assert verdict.table.loc["retrained", "error"] < 0.3
    assert set(verdict.importances["shrunk"].nlargest(3).index) == {"town", "q", "t"}
    assert verdict.plot().axes and json.dumps(verdict.to_dict(), allow_nan=False)
    assert not shrink_verdict(stack, small, test_rows, y_test, fitted_on=rows).better
    with pytest.raises(UserError, match="held out"):
        shrink_verdict(stack, small, rows, y, fitted_on=rows[rows.columns[::-1]])
    with pytest.raises(UserError, match="full forest first"):
        shrink_verdict(small, stack, test_rows, y_test, fitted_on=rows)


def test_catboost_for_classes_and_numbers():
    catboost = pytest.importorskip("catboost")
    settings = {"iterations": 20, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
    teacher = catboost.CatBoostClassifier(**settings).fit(X, y)
    table = shrink_verdict(teacher, boosted().fit(X, y), X_test, y_test, fitted_on=X).table
    assert table.loc["full", "error"] == pytest.approx(1 - teacher.score(X_test, y_test))
    teacher = catboost.CatBoostRegressor(**settings).fit(X, X["p"])
    small = lightgbm.LGBMRegressor(n_estimators=5, **QUIET).fit(X, X["p"])
    table = shrink_verdict(teacher, small, X_test, X_test["p"], fitted_on=X).table
    expected = metrics.root_mean_squared_error(X_test["p"], teacher.predict(X_test))
    assert table.loc["full", "rmse"] == pytest.approx(expected)


def test_a_student_of_another_family_meets_as_many_bytes_of_first_trees():
    forest = ensemble.RandomForestClassifier(30, random_state=0).fit(X, y)
    table = shrink_verdict(
        forest, boosted(40, num_leaves=4).fit(X, y), X_test, y_test, fitted_on=X
    ).table
    assert table.loc["first", "bytes"] == pytest.approx(table.loc["shrunk", "bytes"], rel=0.25)


def test_bytes_are_those_of_the_format(tmp_path):
    teacher = [boosted(30).fit(X, y), LogisticRegression().fit(X, y)]
    small = boosted().fit(X, y)
    verdict = shrink_verdict(
        teacher, small, X_test, y_test, fitted_on=X, train=(X, y), format="txt"
    )
    export(small, tmp_path / "small.txt", X)
    sizes = verdict.table["bytes"]
    assert sizes["retrained"] <= sizes["shrunk"] == (tmp_path / "small.txt").stat().st_size
    assert np.isnan(sizes["full"]) and "pickled bytes: from" in str(verdict)
    assert verdict.plot().axes[0].get_xlabel() == "Size in the format txt"


def test_it_says_how_a_tolerance_was_judged():
    forest = ensemble.RandomForestClassifier(10, random_state=0).fit(X, y)
    judged = set()
    for labels in (y, None):
        validation = task(300, seed=2) if labels is not None else None
        small = shrink(forest, X, labels, tolerance=0.1, validation=validation, random_state=0)
        verdict = shrink_verdict(forest, small, X_test, y_test, fitted_on=X)
        assert verdict.judged in " ".join(str(pickle.loads(pickle.dumps(verdict))).split())
        judged.add(verdict.to_dict()["judged"])
    assert len(judged) == 2
    assert (
        shrink_verdict(forest, first_rounds(forest, 2), X_test, y_test, fitted_on=X).judged is None
    )


def test_two_classes_as_many_under_strict_floating_point_errors():
    codes, test_codes = 1 * (y == "yes"), 1 * (y_test == "yes")
    model = XGBClassifier(n_estimators=20, objective="multi:softprob", num_class=2, n_jobs=1)
    model.fit(X, codes)
    with np.errstate(all="raise"):
        small = first_rounds(model, 3)
        verdict = shrink_verdict(model, small, X_test, test_codes, fitted_on=X, train=(X, codes))
        assert "retrained" in verdict.table.index and str(verdict) and verdict.plot().axes
        assert np.geterr()["under"] == "raise"
    expected = np.mean(model.predict_proba(X_test).argmax(axis=1) != test_codes)
    assert verdict.table.loc["full", "error"] == pytest.approx(expected)


def test_weights_need_the_rows_that_they_weigh():
    forest = ensemble.RandomForestRegressor(10, random_state=0)
    is_bad = np.arange(len(X)) % 20 == 0
    targets, weights = X["p"].mask(is_bad, -9999), 1.0 * ~is_bad
    models = forest.fit(X, targets, weights), first_rounds(forest, 2), X_test, X_test["p"]
    verdict = shrink_verdict(*models, fitted_on=X, train=(X, targets), sample_weight=weights)
    assert verdict.table.loc["retrained", "rmse"] < 0.3
    with pytest.raises(UserError, match="Give train"):
        shrink_verdict(*models, fitted_on=X, sample_weight=weights)


@pytest.mark.parametrize("container", [pd.DataFrame, np.asarray, sparse.csr_matrix])
def test_a_linear_model_s_importances_are_its_coefficients(container):
    rows = container(np.random.default_rng(0).normal(size=(2000, 4)))
    slopes = {"full": [3, -1, 0, 4], "shrunk": [3, 0, 0, 1]}
    models = {
        name: LinearRegression().fit(rows, np.asarray(rows @ np.array(own, float)))
        for name, own in slopes.items()
    }
    for name, own in slopes.items():
        models[name].coef_ = np.array(own, float)
    reasons = compare_reasons(models, rows, None)
    assert reasons.importances["full"].tolist() == pytest.approx([3 / 8, 1 / 8, 0, 1 / 2], abs=0.03)
    assert reasons.agreement("shrunk") == pytest.approx(3 / 8 + 1 / 4, abs=0.03)
    assert reasons.unused_columns == (1,)


@pytest.mark.parametrize("behind_steps", [False, True])
def test_the_columns_no_longer_used_are_those_that_no_split_tests(behind_steps):
    steps = [make_column_transformer(("passthrough", list("tsrqp")))] if behind_steps else []
    model = make_pipeline(*steps, boosted(30, num_leaves=2)).fit(X, y)
    small = first_rounds(model, 1)
    verdict = shrink_verdict(model, small, X_test, y_test, fitted_on=X)
    names = np.array(list("tsrqp" if behind_steps else "pqrst"))
    before, after = (
        set(names[one[-1].booster_.feature_importance() > 0]) for one in (model, small)
    )
    assert set(verdict.unused_columns) == before - after != set()
    assert f"columns no longer used: {verdict.unused_columns[0]!r}" in str(verdict)
    agreement = verdict.table["importance_agreement"]
    assert agreement["shrunk"] < 0.95 and agreement["full"] == pytest.approx(1)


def test_of_a_wide_table_the_tested_columns_are_swapped():
    rows = sparse.random(300, 3000, density=0.01, format="lil", random_state=0)
    rows[:, 2500] = (np.arange(300) % 2)[:, None]
    rows, labels = rows.tocsr(), np.arange(300) % 2
    forest = ensemble.RandomForestClassifier(3, max_features=None, random_state=0).fit(rows, labels)
    reasons = compare_reasons(
        {"full": forest, "shrunk": first_rounds(forest, 1)}, rows, np.arange(2)
    )
    assert reasons.importances.loc[2500].tolist() == [1, 1]
