from pathlib import Path

import numpy as np
import yaml

from tests.support.guides import follow
from workflow_lib.studies.registry import plan_study


def test_parallel_ensembles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = follow("parallel-ensembles.md")
    assert np.mean(names["labels"] == names["forest"].predict(names["X_test"])) > 0.98
    assert names["asked"].mean() < 30
    assert 0 < len(names["hard"]) < 10
    assert len(names["plain_forest"].estimators_) == names["grown"].n_estimators_
    plan = plan_study(yaml.safe_load(Path("votes.yaml").read_text()))
    assert len([stage for stage in plan.stages if stage.rule.endswith("_section")]) == 5
