"""Rule independence_section: are votes independent, and does the binomial formula follow?"""

import numpy as np
import pandas as pd

from workflow_lib.artifacts import save_record
from workflow_lib.core.job import Job
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed
from workflow_lib.sequential.difficulty import SIGNIFICANCE
from workflow_lib.sequential.independence import on_each_row, over_all_rows, wrong_majorities
from workflow_lib.sequential.probabilities import majority_probability
from workflow_lib.studies.vote_tests.cases import job_cases, percent
from workflow_lib.studies.vote_tests.plots import joint_errors, majority_curves
from workflow_lib.studies.vote_tests.published import Published, mean_table
from workflow_lib.studies.vote_tests.sections import what_was_run
from workflow_lib.studies.vote_tests.settings import SectionSettings

SIZES = (1, 5, 21, 101)
BINS = 20
HEADINGS = {
    "row_ratio": "one row: joint ÷ product",
    "row_rejected": "one row: % dependent",
    "pair_ratio": "all rows: joint ÷ product",
    "pair_rejected": "all rows: % dependent",
}


def run(job: Job[SectionSettings]) -> None:
    cases = job_cases(job)
    sizes = [size for size in SIZES if 2 * size <= cases[0].size]
    measured, points, majorities = [], [], []
    for case in cases:
        for split, votes in case.records("votes"):
            wrong = votes["predictions"] != votes["y"]
            row = {"dataset": case.dataset, "split": split}
            for view, found in (("row", on_each_row(wrong)), ("pair", over_all_rows(wrong))):
                expected, tested = found.expected.sum(), found.p_values[~np.isnan(found.p_values)]
                row[f"{view}_ratio"] = found.observed.sum() / expected if expected else np.nan
                row[f"{view}_rejected"] = percent(tested <= SIGNIFICANCE)
                if split == 0:
                    points.append(pd.DataFrame(vars(found)).assign(dataset=case.dataset, view=view))
            for size in sizes:
                rate, predicted, observed = wrong_majorities(wrong, size)
                row |= {f"formula_{size}": percent(predicted), f"counted_{size}": percent(observed)}
                majorities.append(
                    pd.DataFrame({"size": size, "rate": rate, "probability": observed})
                )
            measured.append(row)

    splits = pd.DataFrame(measured)
    section = Section("Independence", "independence")
    section.text(what_was_run(cases, job.settings.published))
    _add_independence(section, splits, pd.concat(points))
    _add_majorities(section, splits, pd.concat(majorities), sizes)
    section.download("splits", splits, "Every repeat's figures.")
    save_record(job.output, section.record())


def _add_independence(section: Section, splits: pd.DataFrame, points: pd.DataFrame) -> None:
    means = splits.groupby("dataset")[list(HEADINGS)].mean().mean()
    if means.notna().all():
        section.answer(
            f"On one row, two members err together {fixed(means['row_ratio'], 2)} times as often "
            f"as if they were independent. Over all rows it is {fixed(means['pair_ratio'], 2)} "
            "times."
        )
    else:
        section.answer("The members vary too little for their independence to be tested.")
    section.table(
        "joint-errors",
        mean_table(splits, HEADINGS, Published.none(), digits=2),
        "How often both members of a pair err, over the product of their error rates, and the "
        f"share of rows or pairs that Fisher's exact test finds dependent at {SIGNIFICANCE:.0%}. "
        f"Independence gives a ratio of 1 and a share of at most {SIGNIFICANCE:.0%}. Mean ± "
        "standard deviation over the repeats.",
    )
    section.figure(
        "joint-errors",
        joint_errors(points),
        "The first repeat, near the origin. Independent errors lie on the diagonal.",
    )


def _add_majorities(
    section: Section, splits: pd.DataFrame, rows: pd.DataFrame, sizes: list[int]
) -> None:
    section.heading("The probability of a majority")
    headings = {
        f"{how}_{size}": f"T = {size}: {how}" for size in sizes for how in ("formula", "counted")
    }
    means = splits.groupby("dataset")[list(headings)].mean().map(fixed, digits=1)
    section.table(
        "majorities",
        means.rename(columns=headings).rename_axis("data set").reset_index(),
        "The percentage of rows on which most of T members err; with two classes, the ensemble's "
        "error. The formula sees half of the members, and the count is made on the other half.",
    )
    rates = np.linspace(0, 1, 201)
    curves = pd.concat(
        pd.DataFrame(
            {"size": size, "rate": rates, "probability": majority_probability(rates, size)}
        )
        for size in sizes
    )
    binned = rows.assign(bin=(rows["rate"] * BINS).round()).groupby(["size", "bin"]).mean()
    section.figure(
        "majorities",
        majority_curves(curves, binned.reset_index()),
        "Lines are the binomial formula. Points are counted, on the rows of all data sets.",
    )
