"""Rule pruning_section: the tables and figures that compare the pruners."""

from typing import Any

import pandas as pd

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.report import pruning
from workflow_lib.report.section import Section
from workflow_lib.stats.comparison import Comparison
from workflow_lib.stats.coverage import Coverage, score_table


def run(job: Job) -> None:
    scores, statistics = (load_record(job.input(name)) for name in ("scores", "statistics"))
    save_record(job.output, pruning_section(scores, statistics, job.settings).record())


def pruning_section(
    scores: dict[str, Any], statistics: dict[str, Any], settings: dict[str, Any]
) -> Section:
    """The section, from the records of the scores and statistics steps."""
    pool = settings["pool_name"]
    section = Section("Pruning") if pool is None else Section(f"Pruning: {pool}", f"pool-{pool}")
    coverage = Coverage(**statistics["coverage"])
    if coverage.missing:
        pruning.add_missing(section, coverage, pool)
    if statistics["pruners"]:
        pruners = Comparison.from_record(statistics["pruners"])
        pruning.add_overview(section, pruners)
        pruning.add_tests(section, pruners)
        pruning.add_tradeoff(section, pruners)
        if not coverage.left_out_datasets:
            pruning.add_curves(section, pruners, scores["curves"])
        elif scores["curves"]:
            section.text("No error-against-size curves: they would average unequal data sets.")
        pruning.add_datasets(section, pruners)
        if statistics["retrained"]:
            forests = Comparison.from_record(statistics["retrained"])
            pruning.add_retrained(section, forests, pruners.best, settings["sized_like"])
    _add_rows(section, score_table(scores["scores"]), settings)
    return section


def _add_rows(section: Section, scores: pd.DataFrame, settings: dict[str, Any]) -> None:
    """`scores.csv` takes the main pool's listed methods. Other rows get files of their own."""
    if settings["pool_name"] is not None:
        _add_apart(section, scores, "", "this pool")
        return
    unlisted = (scores["method"] == settings["retrained"]) & (not settings["lists_retrained"])
    section.add_scores(scores[~unlisted])
    if unlisted.any():
        _add_apart(section, scores[unlisted], "retrained-", settings["retrained"])


def _add_apart(section: Section, scores: pd.DataFrame, prefix: str, owner: str) -> None:
    timings = scores[["dataset", "split", "method", "seconds"]]
    section.download(f"{prefix}scores", scores.drop(columns="seconds"), f"Every score of {owner}.")
    section.download(f"{prefix}timings", timings, f"Every run time of {owner}.")
