"""Rule paper_section: the DEP paper's tables and figures, and a verdict on each of its claims."""

from typing import Any

import pandas as pd

from workflow_lib.artifacts import Artifact, load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.core.words import listed
from workflow_lib.report import paper_tables
from workflow_lib.report.paper_claims import FAILS, HOLDS, IN_PART, LABELS, NOT_TESTED, verdicts
from workflow_lib.report.paper_first_stage import add_first_stage
from workflow_lib.report.section import Section
from workflow_lib.stats.comparison import Comparison
from workflow_lib.stats.first_stage import summarise_strategies
from workflow_lib.stats.published import published_tables

PAPER = (
    "He, Wu, Qian and Zhou, Margin Distribution and Structural Diversity Guided Ensemble Pruning. "
    "Tables, figures and sections have the paper's numbers."
)


def run(job: Job) -> None:
    draws: list[dict[str, Any]] = []
    for path in job.inputs.get("combinations", []):
        with Artifact(path) as artifact:
            draws += map(artifact.get, artifact.names)
    section = paper_section(load_record(job.input("statistics")), draws, job.settings)
    save_record(job.output, section.record())


def paper_section(
    statistics: dict[str, Any], draws: list[dict[str, Any]], settings: dict[str, Any]
) -> Section:
    """The section, from the records of the paper_statistics and combinations steps."""
    section = Section("The DEP paper", "paper")
    section.text(PAPER)
    comparisons = {
        name: Comparison.from_record(record) for name, record in statistics["comparisons"].items()
    }
    figure = {"figure": summarise_strategies(draws)} if draws else {}
    _add_claims(section, verdicts({**comparisons, **figure}, statistics["lacking"]))
    if departures := _departures(statistics["lacking"], settings):
        section.answer(f"This run is not the paper's experiment: {'; '.join(departures)}.")
    paper_tables.add_gaps(section, comparisons)
    paper_tables.add_tables(section, comparisons)
    paper_tables.add_diagrams(section, comparisons)
    if draws:
        add_first_stage(section, draws)
    else:
        section.warning("Figure 3 of the DEP paper is missing: none of its jobs finished.")
    return section


def _add_claims(section: Section, claims: pd.DataFrame) -> None:
    counts = claims["verdict"].value_counts()
    kinds = (HOLDS, IN_PART, FAILS, NOT_TESTED)
    tally = ", ".join(f"“{kind}” for {counts[kind]}" for kind in kinds if kind in counts)
    section.answer(f"We check {len(claims)} claims of the DEP paper. Our verdict is {tally}.")
    if FAILS in counts:
        failed = claims["claim"][claims["verdict"] == FAILS]
        section.answer(f"What does not hold here: {listed(f'“{text[:-1]}”' for text in failed)}.")
    section.heading("Claims")
    section.table(
        "claims",
        claims,
        "Each claim of sections 6.2 to 6.5, in our words, with a verdict computed from this run. "
        "A claim about several methods holds in part if it is true of some.",
        bold=claims.columns == "verdict",
    )


def _departures(lacking: dict[str, Any], settings: dict[str, Any]) -> list[str]:
    tasks = {name for table in published_tables().values() for name in table.datasets}
    methods, datasets = (
        sorted({name for absent in lacking.values() for name in absent[kind]})
        for kind in ("methods", "datasets")
    )
    changed = [
        *settings["changed_keys"],
        *(f"methods.{name}" for name in settings["changed_methods"] if name in LABELS),
        *(f"datasets.{name}" for name in settings["changed_datasets"] if name in tasks),
    ]
    found = {
        "its config changes": changed,
        "some tables lack the methods": methods,
        "some tables lack the tasks": datasets,
    }
    return [f"{what} {listed(names, 6)}" for what, names in found.items() if names]
