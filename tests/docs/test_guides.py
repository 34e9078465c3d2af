"""The guides' code, run as a reader would run it."""

import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.support.guides import follow


@pytest.mark.sklearn_compat
@pytest.mark.filterwarnings("error::UserWarning")
def test_prune_your_ensemble():
    names = follow("prune-your-ensemble.md")
    assert len(names["model"].selected_) == 15
    for model in ("model", "dep", "voted", "small"):
        assert names[model].score(names["X_test"], names["y_test"]) > 0.85


def test_compare_your_method(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    scores = follow("compare-your-method.md")["scores"]

    sizes = scores.groupby("method")["size"].agg(set)
    assert (sizes["all"], sizes["confident"], sizes["greedy"]) == ({12}, {5}, {3})
    assert max(sizes["dep"]) <= 6
    assert len(scores) == 2 * 2 * 4
    assert scores["test_error"].max() < 0.45

    starter = pd.read_csv("reports/mine/scores.csv")
    assert set(starter["method"]) == {"all", "reduce_error", "dep", "md", "mine", "my_criterion"}
    assert set(starter.query("method == 'mine'")["size"]) == {15}
    assert "my_criterion" in Path("reports/mine/index.html").read_text(encoding="utf-8")


def test_rare_classes():
    with pytest.warns(UserWarning, match="ranked worse"):
        table = follow("rare-classes.md")["verdict"].table
    aucs = table["roc_auc"]
    assert aucs["pruned for the error"] < min(aucs["pruned"], aucs["shrunk"])
    assert table.loc["shrunk", "bytes"] < table.loc["pruned", "bytes"]


def test_models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = follow("models.md")
    X, y, from_file = names["X_test"], names["y_test"], names["XGBClassifier"]()
    from_file.load_model("small.json")
    assert from_file.get_booster().num_boosted_rounds() == names["small_booster"].num_trees() == 10
    for model in from_file, names["small_booster"], names["small_boosted"]:
        assert (model.predict(X).round() == y).mean() > 0.9
    assert names["small_forest"].score(names["rows"], names["target"]) > 0.5
    assert Path("forest.onnx").stat().st_size < 20_000
