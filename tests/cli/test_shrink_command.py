"""`ensprune shrink`, on files as users save them."""

import json
import os
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from tests.support.forests import KINDS, task
from workflow_lib import shrink
from workflow_lib.cli.main import main
from workflow_lib.model_files.pickles import pickled_bytes

X, y = task(labels=(-1, 1), missing=0.05)


@pytest.fixture
def forest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(left=y, id=range(200))[["id", "left", *"tsrqp"]].to_csv("train.csv", index=False)
    forest = KINDS["random"]().fit(X, y)
    skops.io.dump(forest, "model.skops")
    return forest


def command(line="", model="model.skops", data="train.csv", out="small.skops"):
    return main(["shrink", model, data, "--label", "left", "--out", out, *line.split()])


def load(path="small.skops"):
    return skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))


def assert_same(first, second, rows):
    assert np.array_equal(first.predict_proba(rows), second.predict_proba(rows))


@pytest.mark.sklearn_compat
def test_no_further_flag_is_needed_and_columns_are_found_by_name(forest, capsys):
    assert command() == 0
    assert_same(load(), shrink(forest, X, y, 1, random_state=0), X)
    said = capsys.readouterr().out
    assert "Kept 1 of 12 trees" in said and "error was not measured" in said


def test_a_verdict_and_its_plot(forest, capsys):
    rows, labels = task(300, (-1, 1), seed=1)
    rows.assign(left=labels).to_csv("test.csv", index=False)
    assert command("--size 3 --test test.csv --plot p.png", out="small.joblib") == 0
    error = 1 - joblib.load("small.joblib").score(rows, labels)
    assert f"its error is {error:.4f}" in capsys.readouterr().out
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert command("--tolerance 0.2 --validation test.csv --test test.csv") == 1
    assert "cannot judge" in capsys.readouterr().err and not Path("small.skops").exists()


@pytest.mark.parametrize("out", ["small.skops", "small.onnx"])
def test_a_byte_budget_is_that_of_the_file(forest, out):
    assert command("--max-bytes 12kB", out=out) == 0
    assert 8000 < Path(out).stat().st_size <= 12_000


def test_a_pickle_is_loaded_only_on_request(forest, capsys):
    class Marker:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    joblib.dump(Marker(), "marker.skops")
    assert command(model="marker.skops") == 1
    assert "--allow-pickle" in capsys.readouterr().err and not Path("ran").exists()
    joblib.dump(forest, "model.joblib", compress=3)
    assert command("--allow-pickle --size 2", model="model.joblib") == 0
    assert load().n_estimators == 2


def doubled(rows):
    return 2 * rows


def test_foreign_types_need_trust(forest, capsys):
    skops.io.dump(make_pipeline(FunctionTransformer(doubled), forest), "model.skops")
    assert command() == 1
    assert f"--trust {__name__}.doubled" in capsys.readouterr().err


@pytest.mark.sklearn_compat
@pytest.mark.parametrize("field", ["children_left", "feature"])
def test_a_damaged_tree_is_refused(forest, capsys, field):
    getattr(forest.estimators_[3].tree_, field)[0] = 9999
    skops.io.dump(forest, "model.skops")
    assert command() == 1
    assert "model.skops: a tree is damaged" in capsys.readouterr().err


def test_inputs_are_never_overwritten(forest, capsys):
    before = Path("model.skops").read_bytes()
    os.symlink("model.skops", "soft.skops")
    os.link("model.skops", "hard.skops")
    for out in ("model.skops", "./model.skops", "soft.skops", "hard.skops", "train.csv"):
        assert command(out=out) == 1
        assert "never overwritten" in capsys.readouterr().err
    assert Path("model.skops").read_bytes() == before


def test_mistakes_are_named_and_leave_an_earlier_output(forest, capsys):
    Path("small.skops").write_text("earlier")
    Path("cut.skops").write_bytes(Path("model.skops").read_bytes()[:900])
    table = pd.read_csv("train.csv")
    table.drop(columns="q").to_csv("narrow.csv", index=False)
    table.assign(left=y + 5).to_csv("labels.csv", index=False)
    table.assign(q=np.where(y > 0, "high", "low")).to_csv("text.csv", index=False)
    for asked, message in [
        ({"line": "--size 13"}, "from 1 to 12"),
        ({"line": "--max-bytes 10"}, "the smallest, of one tree with one split, takes"),
        ({"line": "--test train.csv"}, "held out"),
        ({"line": "--plot p.png"}, "needs --test"),
        ({"out": "small.pmml"}, "the name sets the format"),
        ({"model": "absent.skops"}, "absent.skops: there is no such file"),
        ({"model": "cut.skops"}, "cut.skops: no model could be read"),
        ({"data": "narrow.csv"}, "needs the columns 'q'"),
        ({"data": "labels.csv"}, "the model's classes are"),
        ({"data": "text.csv"}, "'q' hold text"),
    ]:
        assert command(**asked) == 1
        assert message in capsys.readouterr().err
    assert Path("small.skops").read_text() == "earlier"


@pytest.mark.sklearn_compat
def test_a_pipeline_gets_the_types_that_it_was_fitted_on(forest):
    rows = X.assign(
        colour=np.where(y > 0, "red", "?"),
        zip=np.where(X["p"] > 0, "01", "20"),
        member=X["q"] > 0,
        id=range(200),
    )
    encoder = make_column_transformer((OneHotEncoder(), ["colour", "zip"]), remainder="passthrough")
    model = make_pipeline(encoder, KINDS["random"]()).fit(rows, y > 0)
    skops.io.dump(model, "model.skops")
    rows.assign(left=y > 0).to_csv("train.csv", index=False, sep=";")
    assert command("--size 2") == 0
    assert_same(load(), shrink(model, rows, y > 0, 2, random_state=0), rows)


def test_a_model_without_names_takes_the_columns_in_order(forest, capsys):
    model = KINDS["bagged"]().fit(X.to_numpy(), y)
    skops.io.dump(model, "model.skops")
    X.assign(left=y).to_csv("train.csv", index=False)
    assert command("--size 2") == 0
    assert_same(load(), shrink(model, X.to_numpy(), y, 2, random_state=0), X.to_numpy())
    assert command("--drop q") == 1
    assert "4 features besides the label 'left', but the model takes 5" in capsys.readouterr().err


def test_no_labels_a_compressed_budget_and_json(forest, capsys):
    X.to_csv("rows.csv", index=False)
    task(300, seed=1)[0].to_csv("test.csv", index=False)
    line = "rows.csv --no-label --max-bytes 3kB --test test.csv --json --out small.joblib.xz"
    assert main(["shrink", "model.skops", *line.split()]) == 0
    assert json.loads(capsys.readouterr().out)["table"]["shrunk"]["agreement"] > 0.85
    assert 2400 < Path("small.joblib.xz").stat().st_size <= 3000
    assert pickled_bytes(joblib.load("small.joblib.xz")) > 6000


def test_a_metric_and_the_forests_own_splits(forest):
    assert command("--tolerance 0.1 --metric roc_auc --no-regrow") == 0
    asked = {"tolerance": 0.1, "metric": "roc_auc", "regrow": False, "random_state": 0}
    assert_same(load(), shrink(forest, X, y, **asked), X)
