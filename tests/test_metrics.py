"""The metrics against scikit-learn's, their intervals by coverage, and scorers as metrics."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression, Ridge

from workflow_lib.core.errors import UserError
from workflow_lib.core.intervals import (
    auc_influences,
    error_interval,
    mean_interval,
    precision_influences,
)
from workflow_lib.metrics import METRICS, Answers, positive_class
from workflow_lib.scorers import as_metric

pytestmark = pytest.mark.sklearn_compat


def two_models(rng, rows, shares):
    """The answers of a good model, and of one that is the same with more noise."""
    y = rng.choice(len(shares), rows, p=shares)
    logits = 1.5 * np.eye(len(shares))[y] + rng.normal(size=(rows, len(shares)))
    noisy = logits + 0.7 * rng.normal(size=logits.shape)
    return [Answers(y, z.argmax(axis=1), special.softmax(z, axis=1)) for z in (logits, noisy)]


@pytest.mark.parametrize("shares", [(0.9, 0.1), (0.5, 0.3, 0.2)])
def test_each_metric_is_scikit_learns(shares):
    answers = two_models(np.random.default_rng(0), 300, shares)[0]
    y, predicted, soft = answers.y, answers.predicted, answers.probabilities
    two = len(shares) == 2
    scores = soft[:, 1] if two else soft
    judged = [1] if two else range(3)
    expected = {
        "error": sk.zero_one_loss(y, predicted),
        "balanced_error": 1 - sk.balanced_accuracy_score(y, predicted),
        "log_loss": sk.log_loss(y, soft),
        "brier": sum(sk.brier_score_loss(y == c, soft[:, c]) for c in judged),
        "roc_auc": sk.roc_auc_score(y, scores, multi_class="ovr"),
        "average_precision": sk.average_precision_score(y, scores),
        "f1": sk.f1_score(y, predicted, average="binary" if two else "macro"),
        "mcc": sk.matthews_corrcoef(y, predicted),
    }
    assert {name: METRICS[name].score(answers) for name in expected} == pytest.approx(expected)


def test_a_certain_mistake_costs_what_it_does_in_scikit_learn():
    y, soft = np.array([0, 1, 1]), np.array([[1.0, 0], [1, 0], [0.5, 0.5]])
    assert METRICS["log_loss"].score(Answers(y, 0 * y, soft)) == pytest.approx(sk.log_loss(y, soft))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "f1", "mcc"])
def test_a_metric_without_positive_rows_is_nan(name):
    y = np.zeros(5, dtype=int)
    assert np.isnan(METRICS[name].score(Answers(y, y, np.full((5, 2), 0.5))))


def test_the_positive_class_is_the_second_unless_the_first_is_rare():
    assert [positive_class(np.arange(10) >= first) for first in (2, 3, 9)] == [0, 1, 1]


@pytest.mark.parametrize("name", ["error", "balanced_error", "log_loss", "brier"])
def test_intervals_cover_the_true_difference(name):
    metric, rng = METRICS[name], np.random.default_rng(1)
    truth = np.subtract(*map(metric.score, two_models(rng, 200_000, (0.8, 0.2))))
    intervals = [metric.interval(*two_models(rng, 300, (0.8, 0.2))) for _ in range(400)]
    assert 0.91 < np.mean([low <= truth <= high for low, high in intervals]) < 0.99


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "mcc"])
def test_an_interval_is_as_wide_as_the_difference_varies(name):
    metric, rng = METRICS[name], np.random.default_rng(2)
    pairs = [two_models(rng, 500, (0.9, 0.1)) for _ in range(100)]
    spread = np.std([metric.score(first) - metric.score(second) for first, second in pairs])
    widths = [np.ptp(metric.interval(*pair)) for pair in pairs[:8]]
    assert np.mean(widths) == pytest.approx(2 * stats.t.ppf(0.975, 19) * spread, rel=0.25)


@pytest.mark.parametrize(
    ("influences", "score"),
    [(auc_influences, sk.roc_auc_score), (precision_influences, sk.average_precision_score)],
)
def test_influences_are_the_derivatives_by_the_rows_weights(influences, score):
    rng = np.random.default_rng(5)
    y, tied_scores = rng.random(25) < 0.3, rng.integers(6, size=25) / 5
    raised = [score(y, tied_scores, sample_weight=1 + 1e-6 * row) for row in np.eye(25)]
    slopes = (np.array(raised) - score(y, tied_scores)) / 1e-6
    assert influences(y, tied_scores) == pytest.approx(slopes, abs=1e-6)


def test_the_published_formulas():
    gaps = np.repeat([1.0, -1, 0], [3, 11, 84])
    reach = 1.959964 * ((0.04 + 0.12 - 0.08**2) / 100) ** 0.5
    assert error_interval(gaps, 0 * gaps) == pytest.approx((-0.08 - reach, -0.08 + reach))
    assert mean_interval(gaps) == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval())


def test_one_positive_row_bounds_nothing():
    y, soft = np.arange(30) // 29, np.random.default_rng(0).dirichlet([1, 1], 30)
    answers = Answers(y, y, soft)
    assert METRICS["roc_auc"].interval(answers, answers) == (-np.inf, np.inf)


def cost(y, scores):
    return np.mean(5 * ((y == "no") & (scores < 0.3)) + ((y == "yes") & (scores >= 0.3)))


@pytest.mark.parametrize(
    ("scorer", "soft"),
    [
        (sk.make_scorer(sk.recall_score, pos_label="no"), False),
        (sk.make_scorer(cost, response_method="predict_proba", greater_is_better=False), True),
        (lambda model, X, y: np.mean(model.predict(X) == "yes"), False),
        ("neg_log_loss", True),
    ],
)
def test_a_scorer_scores_as_it_does_on_the_model(scorer, soft):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(200, 2))
    codes = (X[:, 0] + rng.normal(size=200) > 0).astype(int)
    y = np.array(["no", "yes"])[codes]
    model = LogisticRegression().fit(X, y)
    answers = Answers(codes, (model.predict(X) == "yes") * 1, model.predict_proba(X))
    metric = as_metric(scorer, model.classes_)
    assert metric.loss(answers) == pytest.approx(-sk.get_scorer(scorer)(model, X, y))
    assert metric.needs_probabilities == soft


def test_regression():
    X, y = np.random.default_rng(4).normal(size=(2, 50, 1))
    model, y = Ridge().fit(X, y[:, 0]), y[:, 0]
    answers = Answers(y, model.predict(X))
    assert as_metric("r2", None).score(answers) == pytest.approx(model.score(X, y))
    gaps = answers.predicted - y
    assert as_metric(None, None).score(answers) == pytest.approx(np.mean(gaps**2) ** 0.5)
    assert as_metric("mae", None).score(answers) == pytest.approx(np.abs(gaps).mean())


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("rocauc", "Did you mean 'roc_auc'"),
        ("rmse", "cannot judge a classifier"),
        (["error"], "unknown metric"),
        (sk.roc_auc_score, "make_scorer"),
    ],
)
def test_what_is_no_metric_is_refused(metric, message):
    y = np.array([0, 1])
    with pytest.raises(UserError, match=message):
        as_metric(metric, y).score(Answers(y, y, np.eye(2)))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
@pytest.mark.parametrize("shares", [(0.9, 0.1), (0.5, 0.3, 0.2)])
def test_the_quick_form_agrees_on_tied_scores(name, shares):
    answers, _ = two_models(np.random.default_rng(0), 200, shares)
    tied = Answers(answers.y, answers.predicted, answers.probabilities.round(1))
    assert METRICS[name].quick(tied) == pytest.approx(METRICS[name].score(tied))
