"""The examples of the pages on configs, reruns and reports."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.support.guides import BLOCK, DOCS
from tests.support.workflow import BOTH_STREAMS
from workflow_lib.core.problem import Problem
from workflow_lib.core.votes import Votes
from workflow_lib.metrics import Answers, metric_named
from workflow_lib.studies.registry import load_config, plan_study


def blocks(page, language):
    """Save the page's files, and return its other blocks in this language."""
    found = BLOCK.findall((DOCS / page).read_text(encoding="utf-8"))
    for _, title, code in found:
        if title:
            Path(title).write_text(code, encoding="utf-8")
    return [code for own, title, code in found if own == language and not title]


def python_module(*words):
    done = subprocess.run([sys.executable, "-m", *words], **BOTH_STREAMS)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])


def test_each_config_is_valid_and_can_be_planned():
    configs = map(yaml.safe_load, blocks("config.md", "yaml") + blocks("reports.md", "yaml"))
    for keys in configs:
        if "datasets" in keys:  # These would be downloaded.
            assert set(load_config(keys).datasets) == set(keys["datasets"])
        else:
            assert plan_study({"datasets": ["iris"], **keys}).of_rule("pruning_section")
    answers = Answers(np.array([1]), np.array([1]), np.array([[0.25, 0.75]]))
    assert metric_named("my_metrics.py:doubt").loss(answers) == 0.25


def test_the_module_runs_and_its_study_is_read_back_and_cleaned(monkeypatch):
    (commands,) = blocks("reruns.md", "sh")
    rows = (f"{row % 11},{row % 7},{'yes' if row % 11 > 6 else 'no'}\n" for row in range(90))
    Path("raw.csv").write_text("# exported\nage,calls,left\n" + "".join(rows))
    python_module("snakemake", "--cores", "1")
    assert "churn &" in Path("errors.tex").read_text()

    with Path("my.yaml").open("a") as config:
        config.write("metrics: [brier]\n")
    said = [
        python_module("workflow_lib", *shlex.split(line, comments=True)[1:], "--prefix", "pruning")
        for line in commands.splitlines()
    ]
    assert "Would remove" in said[0] and "Removed" in said[1]
    assert list(Path("pruning").glob("results/mine/churn/train/*/*.npz"))
    assert not Path("pruning/results/mine/churn/evaluate").exists()

    monkeypatch.chdir("pruning")
    rng = np.random.default_rng(0)
    names = {"problem": Problem(Votes(rng.integers(2, size=(6, 30)), rng.integers(2, size=30), 2))}
    for code in blocks("reports.md", "python"):
        exec(code, names)
    assert set(names["study"].selections["method"]) == {"all", "cp"}
    assert names["bound"].worst_case > 0
