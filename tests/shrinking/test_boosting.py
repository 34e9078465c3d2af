"""Shrinking boosted models of each real library."""

import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xgboost
from onnxruntime import InferenceSession
from scipy import sparse
from sklearn.metrics import log_loss

from tests.support.boosted import KINDS, made, native, table
from workflow_lib import export, shrink
from workflow_lib.cli.main import main
from workflow_lib.model_files.loading import load_model
from workflow_lib.shrinking.fit.link_loss import LinkLoss
from workflow_lib.shrinking.targets.distillation import Targets
from workflow_lib.trees import models
from workflow_lib.trees.routing import scores

pytestmark = [pytest.mark.sklearn_compat, pytest.mark.usefixtures("few_rows")]


def fitted(library, n_classes, X, y, rounds=30, **settings):
    count = "max_iter" if library == "histogram" else "n_estimators"
    return made(library, n_classes, **{count: rounds, "learning_rate": 0.1, **settings}).fit(X, y)


def distance(model, other, X):
    return np.mean((native(model, X) - native(other, X)) ** 2)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("library", KINDS)
def test_a_tenth_of_the_rounds_comes_near_the_whole(library, n_classes):
    (X, y), (fresh, truth) = (table(seed, n_classes, library == "gradient") for seed in (0, 1))
    model = fitted(library, n_classes, X, y)
    small, first = shrink(model, X, random_state=0), models.first_rounds(model, 3)
    assert type(small) is type(model) and b"workflow_lib" not in pickle.dumps(small)
    assert models.count_rounds(small) == 3
    assert distance(small, model, fresh) < 0.35 * distance(first, model, fresh)
    if n_classes:
        ours, start, whole = (log_loss(truth, native(m, fresh)) for m in (small, first, model))
        assert start - ours > 0.75 * (start - whole) > 0


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "histogram"])
def test_monotonic_constraints_hold_on_any_row(library):
    X, y = table(2, 2)
    name = "monotonic_cst" if library == "histogram" else "monotone_constraints"
    model = fitted(library, 2, X, y, **{name: (1, 0, -1, 1, 0, 0)})
    small, rows = shrink(model, X, size=4, random_state=0), table(3, 2)[0]
    grid = np.linspace(-3, 3, 25)
    said = np.array([native(small, rows.assign(**{"a b": value}))[:, 1] for value in grid])
    assert np.diff(said, axis=0).min() >= 0 and (said[-1] - said[0]).mean() > 0.2


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_one_split_parts_more_categories_than_a_byte_counts(library):
    rng = np.random.default_rng(0)
    codes, high = rng.integers(400, size=8000), rng.random(400) < 0.5
    X = pd.DataFrame({"shop": pd.Categorical(codes), "noise": rng.random(8000)})
    free = {"cat_smooth": 1, "min_data_per_group": 5} if library == "lightgbm" else {}
    model = fitted(library, 0, X, 1.0 * high[codes], learning_rate=0.5, **free)
    small = shrink(model, X, size=1, random_state=0)
    assert np.mean((small.predict(X) - high[codes]) ** 2) < 0.01
    assert np.isnan(models.read(small).trees[0].threshold[0])


@pytest.mark.parametrize(
    ("n_classes", "settings", "scale"),
    [
        (2, {"class_weight": {0: 20, 1: 1}, "num_leaves": 4}, 1),
        (0, {"objective": "quantile", "alpha": 0.9}, 1),
        (0, {"objective": "poisson"}, 1e6),
        (0, {}, 1e-8),
    ],
    ids=str,
)
def test_labels_undo_no_weight_or_objective_and_the_scale_is_free(n_classes, settings, scale):
    X, y = table(4, n_classes)
    model = fitted("lightgbm", n_classes, X, scale * y, **settings)
    small = shrink(model, X, scale * y, 5, random_state=0)
    ours, whole = (native(m, X).reshape(600, -1)[:, -1] for m in (small, model))
    assert ours.mean() == pytest.approx(whole.mean(), rel=0.05)
    assert np.corrcoef(ours, whole)[0, 1] > 0.9
    assert distance(small, shrink(model, X, None, 5, random_state=0), X) == 0


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_booster_on_sparse_rows_stays_within_its_bytes(library):
    X, y = table(5, 3, plain=True)
    X = sparse.csr_matrix(X.to_numpy()[:, :3])
    model = fitted(library, 3, X, y)
    booster = model.booster_ if library == "lightgbm" else model.get_booster()
    most = len(pickle.dumps(booster)) // 8
    small = shrink(booster, X, max_bytes=most, random_state=0)
    assert type(small) is type(booster) and 0.7 * most < len(pickle.dumps(small)) <= most
    assert distance(small, booster, X) < 0.35 * distance(models.first_rounds(model, 4), model, X)


@pytest.mark.parametrize(("n_classes", "objective"), [(2, None), (3, None), (0, "poisson")])
def test_the_pull_on_a_row_is_the_slope_of_its_loss(n_classes, objective):
    X, y = table(6, n_classes, plain=True)
    model = made("lightgbm", n_classes, objective=objective).fit(X, y)
    full, rows = models.read(model), models.rows_of(model, X)
    wanted = full.answers(scores(full, rows)).reshape(600, -1)
    loss = LinkLoss(full, Targets(None, wanted, np.ones(600, dtype=np.float32)))
    step, each = np.random.default_rng(0).normal(size=600), np.arange(600, dtype=np.uint32)
    loss.add(0, step, each)

    def deviance(shift):
        moved = np.tile(loss.base, (600, 1))
        moved[:, 0] += step + shift
        given = full.answers(moved).reshape(600, -1)
        return (given - wanted * np.log(given)).sum(axis=1) / (1 if n_classes else wanted.mean())

    slope = (deviance(1e-5) - deviance(-1e-5)) / 2e-5
    pulls = loss.newton_by_leaf(0, SimpleNamespace(values=step, leaves=each))[0]
    assert pulls == pytest.approx(-slope, abs=1e-5)


def test_a_tolerance_is_met_on_float64_validation_rows():
    (X, y), (held, truth) = table(7, 2), table(8, 2)
    model = fitted("histogram", 2, X, y)
    # On 600 rows the margin for chance takes half of the tolerance.
    asked = {"tolerance": 0.02, "metric": "log_loss", "validation": (held, truth)}
    small = shrink(model, X, y, random_state=0, **asked)
    ours, whole = (log_loss(truth, native(m, held)) for m in (small, model))
    assert ours <= whole + 0.02 and models.count_rounds(small) < 15


def test_a_library_s_own_table_is_refused_by_name():
    X, y = table(9, 2, plain=True)
    with pytest.raises(ValueError, match="X is a DMatrix"):
        shrink(made("xgboost", 2).fit(X, y).get_booster(), xgboost.DMatrix(X))


@pytest.mark.parametrize(
    ("library", "n_classes", "given", "out"),
    [
        ("lightgbm", 3, "model.txt", "small.txt"),
        ("lightgbm", 0, "model.joblib.xz", "small.skops"),
        ("xgboost", 2, "model.ubj", "small.json"),
        ("histogram", 2, "model.joblib", "small.joblib"),
        ("gradient", 0, "model.skops", "small.onnx"),
    ],
)
def test_the_command_takes_each_library(tmp_path, monkeypatch, library, n_classes, given, out):
    monkeypatch.chdir(tmp_path)
    (X, y), (fresh, truth) = (table(seed, n_classes, library == "gradient") for seed in (0, 1))
    X.assign(y=y).to_csv("train.csv", index=False)
    fresh.assign(y=truth).to_csv("test.csv", index=False)
    model = load_model(export(fitted(library, n_classes, X, y), given, X), allow_pickle=True)
    line = f"shrink {given} train.csv --label y --test test.csv --out {out} --allow-pickle"
    assert main(line.split()) == 0
    expected = shrink(model, X, random_state=0)
    if out.endswith("onnx"):
        said = InferenceSession(out).run(None, {"X": fresh.to_numpy(np.float32)})[0]
    else:
        said = native(load_model(Path(out), allow_pickle=True), fresh)
    assert said == pytest.approx(native(expected, fresh), abs=1e-5)
