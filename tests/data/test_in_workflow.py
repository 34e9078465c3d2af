"""Users' files, groups and votes, from the config to the scores."""

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import CLEAN, write
from tests.support.workflow import run_study
from workflow_lib.artifacts import Artifact
from workflow_lib.core.errors import UserError
from workflow_lib.studies.registry import plan_study


def test_a_messy_file_and_votes_made_elsewhere_run_side_by_side(tmp_path):
    rng = np.random.default_rng(0)
    y, people = np.arange(90) % 2, np.arange(90) // 3
    visits = pd.DataFrame({"id": range(90), "Größe": y + rng.random(90) / 2, "person": people})
    visits = visits.assign(ill=np.array(["no", "Yes"])[y]).to_csv(index=False, sep=";", decimal=",")
    write(tmp_path, ("Visits\n\n" + visits).encode("utf-16"), "visits.csv")
    # One member is always right, and four are always wrong.
    hard = np.array([1 - y, 1 - y, y, 1 - y, 1 - y])
    np.savez(tmp_path / "soft.npz", y=y, probabilities=np.eye(2)[hard] * 0.8 + 0.1)
    np.savez(tmp_path / "hard.npz", y=y, predictions=hard)
    np.savez(tmp_path / "reversed.npz", y=1 - y[:10], predictions=hard[:, :10])
    datasets = {
        "visits": {"path": "visits.csv", "label": "ill", "group": "person", "shares": {"train": 3}},
        "soft": {"votes": "soft.npz", "train_votes": "soft.npz"},
        "fixed": {"votes": "hard.npz", "test_votes": "reversed.npz"},
    }
    methods = {"all": {}, "best": {"use": "most_accurate", "params": {"size": 1}}}
    methods["retrained_forest"] = {}
    config = {"name": "own", "splits": 2, "pool": {"size": 5}, "datasets": datasets}
    done = run_study(tmp_path, {**config, "methods": methods}, "--cores", "1")

    scores = pd.read_csv(tmp_path / "reports/own/scores.csv")
    errors = scores.groupby(["dataset", "method"])["test_error"].agg(list)
    assert errors["soft"].to_dict() == {"all": [1, 1], "best": [0, 0]}
    assert errors["fixed"].to_dict() == {"all": [0], "best": [1]}
    assert errors["visits"]["retrained_forest"] == [0, 0]
    (trained,) = tmp_path.glob("results/own/*/train/*/*.npz")
    with Artifact(trained) as pools:
        parts = pools.get(0)["rows"]
    assert [len(set(people[rows])) for rows in parts.values()] == [18, 6, 6]
    page = (tmp_path / "reports/own/index.html").read_text(encoding="utf-8")
    assert "Dropped as ids" in page and "Dropped as ids" in done.stdout
    assert "made elsewhere" in page and str(tmp_path) not in page


@pytest.mark.parametrize(
    ("entry", "more", "cause"),
    [
        ({"path": "table.csv", "label": "income"}, {}, "datasets.a: table.csv: .*continuous"),
        (
            {"path": "table.csv", "label": -1, "shares": {"train": 99}},
            {},
            "datasets.a: too few rows",
        ),
        ({"votes": "votes.csv"}, {"studies": ["shrink"]}, "holds votes, but the study shrink"),
        ({"votes": "votes.csv"}, {"methods": ["dep"]}, "dep.*needs"),
    ],
)
def test_bad_data_is_refused_while_planning(tmp_path, monkeypatch, entry, more, cause):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, CLEAN)
    write(tmp_path, "p,q,label\n" + "a,b,a\nb,b,b\n" * 5, "votes.csv")
    with pytest.raises(UserError, match=cause):
        plan_study({"datasets": {"a": entry}, "methods": ["all"], **more})
