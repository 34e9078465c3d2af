"""The verdict's figures, its intervals, and its refusal of rows that were fitted on."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier

from tests.support.forests import task
from workflow_lib import shrink, shrink_verdict
from workflow_lib.core.errors import UserError
from workflow_lib.shrinking.models import with_trees
from workflow_lib.shrinking.overlap import fresh_rows
from workflow_lib.shrinking.quality import paired_interval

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
    assert verdict.differences.eval("low < difference < high").all()
    curve = verdict.plot().axes[0].lines[1].get_ydata()
    assert curve[[2, -1]].tolist() == verdict.table.loc[["first", "full"], "error"].tolist()


def test_it_says_when_ours_is_not_better(models):
    forest, small = models
    verdict = shrink_verdict(forest, with_trees(forest, range(3)), X_test, y_test, fitted_on=X)
    assert not verdict.better and "is not better than the first 3 trees" in str(verdict)
    verdict = shrink_verdict(forest, small, X_test[:60], y_test[:60], fitted_on=X)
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


def test_the_intervals():
    gaps, codes = np.repeat([1.0, -1, 0], [3, 11, 84]), np.arange(98) % 2
    reach = 1.959964 * ((0.04 + 0.12 - 0.08**2) / 100) ** 0.5
    assert paired_interval("error", gaps, codes) == pytest.approx((-0.08 - reach, -0.08 + reach))
    expected = tuple(stats.ttest_1samp(gaps, 0).confidence_interval())
    assert paired_interval("log_loss", gaps, codes) == pytest.approx(expected)


def test_the_balanced_interval_covers_the_truth_with_a_rare_class():
    rng, codes = np.random.default_rng(0), np.repeat([0, 1], [180, 20])
    chances, covered = np.where(codes, 0.3, 0.04), []
    for _ in range(400):
        gaps = (rng.random(200) < chances) * 1.0 - (rng.random(200) < 0.1)
        low, high = paired_interval("balanced_error", gaps, codes)
        covered.append(low <= (0.2 - 0.06) / 2 <= high)
    assert 0.92 < np.mean(covered) < 0.99
