"""Rule paper_section: the DEP paper's tables and figures, and a verdict on each of its claims."""

from typing import Any

import pandas as pd

from workflow_lib.artifacts import Artifact, load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.core.words import listed
from workflow_lib.report.section import Section
from workflow_lib.stats.comparison import MethodComparison
from workflow_lib.studies.dep_paper import tables, verdicts
from workflow_lib.studies.dep_paper.claims import CLAIMS, LABELS
from workflow_lib.studies.dep_paper.figure_3 import add_first_stage
from workflow_lib.studies.dep_paper.published import published_tables
from workflow_lib.studies.dep_paper.settings import Departures
from workflow_lib.studies.dep_paper.unordered import (
    MANY_CLASSES,
    add_md_observation,
    unordered_cells,
)

PAPER = (
    "He, Wu, Qian and Zhou, Margin Distribution and Structural Diversity Guided Ensemble Pruning. "
    "Tables, figures and sections have the paper's numbers."
)


def run(job: Job[Departures]) -> None:
    draws: list[dict[str, Any]] = []
    for path in job.inputs.get("combinations", []):
        with Artifact(path) as artifact:
            draws += map(artifact.get, artifact.names)
    unordered = unordered_cells(job.inputs["validation"], job.inputs["test"])
    section = paper_section(load_record(job.input("statistics")), draws, job.settings, unordered)
    save_record(job.output, section.record())


def paper_section(
    statistics: dict[str, Any],
    draws: list[dict[str, Any]],
    settings: Departures,
    unordered: pd.DataFrame | None = None,
) -> Section:
    """The section, from the records of the paper_statistics and combinations steps."""
    section = Section("The DEP paper", "paper")
    section.text(PAPER)
    comparisons = {
        name: MethodComparison.from_record(record)
        for name, record in statistics["comparisons"].items()
    }
    _add_claims(section, statistics["verdicts"] | verdicts.figure_verdicts(draws))
    if departures := _departures(statistics["lacking"], settings):
        section.answer(f"This run is not the paper's experiment: {'; '.join(departures)}.")
    labels = LABELS | settings.display_names
    tables.add_gaps(section, comparisons, labels)
    if unordered is not None and MANY_CLASSES in comparisons:
        add_md_observation(section, comparisons[MANY_CLASSES].cells, unordered)
    tables.add_tables(section, comparisons, labels)
    tables.add_diagrams(section, comparisons, labels)
    if draws:
        add_first_stage(section, draws)
    else:
        section.warning("Figure 3 of the DEP paper is missing: none of its jobs finished.")
    return section


def _add_claims(section: Section, found: verdicts.Verdicts) -> None:
    claims = pd.DataFrame(
        [(claim.section, claim.text, *found[claim.text]) for claim in CLAIMS],
        columns=["section", "claim", "verdict", "evidence"],
    )
    counts = claims["verdict"].value_counts()
    tally = listed(f"“{kind}” for {count}" for kind, count in counts.items())
    section.answer(f"We check {len(claims)} claims of the DEP paper. Our verdict is {tally}.")
    for kind, opening in (
        (verdicts.FAILS, "What does not hold here"),
        (verdicts.OUR_READING, "Not reproduced under our reading of what the paper leaves open"),
        (verdicts.INCONCLUSIVE, "Inconclusive"),
    ):
        if len(texts := claims["claim"][claims["verdict"] == kind]):
            section.answer(f"{opening}: {listed(f'“{text[:-1]}”' for text in texts)}.")
    section.heading("Claims")
    section.table(
        "claims",
        claims,
        "Each claim of sections 6.2 to 6.5, in our words, with a verdict computed from this run. "
        "A claim about several methods holds in part if it is true of some. A verdict is "
        f"inconclusive if it changes in at least {verdicts.OFTEN:.0%} of {verdicts.RESAMPLES} "
        "resamples, which draw each task's splits with replacement.",
        bold=claims.columns == "verdict",
    )


def _departures(lacking: dict[str, Any], settings: Departures) -> list[str]:
    tasks = {name for table in published_tables().values() for name in table.datasets}
    methods, datasets = (
        sorted({name for absent in lacking.values() for name in absent[kind]})
        for kind in ("methods", "datasets")
    )
    changed = [
        *settings.keys,
        *(f"methods.{name}" for name in settings.methods if name in LABELS),
        *(f"datasets.{name}" for name in settings.datasets if name in tasks),
    ]
    found = {
        "its config changes": changed,
        "some tables lack the methods": methods,
        "some tables lack the tasks": datasets,
    }
    return [f"{what} {listed(names, 6)}" for what, names in found.items() if names]
