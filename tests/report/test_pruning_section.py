import re

import numpy as np
import pytest

from tests.support.scores import RETRAINED, made_up_scores, section_of, settings_for, table_of
from workflow_lib.report.section import Section

pytestmark = pytest.mark.usefixtures("undrawn")

ERRORS = {"B": 0.2, "C": 0.3, "A": 0.1, RETRAINED: 0.05}


def words(section):
    blocks = [str(block.get(key, "")) for block in section["blocks"] for key in ("text", "rows")]
    return " ".join([*section["answers"], *section["warnings"], *blocks])


def test_the_answer_and_the_tables_agree_and_the_forest_has_no_rank():
    scores = made_up_scores(ERRORS, datasets=20)
    section = section_of(scores)
    first, second, third = section["answers"]
    size = scores.query("method == 'A'")["size"].mean()
    assert first.startswith("A is the best of 3 methods on 20 data sets")
    assert f"at {size:.1f} members" in first and "significantly better than all others" in first
    assert "A has the lower error on 20 of 20 data sets: significantly better" in second
    assert "20 of 20 data sets: significantly better" in third and "retrain, try that" in third
    ranks = table_of(section, "methods")["average rank"]
    assert list(ranks.items()) == [("A", "1.00"), ("B", "2.00"), ("C", "3.00")]
    row = table_of(section, "errors").loc["set-0"]
    assert re.fullmatch(r"0\.\d{3} ± 0\.\d{3}", row["B"])
    assert row["A"].endswith("◦") and row["C"].endswith("•")
    assert rb"\textbf{" + row["A"][:5].encode() in section["files"]["tables/errors.tex"]
    assert table_of(section, "tests")["outcome"].to_dict() == {"A": "better", "C": "worse"}


def test_a_worse_forest_is_not_recommended():
    answer = section_of(made_up_scores({"A": 0.1, RETRAINED: 0.2}))["answers"][-1]
    assert "0 of 8 data sets: significantly worse" in answer and "try that" not in answer


@pytest.mark.parametrize(
    ("methods", "datasets", "splits", "said"),
    [
        (1, 1, 1, "the only method compared"),
        (2, 8, 1, "One split is too few for a deviation"),
        (3, 1, 1, "too little for a test"),
        (3, 1, 6, "corrected resampled t-test"),
        (3, 3, 2, "3 data sets are too few for the signed-rank test"),
        (15, 10, 2, "(the Friedman and Nemenyi tests at level 0.1)"),
    ],
)
def test_small_studies_say_what_they_cannot_test(methods, datasets, splits, said):
    errors = {f"m{number}": 0.1 + number / 30 for number in range(methods)}
    scores = made_up_scores({**errors, RETRAINED: 0.1}, datasets, splits)
    section = section_of(scores, curves={"m0": np.linspace(0.3, 0.1, 9)})
    text = words(section) + " ".join(block.get("caption", "") for block in section["blocks"])
    assert said in text
    assert not re.search(r"\b(nan|None|inf)\b", text)
    assert "figures/curves.png" in section["files"]


def test_identical_methods_share_the_best_rank():
    section = section_of(made_up_scores(dict.fromkeys("ABC", 0.2), noise=0))
    assert "share the best rank" in section["answers"][0]
    assert "no significant difference" in section["answers"][0]
    assert set(table_of(section, "tests")["p"]) == {"1.000"}


def test_names_that_are_also_headings_do_not_collide():
    names = ["data set", "method", "dataset", "1"]
    section = section_of(made_up_scores(dict.fromkeys(names, 0.2), ["average rank", "split"]))
    assert set(table_of(section, "methods").index) == set(names)
    assert section["files"]["tables/errors.csv"].count(b"average rank") == 2


@pytest.mark.parametrize(
    ("lost", "said"),
    [
        ("method == 'C' and dataset == 'set-1' and split == 2", "leave out the data set set-1"),
        ("method == 'B'", "The reference method lacks scores"),
        (f"method == '{RETRAINED}' and dataset == 'set-1'", f"missing: {RETRAINED} on set-1."),
        ("split >= 0", "Nothing is left to compare"),
    ],
)
def test_missing_scores_are_named(lost, said):
    scores = made_up_scores(ERRORS)
    section = section_of(scores.query(f"not ({lost})"), settings_for(scores))
    assert said in words(section)
    assert section["warnings"][0].startswith("Scores are missing")
    assert len(table_of(section, "missing")) == len(
        scores.query(lost).groupby(["dataset", "method"])
    )


def test_a_data_set_that_cannot_be_retrained_is_not_missing():
    scores = made_up_scores(ERRORS).query(f"method != '{RETRAINED}' or dataset != 'set-0'")
    section = section_of(scores)
    assert not section["warnings"]
    assert "7 of 7 data sets" in section["answers"][-1]


@pytest.mark.parametrize(
    ("shown", "listed", "apart"),
    [
        ({}, {"A"}, "tables/retrained-scores.csv"),
        ({"lists_retrained": True}, {"A", RETRAINED}, None),
        ({"lists_retrained": True, "pool_name": "extra"}, set(), "tables/pool-extra/scores.csv"),
    ],
)
def test_every_row_goes_to_one_file(shown, listed, apart):
    section = section_of(made_up_scores({"A": 0.1, RETRAINED: 0.1}, 1, 2), **shown)
    assert {row["method"] for row in section["scores"]} == listed
    others = {name: own for name, own in section["files"].items() if name.endswith("scores.csv")}
    assert list(others) == [apart] * (apart is not None)
    assert len(section["scores"]) + sum(own.count(b"\n") - 1 for own in others.values()) == 4


def test_a_higher_is_better_metric_turns_ranks_marks_sentences_and_figures(monkeypatch):
    figures = {}
    monkeypatch.setattr(Section, "figure", lambda _, name, own, *__: figures.update({name: own}))
    scores = made_up_scores({"low": 0.6, "high": 0.8, "middle": 0.7}, datasets=12).assign(size=5)
    scores = scores.assign(test_roc_auc=scores["test_error"], validation_roc_auc=0.9)
    scores["size"] += scores["method"] == "low"
    settings = settings_for(scores, reference="middle", metric="roc_auc")
    section = section_of(scores, settings, metrics=["roc_auc", "error"])
    assert section["answers"][0].startswith("high is the best of 3 methods")
    assert "mean test ROC AUC of 0.85" in section["answers"][0]
    assert "higher ROC AUC on 12 of 12 data sets: significantly better" in section["answers"][1]
    assert table_of(section, "methods").index.tolist() == ["high", "middle", "low"]
    row = table_of(section, "errors").loc["set-0"]
    assert row["high"].endswith("◦") and row["low"].endswith("•")
    assert rb"\textbf{" + row["high"][:5].encode() in section["files"]["tables/errors.tex"]
    assert "high  1.00" in [
        text.get_text().strip() for text in figures["critical-difference"].axes[0].texts
    ]
    (axes,) = figures["error-against-size"].axes
    assert "ROC AUC" in axes.get_xlabel() + axes.get_ylabel()


def test_undefined_metrics_and_constant_answers_are_named():
    scores = made_up_scores({"A": 0.1, "B": 0.2}, datasets=2)
    gap = (scores["dataset"] == "set-1") & (scores["split"] == 3)
    scores = scores.assign(test_roc_auc=np.where(gap, np.nan, 0.75), validation_roc_auc=0.9)
    scores["is_constant"] = (scores["method"] == "B") & (scores["dataset"] == "set-0")
    section = section_of(scores, settings_for(scores, metric="roc_auc"), metrics=["roc_auc"])
    assert "ROC AUC is undefined on 1 split of set-1" in section["warnings"][0]
    assert "B predicts only the commonest class on 5 splits of set-0" in section["warnings"][1]
    assert set(table_of(section, "methods")["test ROC AUC"]) == {"0.7500"}


def test_methods_with_constant_answers_share_one_warning_and_a_table():
    scores = made_up_scores({"A": 0.1, "B": 0.2, "C": 0.3, "D": 0.4}, datasets=2)
    splits = scores["method"].map({"A": 1, "B": 0, "C": 4, "D": 2})
    scores["is_constant"] = (scores["split"] < splits) & (scores["dataset"] == "set-1")
    section = section_of(scores, settings_for(scores))
    assert section["warnings"] == [
        "C predicts only the commonest class on 4 splits of set-1. So do D and A, on some splits."
    ]
    assert dict(table_of(section, "commonest-class")["splits"]) == {"A": "1", "C": "4", "D": "2"}
