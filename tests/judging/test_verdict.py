"""The verdict's figures, its intervals, and its refusal of rows that were fitted on."""

import json
import pickle
import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier

from tests.support.forests import task
from workflow_lib import prune, shrink, shrink_verdict
from workflow_lib.core.errors import UserError
from workflow_lib.shrinking.overlap import fresh_rows
from workflow_lib.trees.models import first_rounds

X, y = task(labels=("a", "b", "c"))
X_test, y_test = task(1500, ("a", "b", "c"), seed=1)


@pytest.fixture(scope="module")
def models():
    forest = RandomForestClassifier(30, random_state=0).fit(X, y)
    return forest, shrink(forest, X, y, 3, random_state=0)


def test_the_figures_are_those_of_scikit_learn(models):
    forest, small = models
    verdict = shrink_verdict(forest, small, X_test, y_test, fitted_on=X)
    retrained = RandomForestClassifier(3, random_state=0).fit(X, y)
    for name, model in {"full": forest, "first": retrained, "shrunk": small}.items():
        row, labels = verdict.table.loc[name], model.predict(X_test)
        assert row[["error", "balanced_error", "log_loss", "agreement"]].tolist() == pytest.approx(
            [
                np.mean(labels != y_test),
                1 - metrics.balanced_accuracy_score(y_test, labels),
                metrics.log_loss(y_test, model.predict_proba(X_test)),
                np.mean(labels == forest.predict(X_test)),
            ]
        )
    assert verdict.better and "is better than the first 3 trees" in str(verdict)
    assert verdict.differences.loc[["first", "full"]].eval("low < difference < high").all()
    curve = verdict.plot().axes[0].lines[1].get_xydata()[[2, -1]]
    assert (
        curve.tolist() == verdict.table.loc[["first", "full"], ["bytes", "error"]].values.tolist()
    )


def test_it_says_when_ours_is_not_better(models):
    forest, small = models
    verdict = shrink_verdict(forest, first_rounds(forest, 3), X_test, y_test, fitted_on=X)
    assert not verdict.better and "is not better than the first 3 trees" in str(verdict)
    verdict = shrink_verdict(forest, small, X_test[:15], y_test[:15], fitted_on=X)
    assert not verdict.better and "chance could explain" in str(verdict)


def test_fitted_rows_never_count_as_test_rows(models):
    for rows, fitted_on in [(X, X), (X[::-3], X), (X, X_test)]:
        with pytest.raises(UserError, match="held out"):
            shrink_verdict(*models, rows, y[rows.index], fitted_on=fitted_on)
    mixed = pd.concat([X[:50], X_test[:100]]), np.r_[y[:50], y_test[:100]]
    verdict = shrink_verdict(*models, *mixed, fitted_on=X)
    assert verdict.rows == 100 and "50 of the 150 test rows" in str(verdict)
    assert verdict.table.loc["full", "error"] == pytest.approx(
        1 - models[0].score(X_test[:100], y_test[:100])
    )


def test_rows_that_repeat_by_chance_are_kept():
    rows = np.random.default_rng(0).integers(2, size=(400, 5)).astype(np.float32)
    fresh, note = fresh_rows(rows[300:], rows[:300], "test")
    assert len(fresh) == 100 and "They are kept" in note
    with pytest.raises(UserError, match="held out"):
        fresh_rows(rows[40:140], rows[:300], "test")


@pytest.fixture(scope="module")
def rare():
    """A forest, and training, validation and test rows with 6% of the first class."""
    rows, codes = make_classification(4500, 8, weights=[0.94], flip_y=0.04, random_state=0)
    labels = np.array(["ok", "fraud"])[codes]
    parts = list(zip(np.split(rows, 3), np.split(labels, 3), strict=True))
    return RandomForestClassifier(40, random_state=0).fit(*parts[0]), *parts


@pytest.mark.filterwarnings("ignore:With 1 member")
def test_a_lost_ranking_comes_first_and_last(rare):
    forest, _, validation, (rows, labels) = rare
    pruned = prune(forest, *validation, size=1)
    verdict = shrink_verdict(forest, pruned, rows, labels, fitted_on=validation[0])
    scores, is_fraud = pruned.predict_proba(rows)[:, 0], labels == "fraud"
    expected = {
        "trees": 1,
        "roc_auc": metrics.roc_auc_score(is_fraud, scores),
        "average_precision": metrics.average_precision_score(is_fraud, scores),
        "rare_recall": metrics.recall_score(labels, pruned.predict(rows), pos_label="fraud"),
        "bytes": len(pickle.dumps(pruned, protocol=5)),
    }
    assert verdict.table.loc["shrunk", list(expected)].to_dict() == pytest.approx(expected)
    assert verdict.table.loc["constant", "error"] == pytest.approx(is_fraud.mean())
    assert verdict.table.eval("latency_low_ms <= latency_ms <= latency_high_ms").all()
    assert verdict.table.loc["full", "compressed_bytes"] < verdict.table.loc["full", "bytes"] / 2
    text = str(verdict)
    assert "roc_auc" in verdict.lost and "The positive class is 'fraud'" in text
    assert text.startswith("Lost") and text.index("ROC AUC") < text.index("Gained")
    assert "worse than the full model in" in text.splitlines()[-1]
    assert "no better than the constant answer in log loss" in text


def test_rivals_and_a_leading_metric_in_which_higher_is_better(rare):
    forest, train, _, test = rare
    rivals = {"linear": RidgeClassifier().fit(*train), "itself": forest}
    small = first_rounds(forest, 2)
    verdict = shrink_verdict(
        forest, small, *test, fitted_on=train[0], train=train, rivals=rivals, metric="roc_auc"
    )
    table, text = verdict.table, str(verdict)
    assert table.loc["retrained", "bytes"] <= table.loc["shrunk", "bytes"]
    assert table.loc["linear", "error"] == pytest.approx(1 - rivals["linear"].score(*test))
    assert re.search(
        r"is worse than the rival 'itself' \(with [\d,]+% of its bytes\): its ROC", text
    )
    assert "is better than the constant answer: its ROC AUC" in text
    figures = json.loads(json.dumps(verdict.to_dict(), allow_nan=False))
    assert figures["table"]["full"]["error"] == table.loc["full", "error"]
    assert figures["table"]["linear"]["roc_auc"] is None
    assert figures["differences"]["itself"]["roc_auc"]["high"] < 0
    assert str(pickle.loads(pickle.dumps(verdict))) == text


def test_what_grew_or_is_timed_alike_is_no_gain(models):
    verdict = shrink_verdict(*models, X_test, y_test, fitted_on=X)
    timed = ["full", "shrunk"], ["latency_low_ms", "latency_ms", "latency_high_ms"]
    verdict.table.loc[timed] = [[1, 1, 2], [3, 3, 3]]
    lost, gained = str(verdict).split("\n\n")[:2]
    assert "from 1.00 ms to 3.00 ms" in lost and "time" not in gained
    verdict.table.loc[timed] = [[2, 3, 4], [1, 2, 3]]
    assert "time for one row" not in str(verdict)


def test_a_threshold_is_judged_by_its_own_labels(rare):
    _, train, _, test = rare
    forest = RandomForestClassifier(12, random_state=0)
    model = FixedThresholdClassifier(forest, threshold=0.1, pos_label="fraud").fit(*train)
    small = first_rounds(model, 3)
    table = shrink_verdict(model, small, *test, fitted_on=train[0]).table
    assert table.loc["shrunk", "error"] == pytest.approx(1 - small.score(*test))
    assert table.loc["full", "error"] > 1 - model.estimator_.score(*test) + 0.05


def test_an_undefined_measure_is_named(rare):
    forest, train, _, (rows, labels) = rare
    test = rows[labels == "ok"], labels[labels == "ok"]
    verdict = shrink_verdict(forest, first_rounds(forest, 2), *test, fitted_on=train[0])
    assert "undefined on these rows: ROC AUC and average precision" in str(verdict)
    assert verdict.table["roc_auc"].isna().all()


def test_without_labels_it_counts_the_changed_answers(models):
    verdict = shrink_verdict(*models, X_test, None, fitted_on=X)
    same = np.mean(models[0].predict(X_test) == models[1].predict(X_test))
    assert verdict.to_dict()["table"]["shrunk"]["agreement"] == same
    assert f"{1 - same:.1%} of the answers changed" in str(verdict) and verdict.plot().axes


def test_a_regressor():
    rows, numbers = make_friedman1(900, 6, random_state=0)
    train, test = (rows[:500], numbers[:500]), (rows[500:], numbers[500:])
    forest = RandomForestRegressor(12, random_state=0).fit(*train)
    small = first_rounds(forest, 1)
    verdict = shrink_verdict(forest, small, *test, fitted_on=train[0], train=train)
    expected = metrics.root_mean_squared_error(test[1], small.predict(test[0]))
    assert verdict.table.loc["shrunk", "rmse"] == pytest.approx(expected)
    assert verdict.table.loc["constant", "rmse"] == pytest.approx(test[1].std())
    assert verdict.lost == ["rmse", "mae"]
    assert "is worse than the model retrained" in str(verdict)


def test_a_bare_booster(rare):
    _, (rows, labels), _, (test_rows, test_labels) = rare
    y_train, truth = 1 * (labels == "fraud"), 1 * (test_labels == "fraud")
    params = {"objective": "binary", "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(params, lightgbm.Dataset(rows, y_train), 30)
    small = first_rounds(booster, 3)
    verdict = shrink_verdict(
        booster, small, test_rows, truth, fitted_on=rows, train=(rows, y_train)
    )
    table = verdict.table
    expected = metrics.log_loss(truth, booster.predict(test_rows, num_iteration=3))
    assert table.loc["shrunk", ["trees", "log_loss"]].tolist() == pytest.approx([3, expected])
    assert table.loc["retrained", "bytes"] <= table.loc["shrunk", "bytes"]
    assert table.loc["retrained", "log_loss"] < expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rivals": {"full": None}}, "other than 'full'"),
        ({"rivals": {"mine": RidgeClassifier()}}, "'mine' is not a fitted model"),
        ({"rivals": {"mine": Ridge()}}, "'mine' is not a fitted model"),
        ({"rivals": [RidgeClassifier()]}, "must map names"),
        ({"train": X}, "must be the pair"),
        ({"train": (X, y[1:])}, "y_train has"),
        ({"train": (X_test, y_test)}, "held out"),
        ({"metric": "rmse"}, "cannot judge a classifier"),
    ],
)
def test_bad_arguments_are_named(models, given, message):
    with pytest.raises(UserError, match=message):
        shrink_verdict(*models, X_test, y_test, fitted_on=X, **given)


def test_the_models_in_the_wrong_order_are_refused(models):
    with pytest.raises(UserError, match="full forest first"):
        shrink_verdict(*models[::-1], X_test, y_test, fitted_on=X)
