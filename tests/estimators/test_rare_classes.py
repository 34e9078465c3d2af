"""Selecting by a metric, and the warnings that a rare class calls for."""

import re

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import make_scorer, recall_score, roc_auc_score

from workflow_lib import PrunedEnsembleClassifier, adequate_size, prune
from workflow_lib.core.votes import Probabilities, Votes
from workflow_lib.estimators.default_metric import default_metric
from workflow_lib.pruners.by_metric import ranking_products

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def fitted(**task):
    """A forest, and validation and test rows."""
    X, codes = make_classification(4500, 8, random_state=0, **task)
    parts = zip(np.split(X, 3), np.split(np.array(["ok", "fraud"])[codes], 3), strict=True)
    return RandomForestClassifier(60, random_state=0).fit(*next(parts)), *parts


@pytest.fixture(scope="module")
def rare():
    return fitted(weights=[0.95], n_informative=5, class_sep=0.7)


def auc(model, X, y):
    return roc_auc_score(y == "fraud", model.predict_proba(X)[:, 0])


def test_with_a_rare_class_the_default_keeps_the_ranking(rare):
    forest, validation, test = rare
    model = prune(forest, *validation)
    named = prune(forest, *validation, metric="roc_auc")
    assert model.selected_.tolist() == named.selected_.tolist()
    assert len(model.selected_) == 30
    assert auc(model, *test) > auc(forest, *test) - 0.015


def test_so_does_the_estimator(rare):
    forest, validation, _ = rare
    model = PrunedEnsembleClassifier(FrozenEstimator(forest)).fit(*validation)
    assert model.selected_.tolist() == prune(forest, *validation).selected_.tolist()


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([0] * 95 + [1] * 5, "roc_auc"),
        ([0] * 5 + [1] * 95, "roc_auc"),
        ([0] * 50 + [1] * 45 + [2] * 5, "roc_auc"),
        ([0] * 60 + [1] * 40, "error"),
        ([0] * 40 + [1] * 30 + [2] * 30, "error"),
    ],
)
def test_the_default_metric(y, expected):
    assert default_metric(Votes(np.array([y]), np.array(y), max(y) + 1)).name == expected


def test_without_a_rare_class_the_default_is_the_error_unless_that_spoils_the_ranking():
    forest, validation, _ = fitted(class_sep=2)
    for_error = prune(forest, *validation, metric="error")
    assert prune(forest, *validation).selected_.tolist() == for_error.selected_.tolist()

    X, y = make_classification(6000, 60, n_informative=40, class_sep=0.7, random_state=0)
    forest = ExtraTreesClassifier(60, max_features=1, random_state=0).fit(X[:1000], y[:1000])
    with pytest.warns(UserWarning, match="ranked worse"):
        prune(forest, X[1000:], y[1000:], metric="error")
    model = prune(forest, X[1000:], y[1000:])
    before, after = (
        roc_auc_score(y[1000:], m.predict_proba(X[1000:])[:, 1]) for m in (forest, model)
    )
    assert after > before - 0.015
    assert len(model.selected_) < 60


def test_a_named_error_gets_a_warning_with_the_aucs(rare):
    forest, validation, test = rare
    with pytest.warns(UserWarning, match="pass metric='roc_auc'.$") as caught:
        plain = prune(forest, *validation, metric="error")
    figures = re.findall(r"\d\.\d{3}", str(caught[0].message))
    assert figures[0] == f"{auc(forest, *validation):.3f}"
    assert figures[-1] == f"{auc(plain, *validation):.3f}"
    assert caught[0].filename == __file__
    assert auc(plain, *test) + 0.02 < auc(prune(forest, *validation), *test)


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"size": 3, "metric": "error"}, "a larger size, or metric='roc_auc' and no size"),
        ({"size": 3}, "a larger size.$"),
        ({"size": 3, "method": "reduce_error"}, "method='auto' and metric='roc_auc'"),
    ],
)
def test_the_advice_suits_the_call(rare, given, advice):
    with pytest.warns(UserWarning, match=advice):
        prune(rare[0], *rare[1], **given)


@pytest.mark.parametrize("weights", [None, [0.95]])
def test_no_warning_where_little_is_lost(weights):
    forest, validation, test = fitted(weights=weights, class_sep=3, flip_y=0)
    assert auc(prune(forest, *validation), *test) > auc(forest, *test) - 0.005


@pytest.mark.parametrize("method", ["auto", "caruana"])
def test_a_scorer_guides_the_selection(rare, method):
    forest, validation, _ = rare
    recall = make_scorer(recall_score, pos_label="fraud")
    with pytest.warns(UserWarning, match="ranked worse"):
        plain = prune(forest, *validation, method, size=5, metric="error")
        guided = prune(forest, *validation, method, size=5, metric=recall)
    assert recall(guided, *validation) > recall(plain, *validation)


def test_an_undefined_metric_is_named(rare):
    forest, (X, y), _ = rare
    with pytest.warns(UserWarning, match="ROC AUC is undefined"):
        prune(forest, X[y == "ok"], y[y == "ok"], metric="roc_auc")


def test_a_size_for_votes_that_never_favour_a_class(rare):
    forest, (X, _), _ = rare
    assert adequate_size(forest, X) > 1
    with pytest.warns(UserWarning, match="never favour the class 'fraud'"):
        adequate_size(forest, X[forest.predict_proba(X)[:, 0] < 0.5])


def test_the_score_for_a_ranking_is_the_brier_score_over_the_pools_probabilities():
    rng = np.random.default_rng(0)
    shares, y = rng.dirichlet([1, 0.3, 0.1], size=(6, 40)), rng.integers(3, size=40)
    votes = Votes(shares.argmax(axis=2), y, 3, Probabilities.from_dense(shares))
    targets = (np.eye(3)[y] + shares.mean(axis=0) ** 0.7) / 2
    squares = (shares[:3].mean(axis=0) - targets) ** 2 / (shares.mean(axis=0) + 0.02)
    assert ranking_products(votes, "average")[:3, :3].mean() == pytest.approx(squares.sum() / 40)
