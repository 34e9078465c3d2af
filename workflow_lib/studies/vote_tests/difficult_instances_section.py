"""Rule difficult_instances_section: how many rows are difficult, and the error on them."""

import numpy as np
import pandas as pd

from workflow_lib.artifacts import save_record
from workflow_lib.core.job import Job
from workflow_lib.core.voting import class_counts
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed
from workflow_lib.sequential.difficulty import SIGNIFICANCE, minority_shares, tie_p_values
from workflow_lib.studies.vote_tests.cases import job_cases, percent
from workflow_lib.studies.vote_tests.plots import error_by_minority_share
from workflow_lib.studies.vote_tests.published import CREDIT, Published, mean_table, within_points
from workflow_lib.studies.vote_tests.sections import add_scores, what_was_run
from workflow_lib.studies.vote_tests.settings import SectionSettings

BINS = 10
HEADINGS = {
    "difficult": "% difficult",
    "error_difficult": "error on those",
    "error_rest": "error on the rest",
    "error_all": "error on all",
}


def run(job: Job[SectionSettings]) -> None:
    cases = job_cases(job)
    measured, judged, most_classes = [], [], 0
    for case in cases:
        for split, votes in case.records("votes"):
            counts = class_counts(votes["predictions"], votes["n_classes"])
            wrong = counts.argmax(axis=1) != votes["y"]
            difficult = tie_p_values(counts) > SIGNIFICANCE
            flags = difficult, wrong[difficult], wrong[~difficult], wrong
            shares = dict(zip(HEADINGS, map(percent, flags), strict=True))
            measured.append({"dataset": case.dataset, "split": split, **shares})
            rows = {"share": minority_shares(counts), "error": 100 * wrong, "difficult": difficult}
            judged.append(pd.DataFrame(rows).assign(dataset=case.dataset))
            most_classes = max(most_classes, votes["n_classes"])

    splits, published = (
        pd.DataFrame(measured),
        Published.table("difficult", job.settings.published),
    )
    section = Section("Difficult instances", "difficult-instances")
    _add_answers(section, splits, published)
    section.text(
        f"{what_was_run(cases, bool(published))} A test row is difficult if a binomial test at "
        f"{SIGNIFICANCE:.0%} cannot tell the votes of its two leading classes apart."
    )
    if published:
        section.text(f"{CREDIT} The slides do not give the size of their ensembles.")
    section.table(
        "difficult",
        mean_table(splits, HEADINGS, published),
        published.caption(
            "Percentages of the test rows, mean ± standard deviation over the repeats. A repeat "
            "without a difficult row has no error on them."
        ),
    )
    _add_figure(section, pd.concat(judged), has_one_threshold=most_classes == 2)
    section.download("splits", splits, "Every repeat's figures.")
    add_scores(section, splits, "difficulty_pool", "error_all", cases[0].size)
    save_record(job.output, section.record())


def _add_answers(section: Section, splits: pd.DataFrame, published: Published) -> None:
    by_dataset = splits.groupby("dataset")[list(HEADINGS)].mean()
    means = by_dataset.mean()
    text = f"On average {fixed(means['difficult'], 1)}% of the test rows are difficult."
    if means.notna().all():
        text += (
            f" The error on them is {fixed(means['error_difficult'], 1)}%, and on the rest "
            f"{fixed(means['error_rest'], 1)}%."
        )
    section.answer(text)
    pairs = published.beside(by_dataset["difficult"], "difficult")
    if len(pairs):
        section.answer(within_points("The share of difficult rows", pairs, 2))


def _add_figure(section: Section, rows: pd.DataFrame, has_one_threshold: bool) -> None:
    threshold = rows.loc[rows["difficult"], "share"].min()
    binned = rows.assign(bin=np.minimum((2 * BINS * rows["share"]).astype(int), BINS - 1))
    bins = binned.groupby(["dataset", "bin"])[["share", "error"]].mean().reset_index()
    section.figure(
        "error-by-minority-share",
        error_by_minority_share(bins, threshold if has_one_threshold and threshold >= 0 else None),
        "Test error against the runner-up's share of the two leaders' votes, over all repeats.",
    )
