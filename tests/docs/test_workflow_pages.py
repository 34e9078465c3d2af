"""The examples of the pages on configs, data, reruns, reports, clusters and the architecture."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_iris
from sklearn.metrics import cohen_kappa_score
from sklearn.tree import DecisionTreeClassifier

from tests.support.guides import BLOCK, DOCS
from tests.support.workflow import BOTH_STREAMS
from workflow_lib.core.problem import Problem
from workflow_lib.core.votes import Votes
from workflow_lib.metrics import Answers, Metric, metric_named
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
    Path("sets").mkdir()
    Path("sets/benchmark.csv").touch()
    texts = [
        text for page in ("config", "data", "reports") for text in blocks(f"{page}.md", "yaml")
    ]
    for text in texts:
        keys = yaml.safe_load(text.replace("<64 digits>", "ab" * 32))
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


def test_the_commands_run_in_a_shell(monkeypatch):
    """`make test-slurm` has those that need SLURM's plugin, and `make test-conda` conda's."""
    Path("bin").mkdir()
    on_iris = "${@/dep-paper/dep-paper datasets=[iris] splits=1}"
    for name, script in {
        "ensprune": f"{shlex.quote(sys.executable)} -m workflow_lib {on_iris}",
        "sbatch": 'SLURM_CPUS_PER_TASK=1 sh -c "${@: -1}"',
    }.items():
        Path("bin", name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()), prepend=os.pathsep)
    small = {
        "datasets": ["iris"],
        "splits": 1,
        "pool": {"size": 8},
        "methods": ["all", "dep", "md"],
    }
    Path("config.yaml").write_text(yaml.safe_dump(small))
    Path("my.yaml").write_text(yaml.safe_dump({**small, "name": "mine"}))

    for script in blocks("reports.md", "sh") + blocks("clusters.md", "sh")[:1]:
        subprocess.run(["bash", "-ec", script], check=True)
    assert set(pd.read_csv("reports/dep-paper/scores.csv")["split"]) == {0}
    (script,) = blocks("config.md", "sh")
    subprocess.run(["bash", "-ec", script], check=True)
    assert set(pd.read_csv("reports/dep-paper/scores.csv")["split"]) == {0, 1, 2}
    assert Path("reports/mine/index.html").exists()


def test_a_file_is_inspected_as_shown():
    (shown,) = blocks("data.md", "console")
    command, _, output = shown.partition("\n")
    assert python_module("workflow_lib", *shlex.split(command)[2:]) == output


def test_saved_votes_can_be_studied():
    X, y = load_iris(return_X_y=True)
    nets = [DecisionTreeClassifier(max_depth=depth).fit(X, y) for depth in (1, 2, 3)]
    (code,) = blocks("data.md", "python")
    exec(code, {"np": np, "X": X, "y": y, "nets": nets})
    keys = {"datasets": {"networks": {"votes": "held-out.npz"}}, "methods": ["all", "cp"]}
    assert plan_study(keys).of_rule("pruning_section")


def test_the_metric_to_build_in():
    (code,) = blocks("architecture.md", "python")
    kappa = eval(code, {"Metric": Metric, "cohen_kappa_score": cohen_kappa_score})
    assert kappa.loss(Answers(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1]))) == -0.5
