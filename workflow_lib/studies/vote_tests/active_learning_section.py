"""Rule active_learning_section: learning curves of difficult queries against random ones."""

import pandas as pd

from workflow_lib.artifacts import save_record
from workflow_lib.core.job import Job
from workflow_lib.core.words import counted
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed
from workflow_lib.studies.vote_tests.cases import job_cases
from workflow_lib.studies.vote_tests.plots import learning_curves
from workflow_lib.studies.vote_tests.published import Published, mean_table
from workflow_lib.studies.vote_tests.sections import add_scores, what_was_run
from workflow_lib.studies.vote_tests.settings import SectionSettings

QUERIES = ["difficult", "random"]
HEADINGS = {
    "difficult": "whole curve: most difficult",
    "random": "whole curve: random",
    "gain": "gain",
    "last_difficult": "last round: most difficult",
    "last_random": "last round: random",
}


def run(job: Job[SectionSettings]) -> None:
    cases = job_cases(job)
    curves = pd.concat(
        pd.DataFrame(curve).assign(dataset=case.dataset, split=split)
        for case in cases
        for split, curve in case.records("curves")
    )[["dataset", "split", "labelled", *QUERIES]]
    curves[QUERIES] *= 100
    by_split = curves.groupby(["dataset", "split"])[QUERIES]
    splits = by_split.mean().join(by_split.last().add_prefix("last_")).reset_index()
    splits["gain"] = splits["random"] - splits["difficult"]
    gains = splits.groupby("dataset")["gain"].mean()

    section = Section("Active learning", "active-learning")
    section.answer(
        "Labelling the most difficult rows first gives a lower learning curve than random rows on "
        f"{(gains > 1e-9).sum()} of {counted(len(gains), 'data set')}. The mean gain in error is "
        f"{fixed(gains.mean(), 1)} points."
    )
    section.text(
        f"{what_was_run(cases, job.settings.published)} Both curves start from the same random "
        "training rows, with one of each class among them. Each round fits a new pool and labels "
        "more training rows: those with the largest p-values, or random ones. The curves meet when "
        "the training rows run out."
    )
    section.figure(
        "learning-curves", learning_curves(curves), "Mean test error, with one standard error."
    )
    section.table(
        "errors",
        mean_table(splits, HEADINGS, Published.none()),
        "Test error in percent, mean ± standard deviation over the repeats.",
    )
    section.download("curves", curves, "Every repeat's curves.")
    for query in QUERIES:
        add_scores(section, splits, f"query_{query}", f"last_{query}", cases[0].size)
    save_record(job.output, section.record())
