"""What a study does unless its config says otherwise."""

from pathlib import Path

import pandas as pd
import pytest

from tests.support.plain_loop import run_plainly
from workflow_lib.pruners.margin_distance import MarginDistance
from workflow_lib.report.section import Section
from workflow_lib.studies.dep_paper.unordered import add_md_observation, unordered_cells
from workflow_lib.studies.registry import load_config, plan_study

BAYES = {"use": "sklearn.naive_bayes:GaussianNB"}
RIDGE = {"use": "sklearn.linear_model:RidgeClassifier"}
TREE = {"use": "sklearn.tree:DecisionTreeClassifier"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scores(**config):
    given = {"datasets": ["sonar"], "splits": 1, "pool": {"size": 12}, "methods": ["most_accurate"]}
    return pd.DataFrame(run_plainly(given | config)["scores"]).set_index("method")


def whole_models(*members):
    return {"kind": "classifiers", "size": 4, "members": list(members)}


def test_md_is_the_sources_and_only_the_papers_preset_departs_from_it():
    assert MarginDistance().divisor == "pool"
    assert load_config({"preset": "dep-paper"}).methods["md"].params == {"divisor": "chosen"}
    config = {"preset": "dep-paper", "datasets": ["iris"]}
    for methods, departing in (({}, []), ({"methods": ["dep", "md"]}, ["md"])):
        (stage,) = plan_study(config | methods).of_rule("paper_section")
        assert stage.settings.methods == departing


@pytest.mark.parametrize("metric", ["log_loss", "roc_auc", "brier"])
def test_a_study_that_ranks_by_probabilities_averages_them(metric):
    default = scores(metrics=[metric]).loc["most_accurate"]
    averaged = scores(metrics=[metric], voting="average").loc["most_accurate"]
    assert default["voting"] == "average"
    assert default[f"test_{metric}"] == averaged[f"test_{metric}"]


@pytest.mark.parametrize(
    "config",
    [
        {"metrics": ["error", "log_loss"]},
        {"voting": "majority"},
        {"pool": whole_models(BAYES, RIDGE)},
        {"methods": {"most_accurate": {"use": "auto", "params": {"voting": "majority"}}}},
    ],
    ids=["ranks by labels", "the study's rule", "no probabilities", "the method's rule"],
)
def test_otherwise_it_counts_votes(config):
    assert scores(**{"metrics": ["log_loss"]} | config)["voting"]["most_accurate"] == "majority"


@pytest.mark.parametrize("metric", ["error", "roc_auc"])
def test_the_retrained_forest_is_as_large_as_each_splits_chosen_variant(metric):
    table = scores(methods={"cp": {"sweep": {"size": [1, 5, 10]}}}, splits=5, metrics=[metric])
    chosen = table[table["chosen"].eq(True)]["size"].tolist()
    assert table.loc["retrained_forest", "size"].tolist() == chosen
    assert len(set(chosen)) > 1


def test_a_pool_of_whole_models_has_no_retrained_rival():
    assert "retrained_forest" not in scores(pool=whole_models(BAYES, TREE)).index
    assert "retrained_forest" in scores(pool=whole_models(TREE)).index


def test_the_observation_on_md_rests_on_this_runs_unordered_pool():
    table = scores(datasets=["wine", "sonar"], splits=2, methods=["pool_order"])
    expected = table.query("dataset == 'wine'").loc["pool_order", ["test_error", "size"]].mean()
    files = (list(Path().glob(f"results/**/*.{part}.npz")) for part in ("validation", "test"))
    unordered = unordered_cells(*files)
    assert unordered.index.tolist() == ["wine"]
    assert unordered.loc["wine"].tolist() == pytest.approx(expected.tolist())

    ours = pd.DataFrame({"dataset": ["wine"], "method": "md", "error": 0.065})  # Published: 0.165.
    for error, concludes in ((0.16, True), (0.07, False)):
        section = Section("The paper")
        add_md_observation(section, ours, unordered.assign(error=error))
        assert "gap of 0.100" in str(section.record())
        assert ("as if it did not order" in str(section.record())) == concludes
