"""The retrained rivals keep to their budget, use it, and are really tuned."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from workflow_lib.judging.rivals import retrained, small_boosted
from workflow_lib.judging.searched import retrained_anew
from workflow_lib.judging.tuning import ByteLimit, Candidate, Training, Tuner
from workflow_lib.metrics import METRICS
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.trees.retraining import Template

pytestmark = pytest.mark.sklearn_compat

X, CODES = make_classification(600, 6, n_informative=4, flip_y=0.1, random_state=0)
LABELS = np.array(["no", "yes"])[CODES]
NUMBERS = make_friedman1(600, 6, random_state=0)


def training(rows, y, **options):
    return Training(rows, y, np.random.default_rng(0), **options)


def quiet_lightgbm():
    return LGBMClassifier(verbose=-1, n_jobs=1)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (ensemble.RandomForestClassifier(12, oob_score=False), (X, LABELS)),
        (make_pipeline(StandardScaler(), ensemble.BaggingRegressor(n_estimators=8)), NUMBERS),
        (ensemble.GradientBoostingRegressor(n_estimators=20, max_depth=6), NUMBERS),
        (ensemble.HistGradientBoostingClassifier(max_iter=20), (X, LABELS)),
        (LGBMClassifier(n_estimators=30, verbose=-1, n_jobs=1), (X, LABELS)),
        (XGBRegressor(n_estimators=20, n_jobs=1), NUMBERS),
    ],
    ids=lambda given: type(given).__name__,
)
def test_the_rival_is_of_the_same_class_and_fills_its_budget(model, data):
    budget = pickled_bytes(model.fit(*data)) / 4
    rival = retrained(model, training(*data), ByteLimit(budget))
    assert type(rival) is type(model)
    assert 0.7 * budget < pickled_bytes(rival) <= budget
    assert rival.score(*data) > 0.7


def test_a_calibrated_frozen_forest_is_retrained_inside_its_wrapper():
    forest = ensemble.RandomForestClassifier(10, random_state=0).fit(X, LABELS)
    model = CalibratedClassifierCV(FrozenEstimator(forest), cv=2).fit(X, LABELS)
    rival = retrained(model, training(X, LABELS), ByteLimit(15_000))
    assert len(rival.calibrated_classifiers_) == 1
    assert pickled_bytes(rival) <= 15_000
    assert len(forest.estimators_) == 10


def test_tuning_finds_the_columns_that_matter():
    rng = np.random.default_rng(1)
    wide = rng.normal(size=(600, 100))
    y = wide[:, 0] * wide[:, 1] + 2 * wide[:, 0] > 0
    forest = ensemble.RandomForestClassifier(20, random_state=0).fit(wide, y)
    assert retrained(forest, Training(wide, y, rng), ByteLimit(6000)).max_features != "sqrt"


def test_nothing_fits_in_too_few_bytes():
    forest = ensemble.RandomForestClassifier(5).fit(X, LABELS)
    assert retrained(forest, training(X, LABELS), ByteLimit(300)) is None
    assert retrained_anew(quiet_lightgbm(), training(X, LABELS), ByteLimit(300)) is None


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_boosted_rival_has_at_most_its_nodes(n_classes):
    rows, y = make_classification(600, 6, n_informative=4, n_classes=n_classes, random_state=0)
    model = small_boosted(training(rows, y), 90, False)
    nodes = sum(len(tree.nodes) for trees in model._predictors for tree in trees)
    assert 30 < nodes <= 90
    assert model.score(rows, y) > 0.7


def test_histogram_boosting_with_categories_gives_up_bins_to_fit():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(400, 8))).add_prefix("x")
    rows["kind"] = pd.Categorical(np.arange(400) % 30)
    model = HistGradientBoostingClassifier(max_iter=5).fit(rows, rows["x0"] > 0)
    rival = retrained(model, Training(rows, rows["x0"] > 0, rng), ByteLimit(13_000))
    assert 30 <= rival.max_bins < 255 and pickled_bytes(rival) <= 13_000


@pytest.mark.parametrize(
    ("model", "budget"),
    [
        (quiet_lightgbm(), 12_000),
        (HistGradientBoostingClassifier(), 12_000),
        (ensemble.ExtraTreesClassifier(), 12_000),
    ],
    ids=lambda given: type(given).__name__,
)
def test_an_unfitted_family_is_searched_within_its_budget(model, budget):
    lone = np.r_[LABELS[:299], ["rare"]]  # A class of one row must be in every fold's fit.
    rival = retrained_anew(model, training(X[:300], lone), ByteLimit(budget))
    assert type(rival) is type(model) and len(rival.classes_) == 3
    assert 0.6 * budget < pickled_bytes(rival) <= budget
    assert rival.score(X[300:], LABELS[300:]) > 0.7


def test_the_search_finds_the_depth_that_the_task_needs():
    rows = np.random.default_rng(0).uniform(-1, 1, size=(900, 4))
    tasks = {"sum": rows.sum(axis=1) > 0, "product": rows[:, :3].prod(axis=1) > 0}
    limit = ByteLimit(25_000)
    leaves = {
        name: retrained_anew(
            quiet_lightgbm(), training(rows, y, metric=METRICS["log_loss"]), limit
        ).num_leaves
        for name, y in tasks.items()
    }
    assert leaves["sum"] <= 8 < leaves["product"]


def test_rows_without_weight_neither_teach_nor_judge():
    rows, clean = NUMBERS
    is_bad = np.arange(len(clean)) % 10 == 0
    spoiled = training(rows, np.where(is_bad, -9999, clean), sample_weight=1.0 * ~is_bad)
    forest = ensemble.RandomForestRegressor(10, random_state=0).fit(rows, clean)
    assert retrained(forest, spoiled, ByteLimit(20_000)).score(rows, clean) > 0.7
    stump, tree = (Candidate(Template.of(forest), 1, leaves) for leaves in (2, 40))
    tuner = Tuner(spoiled, classifies=False)
    assert tuner.losses(tree)[0] < tuner.losses(stump)[0] < clean.std()
