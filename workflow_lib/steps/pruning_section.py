"""Rule pruning_section: the tables and figures that compare the pruners."""

import pandas as pd

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.plots.tradeoff import error_against_size
from workflow_lib.report.section import Section


def run(job: Job) -> None:
    scores = pd.DataFrame(load_record(job.input("scores"))["scores"])
    section = Section("Pruning")
    means = scores.groupby(["dataset", "method"])[["test_error", "size"]].mean()
    errors = means["test_error"].unstack().round(3)
    errors.loc["average size"] = means["size"].unstack().mean().round(1)
    section.table("errors", errors.reset_index(), "Mean test error, and mean size.")
    overall = means.groupby("method").mean().reset_index()
    section.figure("error-against-size", error_against_size(overall), "Means over data sets.")
    section.add_scores(scores)
    save_record(job.output, section.record())
