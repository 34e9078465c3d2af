"""Rule pruning_section: the tables and figures that compare the pruners."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd

from workflow_lib.artifacts import Artifact, load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.core.words import counted, listed
from workflow_lib.report.section import Section
from workflow_lib.stats.comparison import MethodComparison
from workflow_lib.stats.coverage import Coverage, score_table, standing_scores, with_names
from workflow_lib.studies.pruning import findings, picks, tables
from workflow_lib.studies.pruning.settings import RETRAINED, SectionSettings

WARNINGS_SHOWN = 5


def run(job: Job[SectionSettings]) -> None:
    scores, statistics = (load_record(job.input(name)) for name in ("scores", "statistics"))
    section = pruning_section(scores, statistics, job.settings)
    _add_training_warnings(section, job)
    if statistics["pruners"] and not statistics["coverage"]["missing"]:
        names = job.settings.display_names
        pruners = MethodComparison.from_record(statistics["pruners"]).renamed(names)
        picked = _renamed_picks(scores, names)
        picks.add_picks(section, pruners, picked, job.inputs["validation"], job.inputs["test"])
    folder = section.tables_folder if job.settings.pool_name else ""
    section.text(
        f"The run also writes every kept member, with its weight, to {folder}selections.csv."
    )
    section.file(f"{folder}selections.csv", scores["selections"])
    section.file(f"details/{folder}index.json", json.dumps(scores["files"]).encode())
    save_record(job.output, section.record())


def pruning_section(
    scores: dict[str, Any], statistics: dict[str, Any], settings: SectionSettings
) -> Section:
    """The section, from the records of the scores and statistics steps."""
    pool = settings.pool_name
    names = settings.display_names
    rows = score_table(scores["scores"])
    table = with_names(rows, names)
    section = Section("Pruning") if pool is None else Section(f"Pruning: {pool}", f"pool-{pool}")
    coverage = Coverage(**statistics["coverage"]).renamed(names)
    if coverage.missing:
        tables.add_missing(section, coverage, pool)
    for warning in findings.score_warnings(table, settings.metrics, pool):
        section.warning(warning)
    if statistics["pruners"]:
        pruners = MethodComparison.from_record(statistics["pruners"]).renamed(names)
        tables.add_overview(section, pruners)
        if "family" in table:
            section.text(findings.variants_sentence(table, pruners.metric))
        tables.add_other_metrics(
            section, pruners, coverage.block(standing_scores(table)), settings.metrics
        )
        tables.add_tests(section, pruners)
        tables.add_tradeoff(section, pruners)
        if not coverage.left_out_datasets:
            tables.add_curves(section, pruners, _renamed_keys(scores["curves"], names))
        elif scores["curves"]:
            section.text("No curves against size: they would average unequal data sets.")
        tables.add_datasets(section, pruners)
        tables.add_constant(section, table)
        if statistics["retrained"]:
            forests = MethodComparison.from_record(statistics["retrained"]).renamed(names)
            sized_like = names.get(settings.sized_like, settings.sized_like)
            tables.add_retrained(section, forests, pruners.best, sized_like)
    _add_rows(section, rows.drop(columns=["is_constant", "family"], errors="ignore"), settings)
    return section


def _renamed_keys(by_method: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return {names.get(method, method): own for method, own in by_method.items()}


def _renamed_picks(scores: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    overlap = scores["overlap"]
    return scores | {
        "first_split": _renamed_keys(scores["first_split"], names),
        "margins": _renamed_keys(scores["margins"], names),
        "overlap": overlap | {"methods": [names.get(own, own) for own in overlap["methods"]]},
    }


def _add_training_warnings(section: Section, job: Job[SectionSettings]) -> None:
    said: Counter[str] = Counter()
    for path in job.inputs["validation"]:
        with Artifact(path) as votes:
            for split in votes.names:
                texts = votes.field(split, "warnings") or ()
                said.update({text.strip().partition("\n")[0] for text in texts})
    where = f" the pool {job.settings.pool_name}" if job.settings.pool_name else ""
    shown = [f"“{text}” ({counted(times, 'split')})" for text, times in said.most_common()]
    if shown:
        section.warning(f"Training{where} warned: {listed(shown, WARNINGS_SHOWN)}.")


def _add_rows(section: Section, scores: pd.DataFrame, settings: SectionSettings) -> None:
    """`scores.csv` takes the main pool's listed methods. Other rows get files of their own."""
    if settings.columns:
        scores = scores.join(pd.DataFrame.from_dict(settings.columns, "index"), on="method")
    if settings.pool_name is not None:
        _add_apart(section, scores, "", "this pool")
        return
    unlisted = (scores["method"] == RETRAINED) & (not settings.lists_retrained)
    section.add_scores(scores[~unlisted])
    if unlisted.any():
        _add_apart(section, scores[unlisted], "retrained-", RETRAINED)


def _add_apart(section: Section, scores: pd.DataFrame, prefix: str, owner: str) -> None:
    timings = scores[["dataset", "split", "method", "seconds"]]
    section.download(f"{prefix}scores", scores.drop(columns="seconds"), f"Every score of {owner}.")
    section.download(f"{prefix}timings", timings, f"Every run time of {owner}.")
