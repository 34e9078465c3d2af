"""`ensprune shrink` with several models, weights and curves, and how it stops."""

import json
import signal
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from workflow_lib import shrink
from workflow_lib.cli import shrink_job
from workflow_lib.cli.main import main
from workflow_lib.shrinking.api import shrink_with_account
from workflow_lib.shrinking.call import ShrinkCall


def rows(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(200, 3)).round(3), columns=["a", "b", "c"])
    return X, (3 * X["a"] + X["b"] ** 2).round(3)


X, y = rows(0)
FOREST = RandomForestRegressor(10, min_samples_leaf=3, random_state=0).fit(X, y)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(price=y).to_csv("train.csv", index=False)
    fresh, truth = rows(1)
    fresh.assign(price=truth).to_csv("test.csv", index=False)
    joblib.dump(FOREST, "forest.joblib")


@pytest.fixture
def no_fit(monkeypatch):
    monkeypatch.setattr(ShrinkCall, "carry_out", lambda _: pytest.fail("it began to fit"))


def command(line, inputs="forest.joblib train.csv"):
    return main(["shrink", *inputs.split(), "--allow-pickle", *line.split()])


def assert_written(expected, path="small.joblib"):
    small = joblib.load(path)
    assert type(small) is type(expected)
    assert np.array_equal(small.predict(X), expected.predict(X))


def test_several_models_into_another_family(capsys):
    ridge = Ridge().fit(X[["c", "b", "a"]], y)
    joblib.dump(ridge, "ridge.joblib")
    line = "--into extra_trees --size 2 --test test.csv --out small.joblib"
    assert command(line, "forest.joblib --seed 4 ridge.joblib train.csv") == 0
    assert_written(shrink([FOREST, ridge], X, y, 2, into="extra_trees", random_state=4))
    assert "The new ExtraTreesRegressor has 2 trees" in capsys.readouterr().out


def test_a_file_that_is_no_model_is_named_among_several(capsys):
    joblib.dump("words", "words.joblib")
    assert command("--out small.joblib", "forest.joblib words.joblib train.csv") == 1
    assert "words.joblib: " in capsys.readouterr().err
    joblib.dump(RidgeClassifier().fit(X, y > 0), "classes.joblib")
    assert command("--out small.joblib", "forest.joblib classes.joblib train.csv") == 1
    assert "model 1 is classes.joblib: model 0" in capsys.readouterr().err


def test_weights_are_no_candidate_for_the_label_and_reach_the_fit():
    weights = (np.arange(200) % 10 > 0) * 1.0
    spoiled = y.where(weights > 0, -9999)
    forest = RandomForestRegressor(10, random_state=0).fit(X, spoiled, sample_weight=weights)
    joblib.dump(forest, "forest.joblib")
    X.assign(price=spoiled, w=weights).to_csv("train.csv", index=False)
    assert command("--weight w --size 2 --test test.csv --out small.joblib") == 0
    assert_written(shrink(forest, X, spoiled, 2, sample_weight=weights, random_state=0))
    assert joblib.load("small.joblib").score(*rows(1)) > 0.8


def test_it_says_how_a_tolerance_was_judged(capsys):
    assert command("--tolerance 0.5 --validation test.csv --out small.joblib") == 0
    account = shrink_with_account(FOREST, X, y, tolerance=0.5, validation=rows(1), random_state=0)
    assert account.judged in capsys.readouterr().out
    assert_written(account.model)


def test_labels_that_the_model_cannot_predict_are_refused(capsys, no_fit):
    X.assign(price=rows(1)[1]).to_csv("train.csv", index=False)
    assert command("--out small.joblib") == 1
    assert "no better than chance on the label 'price'" in capsys.readouterr().err


def test_a_format_that_cannot_hold_the_model_is_refused_before_the_fit(capsys, no_fit):
    joblib.dump(make_pipeline(FunctionTransformer(np.sinh).fit(X), FOREST), "forest.joblib")
    for out in ("sub/small.txt", "small.json", "small.h", "small.onnx"):
        assert command(f"--out {out}") == 1
        assert f"--out {out}: " in capsys.readouterr().err
    assert not Path("sub").exists()


def test_a_curve_alone(capsys):
    assert command("--test test.csv --curve c.csv --json") == 0
    points = json.loads(capsys.readouterr().out)["curve"]
    table = pd.read_csv("c.csv")
    assert len(table) > 2 and [point["rmse"] for point in points] == pytest.approx(table["rmse"])


def test_with_a_curve_out_gets_the_model_of_the_largest_budget():
    assert command("--test test.csv --curve c.csv --max-bytes 3kB,2kB --out s.joblib.xz") == 0
    largest = pd.read_csv("c.csv").iloc[-1]
    fresh, truth = rows(1)
    rmse = np.sqrt(np.mean((joblib.load("s.joblib.xz").predict(fresh) - truth) ** 2))
    assert largest["rmse"] == pytest.approx(rmse)
    assert 2000 < Path("s.joblib.xz").stat().st_size == largest["bytes"] <= 3000


@pytest.mark.parametrize("swallowed", [False, True])
def test_ctrl_c_ends_in_130_whatever_becomes_of_it(monkeypatch, capsys, swallowed):
    def interrupted(*arguments, **asked):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt as error:
            if not swallowed:
                raise SystemError("a kernel returned a result with an exception set") from error
        return shrink_with_account(*arguments, **asked)

    monkeypatch.setattr(shrink_job, "shrink_with_account", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert command("--out small.joblib") == 130
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert not Path("small.joblib").exists() and capsys.readouterr().out == ""
