"""The shrink study in the real workflow."""

import numpy as np
import pandas as pd
import pytest

from tests.support.forests import task
from tests.support.workflow import run_study
from workflow_lib.core.errors import UserError
from workflow_lib.data.resampling import Design
from workflow_lib.report.section import Section
from workflow_lib.studies.registry import load_config, plan_study
from workflow_lib.studies.shrink.comparison import Comparison
from workflow_lib.studies.shrink.findings import Findings
from workflow_lib.studies.shrink.gap import gap_closed, gap_interval
from workflow_lib.studies.shrink.settings import SectionSettings, ShrinkSettings, Target

# From the report that release 1 made with the preset shrink.
RELEASE_1 = """\
dataset,split,method,test_error,validation_error,size,agreement,balanced_error,bytes,log_loss
glass,0,first_10,0.2676056338028169,,10,0.8450704225352113,0.31744704570791527,66106,3.0256242028
glass,0,first_5,0.28169014084507044,,5,0.8028169014084507,0.32469342251950944,34195,3.042306949
glass,0,full_forest,0.16901408450704225,,200,1,0.22353833766877243,1353593,0.6869810489
glass,0,shrink_10,0.16901408450704225,,10,0.9295774647887324,0.2587947479251827,69914,0.7115609673
glass,0,shrink_5,0.19718309859154928,,5,0.9436619718309859,0.2502477393781742,35091,0.7189018021
"""


def test_a_config_of_sizes_gives_the_scores_that_it_always_gave(tmp_path):
    config = {"preset": "shrink", "splits": 1, "datasets": ["glass"], "shrink": {"sizes": [10, 5]}}
    run_study(tmp_path, config, "--cores", "1")
    report = tmp_path / "reports/shrink"
    assert (report / "scores.csv").read_text().splitlines() == RELEASE_1.splitlines()
    errors = pd.read_csv(report / "scores.csv", index_col="method")["test_error"]
    first, ours, full = errors[["first_5", "shrink_5", "full_forest"]]
    share = (first - ours) / (first - full)
    gaps = pd.read_csv(report / "tables/shrink/gap.csv", index_col="trees")
    assert gaps.loc[5, ["first trees", "gap closed"]].tolist() == [round(first, 4), f"{share:.1%}"]
    assert f"closes {share:.0%} of the gap" in (report / "index.html").read_text(encoding="utf-8")


def test_budgets_have_rivals_for_classes_and_numbers(tmp_path):
    X, y = task(500)
    X.assign(left=y).to_csv(tmp_path / "own.csv", index=False)
    X.assign(price=1000 * X["q"] + 300 * X.iloc[:, 0]).to_csv(tmp_path / "sales.csv", index=False)
    config = {
        "name": "s",
        "splits": 1,
        "studies": ["shrink"],
        "metrics": ["roc_auc", "mae"],
        "datasets": {
            "own": {"path": "own.csv", "label": "left"},
            "sales": {"path": "sales.csv", "label": "price", "task": "regression"},
        },
        "shrink": {"trees": 12, "budgets": [0.0001, 0.1]},
    }
    run_study(tmp_path, config, "--cores", "1")
    report = tmp_path / "reports/s"
    scores = pd.read_csv(report / "scores.csv").set_index(["dataset", "method"])
    for dataset, metric in (("own", "test_roc_auc"), ("sales", "test_mae")):
        own = scores.loc[dataset]
        within = own.loc[["shrink_10%", "unlabelled_10%", "retrained_10%"], "bytes"]
        assert (within <= own.loc["full_forest", "bytes"] / 10).all()
        assert own[metric].notna().all() and "shrink_0.01%" not in own.index
    ratio = scores.loc["sales", "test_mae"]["boosted_10%"] / own.loc["full_forest", "test_mae"]
    page = (report / "index.html").read_text(encoding="utf-8")
    assert f"{ratio:.4f} for a boosted model" in page
    assert "No data set has every small model at 0.01%" in page


def findings_of(aucs):
    """The section for ROC AUCs by data set: the full forest's, ours and the first trees'."""
    rows = [
        {"dataset": name, "split": split, "method": method, "roc_auc": auc - split / 100}
        for name, own in aucs.items()
        for method, auc in zip(("full_forest", "shrink_2", "first_2"), own, strict=False)
        for split in range(2)
    ]
    others = dict.fromkeys(("error", "balanced_error", "log_loss", "agreement", "bytes"), 1.0)
    scores, section = pd.DataFrame(rows).assign(**others), Section("")
    comparison = Comparison.of_complete(scores, [Target(2)], ["shrink", "first"], ["roc_auc"])
    designs = dict.fromkeys(aucs, Design(0.5))
    settings = SectionSettings(ShrinkSettings(sizes=2), ["roc_auc"], 0.1, designs)
    Findings(comparison, settings, "").add_to(section)
    return section.record()


def test_higher_is_better_and_a_data_set_without_a_model_is_left_out():
    record = findings_of({"a": (0.9, 0.88, 0.7), "b": (0.8, 0.72, 0.75), "c": (0.5, 0.1)})
    (answer,) = record["answers"]
    assert "ROC AUC is 0.7950, against 0.7200 for the first 2 and 0.8450" in answer
    assert "closes 60% of the gap. It loses to that rival on b." in answer
    # The columns are the data set, the first trees, ours and the full forest.
    assert [row.index(True) for row in record["blocks"][-1]["bold"]] == [2, 1, 2]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"shrink": {"sizes": []}}, "at least one of sizes and budgets"),
        ({"shrink": {"budgets": 5}}, "budgets"),
        ({"metrics": ["rmse"]}, "rmse needs a continuous target"),
    ],
)
def test_what_cannot_be_studied_is_refused(given, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        plan_study({"studies": ["shrink"], "datasets": ["iris"], **given})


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
