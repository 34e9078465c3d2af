"""examples/paper, run as a researcher would, and then read back with `load_study`."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ensprune import load_study
from tests.support.workflow import BOTH_STREAMS, CHECKOUT
from workflow_lib.core.errors import UserError

pytestmark = pytest.mark.xdist_group("paper")

SIZES = (3, 9, 15)
VARIANTS = [f"hard_rows[power={power}, size={size}]" for power in (1, 4) for size in SIZES]
RIVALS = [f"{method}[size={size}]" for method in ("cp", "pool_order") for size in SIZES]


def snakemake(folder, *targets):
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *targets]
    done = subprocess.run(command, cwd=folder, errors="replace", **BOTH_STREAMS)
    assert done.returncode == 0, done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = ("results", "reports", ".snakemake", "made", "paper.pdf", "paper.aux")
    folder = tmp_path_factory.mktemp("example") / "paper"
    shutil.copytree(CHECKOUT / "examples" / "paper", folder, ignore=shutil.ignore_patterns(*made))
    snakemake(folder, "tables")
    return folder


@pytest.fixture(scope="module")
def study(folder):
    return load_study(folder / "reports" / "paper")


def test_scores_carry_their_metrics_parameters_and_pool(study):
    scores = study.scores
    assert set(scores["dataset"]) == {"haberman", "heart-statlog", "rings", "wine"}
    assert set(scores["method"]) == {"all", "retrained_forest", *RIVALS, *VARIANTS}
    assert set(scores["split"]) == set(range(10)) and set(scores["voting"]) == {"average"}
    assert set(scores.query("method != 'all'")["size"]) == set(SIZES)
    last = scores.query("method == @VARIANTS[4]").iloc[0]
    assert last[["params", "pool", "pool_size"]].tolist() == [
        "power=4, size=9",
        "random_forest",
        40,
    ]


def test_one_variant_stands_for_the_method_and_validation_rows_choose_it(folder, study):
    ranks = pd.read_csv(folder / "reports/paper/tables/methods.csv", index_col="method")
    assert set(ranks.index) == {"Whole forest", "CP", "First trees", "Hard rows"}
    variants = study.scores.query("method in @VARIANTS")
    chosen = variants[variants["chosen"].eq(True)].set_index(["dataset", "split"])
    best = variants.groupby(["dataset", "split"])["validation_roc_auc"].max()
    assert chosen["validation_roc_auc"].to_dict() == pytest.approx(best.to_dict())
    assert ranks["test ROC AUC"]["Hard rows"] == pytest.approx(
        chosen["test_roc_auc"].mean(), abs=5e-5
    )


@pytest.mark.parametrize("pool", [None, "label_noise=0.2"])
@pytest.mark.parametrize("dataset", ["heart-statlog", "wine"])
def test_each_row_is_tested_once_per_repeat_under_its_true_label(folder, dataset, pool):
    study = load_study(folder / "reports" / "paper", pool)
    labels = pd.read_csv(folder / "data" / f"{dataset}.csv")["class"]
    scores = study.scores.query("dataset == @dataset and method == 'cp[size=9]'").set_index("split")
    folds = [study.predictions(dataset, split, "cp[size=9]") for split in (2, 3)]
    assert pd.concat(folds)["y"].sort_index().tolist() == labels.tolist()
    for split, fold in enumerate(folds, 2):
        shares = fold[sorted(set(labels))]
        shares = shares.iloc[:, 1] if shares.shape[1] == 2 else shares
        auc = roc_auc_score(fold["y"], shares, multi_class="ovr")
        assert scores["test_roc_auc"][split] == pytest.approx(auc)
        assert scores["test_error"][split] == pytest.approx((fold["y"] != fold["predicted"]).mean())


def test_selections_and_diagnostics_say_what_was_picked(study):
    kept = study.selections.query("dataset == 'wine' and split == 4 and method == 'cp[size=9]'")
    kept = kept["member"]
    order = study.diagnostics("wine", 4, "cp[size=9]")["order"]
    assert kept.tolist() == order[:9].tolist() and sorted(order) == list(range(40))
    with pytest.raises(UserError, match="Did you mean 'wine'"):
        study.predictions("wines", 0, "cp")


def test_the_report_has_the_designs_test_and_every_figure(folder):
    report = folder / "reports" / "paper"
    assert "5×2" in (report / "index.html").read_text(encoding="utf-8")
    figures = ["margins", "kappa-error", "overlap", "sweeps/label_noise", "curves"]
    assert all((report / "figures" / f"{name}.pdf").is_file() for name in figures)
    assert pd.read_csv(report / "tables" / "curves.csv").select_dtypes("number").shape[0] >= 40
    noise = pd.read_csv(report / "tables/sweeps/label_noise.csv", index_col="method")
    assert (noise["0"] > noise["0.2"]).all()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_paper_compiles_with_its_references(folder):
    snakemake(folder)
    log = (folder / "paper.log").read_text(errors="replace")
    assert "Output written on paper.pdf" in log
    assert "undefined" not in log and "Overfull" not in log


def test_the_table_by_size_and_the_own_metric_follow_from_the_scores(folder, study):
    tables = folder / "reports/paper/tables"
    means = study.scores.groupby("method")[["test_roc_auc", "test_ece"]].mean()
    by_size = pd.read_csv(tables / "sweeps/by-size.csv", index_col="method")
    for size in SIZES:
        expected = means["test_roc_auc"][f"cp[size={size}]"]
        assert by_size[f"size {size}"]["CP"].startswith(f"{expected:.4f} (")
    metrics = pd.read_csv(tables / "metrics.csv", index_col="method")
    assert metrics["ECE"]["Whole forest"] == pytest.approx(means["test_ece"]["all"], abs=5e-5)
    assert "Hard rows" in (tables / "sweeps/by-size.tex").read_text()


def test_a_report_of_release_1_opens_with_what_it_holds():
    folder = CHECKOUT / "tests/stored/format_1/study/reports/kept"
    study = load_study(folder)
    pd.testing.assert_frame_equal(study.scores, pd.read_csv(folder / "scores.csv"))
    assert study.selections.empty
    with pytest.raises(UserError, match="no predictions"):
        study.predictions("iris", 0, "dep")
