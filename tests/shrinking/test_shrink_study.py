"""The shrink study in the real workflow."""

import numpy as np
import pandas as pd
import pytest

from tests.support.forests import task
from tests.support.workflow import run_study
from workflow_lib.core.errors import UserError
from workflow_lib.studies.registry import load_config
from workflow_lib.studies.shrink.gap import gap_closed, gap_interval


def test_the_study_runs_on_a_users_file(tmp_path):
    X, y = task(300, missing=0.05)
    X.assign(left=y).to_csv(tmp_path / "own.csv", index=False)
    config = {
        "name": "s",
        "splits": 2,
        "studies": ["shrink"],
        "datasets": {"own": {"path": "own.csv", "label": "left"}, "iris": {}},
        "shrink": {"trees": 20, "sizes": [4, 2]},
    }
    run_study(tmp_path, config, "--cores", "1")
    report = tmp_path / "reports/s"
    scores = pd.read_csv(report / "scores.csv")
    sizes = {"full_forest": 20, "first_2": 2, "first_4": 4, "shrink_2": 2, "shrink_4": 4}
    assert len(scores) == 20 and (scores["size"] == scores["method"].map(sizes)).all()
    first, ours, full = scores.groupby("method")["test_error"].mean()[
        ["first_2", "shrink_2", "full_forest"]
    ]
    assert ours < first
    share = (first - ours) / (first - full)
    assert pd.read_csv(report / "tables/shrink/gap.csv")["gap closed"][0] == f"{share:.1%}"
    assert f"closes {share:.0%} of the gap" in (report / "index.html").read_text(encoding="utf-8")


def test_the_preset_has_the_papers_tasks_and_sizes_are_checked():
    preset, paper = (load_config({"preset": name}) for name in ("shrink", "dep-paper"))
    assert preset.datasets == paper.datasets and len(preset.datasets) == 30
    with pytest.raises(UserError, match="each must be below trees"):
        load_config({"shrink": {"trees": 50}})


def test_the_share_of_the_gap():
    assert gap_closed(0.2, 0.125, 0.1) == pytest.approx(0.75)
    assert np.isnan(gap_closed(0.1, 0.05, 0.1))
    errors = pd.DataFrame([[0.2, 0.1, 0.1], [0.2, 0.15, 0.1]], pd.Index(["a", "a"], name="dataset"))
    assert gap_interval(errors, np.random.default_rng(0)) == pytest.approx((0.5, 1))
    assert np.isnan(gap_interval(errors[:1], np.random.default_rng(0))).all()
