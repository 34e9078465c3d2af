"""What `shrink` promises of a regrown forest."""

import pickle

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from tests.support.forests import KINDS, task
from workflow_lib import shrink
from workflow_lib.model_files.pickles import pickled_bytes

pytestmark = [pytest.mark.sklearn_compat, pytest.mark.filterwarnings("error::UserWarning")]

X, y = task(400)
FRESH = task(2000, seed=1)


@pytest.fixture(scope="module")
def forest():
    return ensemble.RandomForestClassifier(60, random_state=0).fit(X, y)


def test_without_labels_it_copies_the_answers_and_bounds_the_changed_ones(forest):
    def changed(small):
        return np.mean(small.predict(FRESH[0]) != forest.predict(FRESH[0]))

    small = shrink(forest, X, None, max_bytes=pickled_bytes(forest) / 60, random_state=0)
    assert changed(small) < 0.6 * changed(shrink(forest, X, y, 1, refit=False, random_state=0))
    small = shrink(forest, task(2000, seed=2)[0], tolerance=0.06, random_state=0)
    assert changed(small) <= 0.06 and pickled_bytes(small) < pickled_bytes(forest) / 20


def test_a_tolerance_in_auc(forest):
    asked = {"tolerance": 0.01, "metric": "roc_auc", "validation": FRESH, "random_state": 0}
    small = shrink(forest, X, y, **asked)
    full, ours = (roc_auc_score(FRESH[1], m.predict_proba(FRESH[0])[:, 1]) for m in (forest, small))
    assert ours >= full - 0.01 and pickled_bytes(small) < pickled_bytes(forest) / 10


@pytest.mark.parametrize("refit", [True, False])
def test_a_tolerance_with_zero_sample_weights(refit):
    full = KINDS["random"]().fit(X, y, sample_weight=np.arange(400) % 4)
    small = shrink(full, X, y, tolerance=0.15, refit=refit, random_state=0)
    assert pickled_bytes(small) < pickled_bytes(full) / 3 and small.score(*FRESH) > 0.7


def test_without_regrowing_the_splits_are_the_forests_own(forest):
    def splits(model):
        trees = [member.tree_ for member in model.estimators_]
        return {pair for tree in trees for pair in zip(tree.feature, tree.threshold, strict=True)}

    small = shrink(forest, X, y, max_bytes=6000, regrow=False, random_state=0)
    assert pickled_bytes(small) <= 6000 < pickled_bytes(forest.estimators_[0])
    assert splits(small) <= splits(forest) and small.score(*FRESH) > 0.8


@pytest.mark.parametrize("kind", ["RandomForest", "ExtraTrees", "Bagging"])
def test_regressors(kind):
    numbers, fresh = (1000 + rows["p"] * rows["q"] + 2 * rows["t"] for rows in (X, FRESH[0]))
    full = getattr(ensemble, f"{kind}Regressor")(n_estimators=30, random_state=0).fit(X, numbers)
    small = shrink(full, X, numbers, max_bytes=pickled_bytes(full) / 60, random_state=0)
    assert type(small) is type(full)
    assert 1 - small.score(FRESH[0], fresh) < 1.4 * (1 - full.score(FRESH[0], fresh))
    assert shrink(full, X, None, 4, regrow=False, random_state=0).score(FRESH[0], fresh) > 0.7


@pytest.mark.parametrize(
    "wrap",
    [
        lambda forest: CalibratedClassifierCV(forest, cv=2),
        lambda forest: FixedThresholdClassifier(FrozenEstimator(forest), threshold=0.2),
        lambda forest: TunedThresholdClassifierCV(forest, scoring="f1_macro", cv=2),
    ],
)
def test_wrappers_keep_their_calibration_and_threshold(forest, wrap):
    full = wrap(forest).fit(X, y)
    small = shrink(full, X, y, max_bytes=pickled_bytes(full) / 20, random_state=0)
    assert type(small) is type(full) and pickled_bytes(small) <= pickled_bytes(full) / 20
    assert np.mean(small.predict(FRESH[0]) == full.predict(FRESH[0])) > 0.93
    assert np.abs(small.predict_proba(FRESH[0]) - full.predict_proba(FRESH[0])).mean() < 0.06


def test_a_few_gaps_in_training_still_decide_where_gaps_go():
    gaps = np.arange(400) < 8
    rows, labels = X.assign(r=X["r"].mask(gaps)), np.where(gaps, "yes", y)
    full = ensemble.RandomForestClassifier(40, random_state=0).fit(rows, labels)
    small = shrink(full, rows, labels, max_bytes=20_000, random_state=0)
    with_gaps, without = (full.predict(given) for given in (FRESH[0].assign(r=np.nan), FRESH[0]))
    moved = with_gaps != without
    assert moved.sum() > 100
    assert np.mean(small.predict(FRESH[0].assign(r=np.nan))[moved] == with_gaps[moved]) > 0.7


def test_threads_do_not_change_the_result_and_leaves_are_rounded(forest):
    one, two = (shrink(forest, X, y, 2, n_jobs=n_jobs, random_state=0) for n_jobs in (1, 2))
    assert pickle.dumps(one) == pickle.dumps(two)
    assert not (one.predict_proba(FRESH[0]) * 2048 % 1).any()
