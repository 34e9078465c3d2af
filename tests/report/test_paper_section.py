"""The published tables, turned into scores, must give back the paper's own results."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.support.scores import made_up_scores, settings_for, table_of
from workflow_lib.stats.comparison import MethodComparison
from workflow_lib.stats.coverage import score_table
from workflow_lib.studies.dep_paper.claims import CLAIMS
from workflow_lib.studies.dep_paper.paper_section import paper_section
from workflow_lib.studies.dep_paper.paper_statistics import paper_statistics
from workflow_lib.studies.dep_paper.published import published_tables
from workflow_lib.studies.dep_paper.settings import Departures
from workflow_lib.studies.dep_paper.verdicts import OUR_READING, figure_verdicts

UNCHANGED = Departures()
RIVALS = ["kappa", "cp", "drep", "md", "ea", "all"]


@pytest.fixture(autouse=True, scope="module")
def few_resamples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("workflow_lib.studies.dep_paper.verdicts.RESAMPLES", 10)
        yield


def statistics_of(scores, settings=None):
    return paper_statistics(score_table(scores.to_dict("list")), settings or settings_for(scores))


@pytest.fixture(scope="module")
def paper_scores():
    """30 splits per cell, with the published mean and deviation."""
    tables = published_tables().values()
    cells = pd.concat(
        table.cells.merge(table.summary[["method", "size"]]) for table in tables
    ).drop_duplicates(["dataset", "method"])
    steps = np.linspace(-1, 1, 30)
    scores = cells.merge(
        pd.DataFrame({"split": range(30), "z": steps / steps.std(ddof=1)}), "cross"
    )
    return scores.assign(test_error=scores["error"] + scores["std"] * scores["z"])


@pytest.fixture(scope="module")
def statistics(paper_scores):
    return statistics_of(paper_scores)


def test_the_published_ranks_and_nemenyi_leads_come_back(statistics):
    comparisons = {
        key: MethodComparison.from_record(own) for key, own in statistics["comparisons"].items()
    }
    for number, table in published_tables().items():
        printed = table.summary.set_index("method")["rank"].to_dict()
        # The paper ranked its errors before it rounded them.
        assert comparisons[number].ranking.ranks == pytest.approx(printed, abs=0.18)
    six, nine = comparisons["top"].ranking, comparisons["2"].ranking
    assert six.ranks["mdep"] - six.ranks["dep"] == pytest.approx(1.65)
    assert six.critical_difference == pytest.approx(1.53, abs=0.005)
    assert six.separates("dep", "mdep") and not nine.separates("dep", "mdep")


@pytest.mark.usefixtures("undrawn")
def test_tables_repeat_the_published_cells_with_no_gap(statistics):
    section = paper_section(statistics, [], UNCHANGED).record()
    assert set(table_of(section, "gaps")["mean absolute gap"]) == {"0.0000"}
    assert table_of(section, "gaps")["tasks"][["DEP", "DEP_ρ"]].tolist() == ["30", "20"]
    assert table_of(section, "table-3").loc["wine", "All"] == "0.389 ± 0.157 •"
    both = table_of(section, "table-4-beside-published")
    assert both.loc["haberman"].set_index("source")["DEP"]["paper"] == "0.266 ± 0.025 ◦"
    assert both.loc["average size", "MDEP"].tolist() == ["9.8", "9.8"]
    assert "lack the methods dep_div, dep_margin and dep_random" in " ".join(section["answers"])
    claims = table_of(section, "claims")
    assert set(claims.loc["6.2", "verdict"]) == {"not tested"}
    assert claims.loc["6.4", "verdict"].tolist() == ["holds", "holds in part", "holds"]


@pytest.mark.usefixtures("undrawn")
def test_a_gap_is_absolute_and_ours_minus_theirs(paper_scores):
    scores = paper_scores.query("method == 'dep' and dataset in ('iris', 'zoo')")
    shift = scores["dataset"].map({"iris": 0.01, "zoo": -0.03})
    statistics = statistics_of(scores.assign(test_error=scores["test_error"] + shift))
    section = paper_section(statistics, [], Departures(methods=["dep", "mine"]))
    section = section.record()
    gap = table_of(section, "gaps").loc["DEP"]
    assert gap[["mean absolute gap", "largest gap", "on"]].tolist() == ["0.0200", "-0.030", "zoo"]
    assert "its config changes methods.dep;" in " ".join(section["answers"])


@pytest.mark.parametrize("as_claimed", [True, False])
def test_every_verdict_follows_the_data(as_claimed):
    order = ["dep_rho", "dep", "mdep", "pep", "dep_margin", "dep_div", *RIVALS, "dep_random"]
    sizes = {"mdep": 5, "dep_rho": 8, "dep": 20, "all": 100, "ea": 40}
    if not as_claimed:
        order, sizes = order[::-1], {"dep": 2, "dep_rho": 50, "mdep": 40}
    tasks = [name for key in "23" for name in published_tables()[key].datasets]
    errors = {name: 0.1 + 0.02 * place for place, name in enumerate(order)}
    errors |= dict.fromkeys(RIVALS, errors["drep"])
    scores = made_up_scores(errors, tasks, splits=4, noise=0.001)
    if as_claimed:  # MDEP and PEP sometimes come last, or no lead could be critical.
        turn = scores["dataset"].map(tasks.index) % 20
        scores.loc[scores["method"].isin(["mdep", "pep"]) & (turn < 5), "test_error"] += 0.2
        scores.loc[(scores["method"] == "dep") & (scores["dataset"] == "vote"), "test_error"] += (
            0.05
        )
    scores["size"] = scores["method"].map(sizes).fillna(15)
    scores["validation_error"] = 0.1 + (scores["method"] == "dep") * (0.01 if as_claimed else -0.01)
    low = [1, 2, 3, 14] if as_claimed else [2, 8, 7, 3]
    strategies = {
        name: {"errors": np.where(np.arange(100) < count, 0.1, 0.5)}
        for name, count in zip(["Random", "Margin", "Diversity", "2-obj"], low, strict=True)
    }
    found = statistics_of(scores)["verdicts"] | figure_verdicts([{"strategies": strategies}] * 2)
    found = {claim: verdict for claim, (verdict, _) in found.items()}
    # A DEP that loses everywhere does not win on every task either.
    assert found.pop("DEP does not beat MDEP and PEP on every task.") == "holds"
    denied = {one.text: OUR_READING if one.left_open else "does not hold" for one in CLAIMS}
    assert found == {claim: "holds" if as_claimed else denied[claim] for claim in found}


@pytest.mark.parametrize(("lead", "expected"), [(0, "inconclusive"), (0.05, "holds")])
def test_a_verdict_that_resampling_often_overturns_is_inconclusive(lead, expected):
    errors = {"dep_rho": 0.2 - lead, "dep": 0.2, "mdep": 0.3}
    scores = made_up_scores(errors, published_tables()["4"].datasets, splits=10, noise=0.02)
    if not lead:  # The two are level on every task, but for a hair.
        means = scores.groupby(["dataset", "method"])["test_error"].transform("mean")
        scores["test_error"] += scores["method"].map(errors) - means
        scores.loc[scores["method"] == "dep_rho", "test_error"] -= 1e-6
    verdict, evidence = statistics_of(scores)["verdicts"][
        "DEP_ρ has a better average rank than DEP."
    ]
    assert verdict == expected
    assert bool(re.match(r"On this run it holds, but \d+% of the resamples", evidence)) == (
        not lead
    )


def test_without_any_score_nothing_is_tested():
    scores = made_up_scores({"dep": 0.1}, ["sonar"])
    section = paper_section(statistics_of(scores[:0], settings_for(scores)), [], UNCHANGED).record()
    assert set(table_of(section, "claims")["verdict"]) == {"not tested"}
    assert "Figure 3" in section["warnings"][0]
