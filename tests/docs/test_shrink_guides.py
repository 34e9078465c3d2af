"""The pages on any ensemble and on the shrink study, run as a reader would run them."""

import runpy
from pathlib import Path

import lightgbm
import pandas as pd
import pytest
import yaml

from tests.support.guides import follow
from tests.support.workflow import CHECKOUT, job_logs, jobs_since, run_study
from workflow_lib.studies.registry import plan_study


def test_from_five_folds_to_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = follow("any-ensemble.md")
    assert Path("curve.png").stat().st_size > 10_000
    assert Path("small.txt").stat().st_size <= max(names["curve"].table["budget"])
    shares = lightgbm.Booster(model_file="small.txt").predict(names["X_test"])
    assert shares == pytest.approx(names["small"].predict_proba(names["X_test"])[:, 1])
    assert (shares.round() == names["y_test"]).mean() > 0.9


def test_the_example_compressor_is_reported_and_an_edit_reruns_only_its_jobs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("shrink-study.md")
    for name in ("one_tree.py", "compressor.yaml"):
        assert Path(name).read_text() == (CHECKOUT / "examples/compressor" / name).read_text()
    for name in ("small.yaml", "mixed.yaml", "flash.yaml"):
        assert plan_study(yaml.safe_load(Path(name).read_text())).of_rule("shrink_rivals")

    def scores():
        table = pd.read_csv("reports/compressor/scores.csv")
        is_mine = table["method"] == "one_tree_10%"
        return table[is_mine], table[~is_mine]

    mine, others = scores()
    assert len(mine) == 4 and (mine["bytes"] <= mine["max_bytes"]).all()
    assert mine["agreement"].min() > 0.7
    assert "for one_tree" in Path("reports/compressor/index.html").read_text(encoding="utf-8")

    before = job_logs(tmp_path)
    Path("one_tree.py").write_text(Path("one_tree.py").read_text().replace("// 100", "// 1000"))
    run_study(tmp_path, yaml.safe_load(Path("compressor.yaml").read_text()), "--cores", "1")
    ran = {"shrink": 2, "shrink_scores": 2, "shrink_section": 1, "report": 1}
    assert jobs_since(before, tmp_path) == ran
    edited, untouched = scores()
    assert (edited["bytes"] < mine["bytes"]).all() and untouched.equals(others)


def test_the_automl_example(capsys):
    pytest.importorskip("flaml")
    runpy.run_path(str(CHECKOUT / "examples/automl/shrink_flaml.py"))["main"](trials=6)
    assert "than the model retrained within its bytes" in capsys.readouterr().out


def test_the_verdict():
    verdict = follow("verdict.md")["verdict"]
    assert "the rival 'naive Bayes'" in str(verdict)
    assert 0 < verdict.table.loc["retrained", "importance_agreement"] < 1
