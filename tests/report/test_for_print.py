"""What a paper takes from the report: one story, display names, sizes, and tables that fit."""

import itertools
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.scores import RETRAINED, made_up_scores, section_of, settings_for, table_of
from workflow_lib.core.errors import UserError
from workflow_lib.report.section import Section
from workflow_lib.stats.post_hoc import PostHoc
from workflow_lib.studies.pruning.settings import SweepSettings
from workflow_lib.studies.pruning.sizes import add_sizes
from workflow_lib.studies.registry import plan_study

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def figures(monkeypatch):
    drawn = {}
    monkeypatch.setattr(Section, "figure", lambda _, name, own, *__: drawn.update({name: own}))
    return drawn


def joined_pairs(diagram, ranks):
    """The pairs that a reader sees joined, by a bar or by a dotted line."""
    pairs = set()
    for line in diagram.axes[0].lines:
        x = line.get_xdata()
        if line.get_gid() == "alike":
            under = ranks.index[ranks.between(*x)]
            pairs |= set(map(frozenset, itertools.combinations(under, 2)))
        elif line.get_gid() == "strays":
            first, *rings = ((ranks - place).abs().idxmin() for place in x)
            pairs |= {frozenset((first, ring)) for ring in rings}
    return pairs


def scores_that_split_the_tests():
    """B is a hair behind A everywhere. C wins or loses by far, and has the worst rank."""
    scores = made_up_scores({"A": 0.2, "B": 0.2, "C": 0.2}, datasets=13, splits=2, noise=0)
    place = scores["dataset"].str[4:].astype(int)
    gaps = {"A": 0, "B": 0.001 + place / 1e4, "C": np.where(place < 3, -0.15, 0.02 + place / 1e3)}
    for method, gap in gaps.items():
        scores["test_error"] += gap * (scores["method"] == method)
    return scores


@pytest.mark.parametrize(
    ("post_hoc", "beaten", "joined"),
    [(PostHoc.HOLM, "B", ["AC", "BC"]), (PostHoc.NEMENYI, "all others", ["BC"])],
)
def test_the_opening_and_the_diagram_agree_on_every_pair(figures, post_hoc, beaten, joined):
    scores = scores_that_split_the_tests()
    section = section_of(scores, replace(settings_for(scores, "C"), post_hoc=post_hoc))
    ranks = table_of(section, "methods")["average rank"].astype(float)
    assert joined_pairs(figures["critical-difference"], ranks) == set(map(frozenset, joined))
    opening, against_reference = section["answers"]
    assert re.search(f"A is significantly better than {beaten}[; ]", opening)
    assert ("no significant difference" in against_reference) == ("AC" in joined)


def test_a_display_name_is_in_every_table_and_figure_but_not_in_the_raw_scores(figures):
    scores = made_up_scores({"my_key": 0.1, "b": 0.2, "c": 0.3, RETRAINED: 0.2})
    names = {"my_key": "Ours & $1", RETRAINED: "New forest"}
    curves = {"my_key": np.linspace(0.3, 0.1, 9)}
    section = section_of(scores, curves=curves, display_names=names, lists_retrained=True)
    shown = str(
        [section["answers"], section["files"], [own.get("caption") for own in section["blocks"]]]
    )
    assert "my_key" not in shown and r"my\\_key" not in shown and RETRAINED not in shown
    assert rb"Ours \& {\char36}1" in section["files"]["tables/errors.tex"]
    for figure in figures.values():
        texts = " ".join(own.get_text() for own in figure.findobj(lambda o: hasattr(o, "get_text")))
        assert "Ours & $1" in texts and "my_key" not in texts
    assert {row["method"] for row in section["scores"]} == {"my_key", "b", "c", RETRAINED}


def planned(**keys):
    return plan_study({"datasets": ["iris"], "pool": {"size": 9}, **keys})


def test_a_swept_size_reaches_the_methods_that_take_one_and_set_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    methods = {"all": {}, "cp": {}, "kappa": {"params": {"size": 5}}, "md": {"params": {"size": 4}}}
    (stage,) = planned(methods=methods, sweep={"size": [5, 3]}).of_rule("sweep_section")
    assert stage.settings.sizes == {
        3: {"cp[size=3]": "cp"},
        5: {"cp[size=5]": "cp", "kappa": "kappa"},
    }
    with pytest.raises(UserError, match="every method sets its own size, or takes none"):
        planned(methods=["all"], sweep={"size": [3]})
    with pytest.raises(UserError, match="cp and kappa would both be shown as 'kappa'"):
        planned(methods={"cp": {"display_name": "kappa"}, "kappa": {}})


def test_each_size_is_ranked_and_tested_apart_and_validation_rows_choose_a_variant(figures):
    errors = {"a3": 0.1, "b3": 0.2, "c3": 0.3, "a9": 0.3, "a9, lucky": 0.0, "b9": 0.2, "c9": 0.1}
    scores = made_up_scores(errors, datasets=9, splits=2)
    scores["size"] = scores["method"].str[1].astype(int)
    scores.loc[scores["method"] == "a9, lucky", "validation_error"] = 0.4
    sizes = {size: {own: own[0] for own in errors if own[1] == str(size)} for size in (3, 9)}
    statistics = settings_for(made_up_scores(dict.fromkeys("abc", 0), 9, 2), reference="b")
    section = Section("Sweeps")
    add_sizes(section, scores, SweepSettings(statistics, {}, {}, sizes, {"c": "See"}))
    table = table_of(section.record(), "by-size")
    means = scores.groupby("method")["test_error"].mean().map("{:.4f}".format)
    assert table.loc["a"].tolist() == [f"{means['a3']} (1.00) ◦", f"{means['a9']} (3.00) •"]
    assert table.loc["b"].tolist() == [f"{means['b3']} (2.00)", f"{means['b9']} (2.00)"]
    assert table.loc["See", "size 9"] == f"{means['c9']} (1.00) ◦"
    lines = section.record()["files"]["tables/by-size-pairs.csv"].decode().splitlines()
    pairs = pd.DataFrame([line.split(",") for line in lines[1:]], columns=lines[0].split(","))
    by_dataset = scores.groupby(["method", "dataset"])["test_error"].mean()
    expected = stats.wilcoxon(by_dataset["a3"], by_dataset["b3"]).pvalue
    assert float(pairs["p"][0]) == pytest.approx(expected)
    errors_panel = figures["by-size"].axes[0]
    assert [line.get_xdata().tolist() for line in errors_panel.lines] == [[3, 9]] * 3


@pytest.mark.filterwarnings("error")
def test_one_swept_method_on_one_split_has_its_table_and_no_marks(figures):
    scores = made_up_scores({"a3": 0.1, "a9": 0.2}, datasets=1, splits=1, noise=0).assign(size=3)
    statistics = settings_for(made_up_scores({"all": 0, "a": 0}, 1, 1))
    section = Section("Sweeps")
    add_sizes(
        section, scores, SweepSettings(statistics, {}, {}, {3: {"a3": "a"}, 9: {"a9": "a"}}, {})
    )
    record = section.record()
    assert table_of(record, "by-size").loc["a"].tolist() == ["0.1000 (1.00)", "0.2000 (1.00)"]
    caption = record["blocks"][1]["caption"]
    assert "bullet" not in caption and "not always the number of members kept by a." in caption


@pytest.mark.parametrize(
    ("methods", "datasets", "floats"), [(3, 30, 1), (7, 10, 1), (7, 30, 1), (9, 20, 1), (13, 30, 3)]
)
def test_a_table_that_fits_a_page_is_one_float(tmp_path, figures, methods, datasets, floats):
    errors = {f"method_no_{number}": 0.1 + number / 50 for number in range(methods)}
    files = section_of(made_up_scores(errors, datasets, splits=3))["files"]
    latex = files["tables/errors.tex"].decode()
    assert latex.count(r"\begin{table}") == floats
    assert latex.count(r"\pm") == methods * datasets + 1  # The caption has one too.
    assert files["tables/methods.tex"].count(rb"\toprule") == 1
    if shutil.which("pdflatex"):
        (tmp_path / "errors.tex").write_text(latex)
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "errors"]
        said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
        assert f"({floats} page" in said and "Overfull" not in said and "too large" not in said
