"""The shrink study in the real workflow."""

import html
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.forests import task
from tests.support.workflow import run_study
from workflow_lib import shrink
from workflow_lib.artifacts import Artifact
from workflow_lib.core.errors import UserError
from workflow_lib.data.resampling import Design
from workflow_lib.metrics import METRICS
from workflow_lib.report.section import Section
from workflow_lib.studies.registry import load_config, plan_study
from workflow_lib.studies.shrink.findings import ShrinkFindings
from workflow_lib.studies.shrink.gap import gap_closed, gap_interval
from workflow_lib.studies.shrink.keys import ShrinkSettings
from workflow_lib.studies.shrink.score_table import ShrinkScores
from workflow_lib.studies.shrink.settings import ShrinkSectionSettings
from workflow_lib.studies.shrink.stored import StoredModel, split_streams
from workflow_lib.studies.shrink.targets import Target

# From the report that release 1 made with the preset shrink.
RELEASE_1 = """\
dataset,split,method,test_error,validation_error,size,agreement,balanced_error,bytes,log_loss
glass,0,first_10,0.2676056338028169,,10,0.8450704225352113,0.31744704570791527,66106,3.0256242028
glass,0,first_5,0.28169014084507044,,5,0.8028169014084507,0.32469342251950944,34195,3.042306949
glass,0,full_forest,0.16901408450704225,,200,1,0.22353833766877243,1353593,0.6869810489
"""


def test_a_config_of_sizes_keeps_its_rivals_and_measures_what_users_get(tmp_path):
    config = {"preset": "shrink", "splits": 1, "datasets": ["glass"], "shrink": {"sizes": [10, 5]}}
    run_study(tmp_path, config, "--cores", "1")
    report = tmp_path / "reports/shrink"
    assert (report / "scores.csv").read_text().splitlines()[:4] == RELEASE_1.splitlines()
    scores = pd.read_csv(report / "scores.csv", index_col="method")
    assert list(scores.index[3:]) == ["own_splits_10", "own_splits_5", "shrink_10", "shrink_5"]

    (file,) = tmp_path.glob("results/shrink/glass/shrink_full/*/*.models.npz")
    with Artifact(file) as models, Artifact(Path(str(file).replace(".models", ".train"))) as rows:
        forest = StoredModel(**models.field(0, "full_forest")).load()
        X, y = rows.field(0, "X"), rows.field(0, "y")
    for method, options in (("shrink", {}), ("own_splits", {"regrow": False})):
        (file,) = tmp_path.glob(f"results/shrink/glass/shrink/{method}-*/*.npz")
        with Artifact(file) as models:
            studied = StoredModel(**models.field(0, f"{method}_5")).load()
        expected = shrink(forest, X, y, 5, random_state=split_streams(0, "glass", 0)[1], **options)
        assert (studied.predict_proba(X) == expected.predict_proba(X)).all()

    errors = scores["test_error"]
    first, ours, full = errors[["first_5", "shrink_5", "full_forest"]]
    share = (first - ours) / (first - full)
    gaps = pd.read_csv(report / "tables/shrink/gap.csv", index_col=["trees", "method"])
    cells = gaps.loc[(5, "shrunk"), ["first trees", "gap closed"]]
    assert cells.tolist() == [round(first, 4), f"{share:.1%}"]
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
        "shrink": {"trees": 12, "budgets": [0.0001, 0.1, "9kB"]},
        "methods": ["kappa"],
    }
    printed = run_study(tmp_path, config, "--cores", "1").stdout
    report = tmp_path / "reports/s"
    scores = pd.read_csv(report / "scores.csv").set_index(["dataset", "method"])
    for dataset, metric in (("own", "test_roc_auc"), ("sales", "test_mae")):
        own = scores.loc[dataset]
        within = own.loc[["shrink_10%", "unlabelled_10%", "retrained_10%"], "bytes"]
        assert (within <= own.loc["full_forest", "bytes"] / 10).all()
        within = own.loc[["shrink_9kB", "retrained_9kB"], "bytes"]
        assert (within <= 9000).all() and own.loc["first_9kB", "size"] <= 9000 * 12 / own.loc[
            "full_forest", "bytes"
        ] + 1
        assert own[metric].notna().all() and "shrink_0.01%" not in own.index
    ratio = scores.loc["sales", "test_mae"]["boosted_10%"] / own.loc["full_forest", "test_mae"]
    page = (report / "index.html").read_text(encoding="utf-8")
    assert f"{ratio:.4f} for a boosted model" in page
    assert "No data set has every small model at 0.01%" in page
    for text in (printed, page):
        assert "does not call the pruners under methods: kappa" in text


def test_a_mixed_teacher_within_the_bytes_of_a_format(tmp_path):
    X, y = task(300, missing=0.05)
    X.assign(target=y).to_csv(tmp_path / "own.csv", index=False)
    X.assign(target=X.sum(axis=1)).to_csv(tmp_path / "sales.csv", index=False)
    members = {
        "extra_trees": {},
        "bayes": {"use": "sklearn.naive_bayes:GaussianNB"},
        "ridge": {"use": "sklearn.linear_model:Ridge"},
    }
    chosen = {"members": members, "trees": 10, "into": "lightgbm", "format": "txt"}
    config = {
        "name": "s",
        "splits": 1,
        "studies": ["shrink"],
        "datasets": {
            "own": {"path": "own.csv"},
            "sales": {"path": "sales.csv", "task": "regression"},
        },
        "shrink": {**chosen, "budgets": ["8kB"], "methods": ["shrink"]},
    }
    run_study(tmp_path, config, "--cores", "1")
    scores = pd.read_csv(tmp_path / "reports/s/scores.csv").set_index(["dataset", "method"])
    for dataset, kinds in (("own", "GaussianNB"), ("sales", "Ridge")):
        assert list(scores.loc[dataset].index) == ["full_forest", "retrained_8kB", "shrink_8kB"]
        models = {}
        for file in tmp_path.glob(f"results/s/{dataset}/shrink*/*/*.npz"):
            if "shrink_scores" not in file.parts and file.suffixes[0] in (".npz", ".models"):
                with Artifact(file) as stored:
                    models |= {
                        name: StoredModel(**one).load() for name, one in stored.get(0).items()
                    }
        linear, trees = sorted(
            models.pop("full_forest").estimators_, key=lambda m: hasattr(m, "n_estimators")
        )
        assert type(linear[-1]).__name__ == kinds and len(trees.estimators_) == 10
        for name, model in models.items():
            written = len(model.booster_.model_to_string().encode())
            assert 6000 < scores.loc[(dataset, name), "bytes"] == pytest.approx(written, abs=2)
            assert scores.loc[(dataset, name), "bytes"] <= 8000
    assert scores.loc["own", "test_error"].max() < 0.3
    assert "for the mixed teacher" in (tmp_path / "reports/s/index.html").read_text(
        encoding="utf-8"
    )


OWN_METHODS = """
import numpy as np


class Commonest:
    def __init__(self, y):
        self.label = np.bincount(y).argmax()

    def predict(self, X):
        return np.full(len(X), self.label)


def spoiling(model, X, y, max_bytes, rng):
    small = Commonest(y)
    np.save(f"seen-{len(X)}.npy", X)
    X[:], y[:], model.estimators_ = 0, 0, []
    return small


def greedy(model, X, y, max_bytes, rng):
    assert X.any() and y.any()
    return model


def failing(model, X, y, max_bytes, rng):
    return 1 / 0 if X.shape[1] == 4 else Commonest(y)


def forgetful(model, X, y, max_bytes, rng):
    pass
"""


def test_methods_that_fail_or_exceed_their_budget_are_named_and_the_others_finish(tmp_path):
    (tmp_path / "own.py").write_text(OWN_METHODS)
    names = ("failing", "forgetful", "spoiling", "greedy")
    methods = {name: {"use": f"own.py:{name}"} for name in names}
    methods["spoiling"]["display_name"] = "Commonest class"
    chosen = {"trees": 8, "sizes": [2, 3], "methods": methods}
    config = {"name": "s", "splits": 1, "studies": ["shrink"], "datasets": ["iris", "wine"]}
    done = run_study(tmp_path, {**config, "shrink": chosen}, "--cores", "1", check=False)
    page = html.unescape((tmp_path / "reports/s/index.html").read_text(encoding="utf-8"))
    assert done.returncode != 0
    for text in (done.stdout, page):
        assert "method 'failing' failed on data set 'iris', split 0: ZeroDivisionError" in text
        assert "'forgetful' failed on data set 'wine', split 0: it returned a NoneType" in text
    assert "leave out the method failing and forgetful" in page
    assert "greedy_2 is over its budget in 2 of 2 models, on iris and wine" in page
    assert "Commonest class is no better than the first 2" in page
    assert "for greedy (over budget)" in page

    scores = pd.read_csv(tmp_path / "reports/s/scores.csv").set_index(["dataset", "method"])
    assert ("wine", "failing_2") in scores.index and ("iris", "failing_2") not in scores.index
    iris = scores.loc["iris"]
    assert iris.loc[["greedy_2", "spoiling_2"], "over_budget"].tolist() == [True, False]
    assert iris.loc["greedy_3", "max_bytes"] == iris.loc["first_3", "bytes"]
    assert iris.loc["greedy_3", "agreement"] == 1
    assert iris.loc["spoiling_3", "test_error"] == pytest.approx(2 / 3, abs=0.02)

    (file,) = tmp_path.glob("results/s/wine/shrink_full/*/*.test.npz")
    with Artifact(file) as rows:
        test_rows = {row.tobytes() for row in rows.field(0, "X")}
    seen = {row.tobytes() for row in np.load(tmp_path / f"seen-{178 - len(test_rows)}.npy")}
    assert len(seen | test_rows) == 178 == len(seen) + len(test_rows)


def test_a_change_to_the_fit_leaves_teachers_and_rivals_as_they_are():
    steps = "shrink_full, shrink_rivals, shrink_scores"
    program = f"import sys; from workflow_lib.studies.shrink import {steps}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "workflow_lib.artifacts" in loaded and "workflow_lib.shrinking.fit" not in loaded


def findings_of(aucs):
    """The section for ROC AUCs by data set: the full forest's, ours and the first trees'."""
    rows = [
        {"dataset": name, "split": split, "method": method, "roc_auc": auc - split / 100}
        for name, own in aucs.items()
        for method, auc in zip(("full_forest", "shrink_2", "first_2"), own, strict=False)
        for split in range(2)
    ]
    others = dict.fromkeys(("error", "balanced_error", "log_loss", "agreement", "bytes"), 1.0)
    table = pd.DataFrame(rows).assign(**others, max_bytes=np.nan)
    scores = ShrinkScores(table, [Target(2)], ["shrink"], ["first"], [METRICS["roc_auc"]])
    designs = dict.fromkeys(aucs, Design(0.5))
    settings = ShrinkSectionSettings(ShrinkSettings(sizes=2), {}, ["roc_auc"], 0.1, designs)
    section = Section("")
    ShrinkFindings(scores.complete(), settings, "").add_to(section)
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
        ({"shrink": {"forest": "catboost"}}, "unknown family 'catboost'"),
        ({"shrink": {"format": "zip"}}, "unknown format 'zip'"),
        ({"shrink": {"methods": ["shrunk"]}}, "shrink.methods.shrunk: .* Did you mean 'shrink'"),
        ({"shrink": {"methods": ["first"]}}, "add a method beside the rivals"),
        ({"shrink": {"methods": {"first": {"use": "shrink"}}}}, "Choose another"),
        ({"shrink": {"methods": {"a": {"use": "gone.py:compress"}}}}, "there is no file"),
        ({"shrink": {"methods": {"a": {"use": "shutil:copy"}}}}, r"called with \(model, X, y, "),
        ({"shrink": {"members": ["extra_trees"], "sizes": 2}}, "do not go with members"),
        ({"shrink": {"members": ["extra_trees"], "format": "onnx"}}, "budgets in bytes"),
        ({"shrink": {"members": ["extra_tree"]}}, "members.extra_tree: .* mean 'extra_trees'"),
    ],
)
def test_what_cannot_be_studied_is_refused(given, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        plan_study({"studies": ["shrink"], "datasets": ["iris"], **given})


def test_budgets_are_shares_or_bytes():
    chosen = ShrinkSettings(budgets=["50 kB", 4096, 0.05, "0.01", "2MB", 4096.0, 777])
    assert list(map(str, chosen.targets)) == ["1%", "5%", "777B", "4KiB", "50kB", "2MB"]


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
