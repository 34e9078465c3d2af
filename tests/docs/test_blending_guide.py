"""docs/blending.md, run as a reader would run it."""

import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import log_loss

from tests.support.guides import follow
from workflow_lib import blend


def test_blending(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    names = follow("blending.md")
    assert names["accuracy"] > 0.94
    assert set(names["model"].members_) == set(names["mix"].weights.index) < set(names["models"])
    assert names["cheap"].cost <= 8 and names["shares"].shape == (143, 2)
    assert list(names["mine"].weights) == [0.5, 0.5]

    scores = pd.read_csv("reports/blends/scores.csv")
    assert len(scores) == 2 * 2 * 3
    assert set(scores.query("method == 'mine'")["size"]) == {2}
    assert "hypervolume" in Path("reports/blends/index.html").read_text(encoding="utf-8")

    # The study and the function agree on the same predictions.
    given = pd.read_csv("reports/given/scores.csv").set_index("method").loc["auto"]
    mix = blend(names["out_of_fold"], names["y"], cost=names["seconds"])
    assert given["cost"] == pytest.approx(mix.cost)
    expected = log_loss(names["y_test"], mix.predict(names["table"]))
    assert given["test_log_loss"] == pytest.approx(expected)
