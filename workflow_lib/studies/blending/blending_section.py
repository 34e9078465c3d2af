"""Rule blending_section: the methods' ranks, fronts and members, for each metric."""

import numpy as np
import pandas as pd

from workflow_lib.artifacts import records_in, save_record
from workflow_lib.core.job import Job
from workflow_lib.core.words import listed
from workflow_lib.metrics import metric_named
from workflow_lib.report.section import Section
from workflow_lib.stats.coverage import find_coverage
from workflow_lib.studies.blending.findings import BlendingFindings
from workflow_lib.studies.blending.settings import BlendingSectionSettings, Contest
from workflow_lib.studies.blending.standings import Record, Standings

PLACE = ["dataset", "split", "method"]


def run(job: Job[BlendingSectionSettings]) -> None:
    records = list(records_in(job.inputs["evaluated"]))
    section = Section("Blending", "blending")
    section.text(
        "Each method chooses members and weights on out-of-fold predictions, and is scored on test "
        "rows that it never saw. A blend's cost is the sum of its members'. A trained member costs "
        "the processor milliseconds that it takes to predict 1,000 rows."
    )
    for contest in job.settings.contests:
        if comparable := _comparable(records, contest, job.settings, section):
            BlendingFindings(Standings(contest, comparable, job.settings), section).add()
    weights = pd.DataFrame(
        _place(record) | {"member": member, "weight": weight}
        for record in records
        for member, weight in record["kept"].items()
    )
    section.download("weights", weights, "Every blend's members and weights.")
    section.add_scores(pd.DataFrame(_place(record) | record["scores"] for record in records))
    save_record(job.output, section.record())


def _place(record: Record) -> Record:
    return {key: record[key] for key in PLACE}


def _comparable(
    records: list[Record], contest: Contest, settings: BlendingSectionSettings, section: Section
) -> list[Record]:
    """The contest's records of the splits that all methods have, under their display names."""
    metric = metric_named(contest.metric)
    names = {name + contest.suffix: shown for name, shown in settings.display_names.items()}
    own: list[Record] = [
        record | {"method": names[record["method"]]}
        for record in records
        if record["dataset"] in contest.splits and record["method"] in names
    ]
    found = pd.DataFrame(map(_place, own), columns=PLACE).assign(test_error=0.0)
    expected = {
        name: dict.fromkeys(names.values(), count) for name, count in contest.splits.items()
    }
    coverage = find_coverage(found, expected)
    if left_out := [*coverage.left_out_datasets, *coverage.left_out_methods]:
        section.warning(
            f"The comparison by {metric.label} leaves out {listed(left_out, most=8)}, for lack of "
            "scores."
        )
    undefined = {
        (record["dataset"], record["split"])
        for record in own
        if not np.isfinite(record["scores"][f"test_{metric.name}"])
    }
    if undefined:
        where = listed(sorted({dataset for dataset, _ in undefined}), most=8)
        section.warning(
            f"The {metric.label} is undefined on splits of {where}, which are left out."
        )
    return [
        record
        for record in own
        if record["dataset"] in coverage.datasets
        and record["method"] in coverage.methods
        and (record["dataset"], record["split"]) not in undefined
    ]
