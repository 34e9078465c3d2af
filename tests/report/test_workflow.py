import re
import zipfile

import pandas as pd
import pytest

from tests.support.workflow import run_study
from workflow_lib.studies.dep_paper.published import published_tables
from workflow_lib.studies.registry import load_config

CONFIG = {
    "name": "small",
    "splits": 1,
    "studies": ["dep_paper"],
    "datasets": ["haberman", "iris"],
    "pool": {"size": 8},
    "methods": {"all": {}, "cp": {}, "dep": {"params": {"evaluations": 200}}},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    run_study(folder, CONFIG, "--cores", "1")
    return folder


def test_the_page_stands_alone_and_every_link_leads_to_a_file(folder):
    report = folder / "reports/small"
    page = (report / "index.html").read_text(encoding="utf-8")
    assert page.index("is the best of 3 methods") < page.index("<table>")
    assert "This run is not the paper" in page and "missing:" not in page
    assert str(folder) not in page
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)', page))
    links = set(re.findall(r'href="([^#"]+)"', page))
    files = {path.relative_to(report).as_posix() for path in report.rglob("[!.]*.*")}
    unlinked = {"index.html", "selections.csv"}
    assert links == {name for name in files - unlinked if not name.startswith("details/")}
    assert {"figures/paper/figure-3.pdf", "tables/paper/table-3.tex", "figures/curves.png"} <= links
    scores = pd.read_csv(report / "scores.csv")
    assert scores["method"].tolist() == ["all", "cp", "dep"] * 2
    means = pd.read_csv(report / "tables/methods.csv", index_col="method")["test error"]
    expected = scores.groupby("method")["test_error"].mean()
    assert means.to_dict() == pytest.approx(expected.to_dict(), abs=5e-5)


def test_the_search_goes_where_the_sample_cannot_estimate_the_bound(folder):
    bounds = pd.read_csv(folder / "reports/small/tables/paper/theorem-2.csv", index_col=0)
    sampled, searched = bounds.loc["lowest common error"], bounds.loc["stage 2's search"]
    assert (sampled["test error"] < sampled["bound"].astype(float)).all()
    assert searched["validation error"].max() < sampled["validation error"].min()
    assert set(searched["bound"]) == {"sample too small"}


def test_snakemake_report_holds_the_page_and_the_scores(folder):
    run_study(folder, CONFIG, "--report", "report.zip")
    with zipfile.ZipFile(folder / "report.zip") as archive:
        held = {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}
    for name in ("index.html", "scores.csv"):
        assert held[name] == (folder / "reports/small" / name).read_bytes()


def test_a_new_level_reruns_only_the_statistics_and_what_follows(folder):
    changed = {**CONFIG, "statistics": {"level": 0.05}}
    rules = re.findall(r"rule (\w+):", run_study(folder, changed, "--dry-run").stdout)
    summaries = ["paper_section", "paper_statistics", "pruning_section", "report", "statistics"]
    assert sorted(rules) == ["all", *summaries]


def test_the_preset_has_every_task_and_method_of_the_paper_at_its_defaults():
    config, tables = load_config({"preset": "dep-paper"}), published_tables().values()
    assert set(config.datasets) == {name for table in tables for name in table.datasets}
    assert set(config.methods) > {name for table in tables for name in table.methods}
    changed = {name: own.params for name, own in config.methods.items() if own.params or own.use}
    assert changed == {"md": {"divisor": "chosen"}}  # The paper's reading of that method.
    assert (config.splits, config.seed) == (30, load_config({}).seed)
