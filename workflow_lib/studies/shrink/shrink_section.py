"""Rule shrink_section: shrunk models against what a user would do instead, and the whole."""

from itertools import groupby

import pandas as pd

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.core.metric import Metric
from workflow_lib.core.words import counted, listed
from workflow_lib.metrics import metric_named
from workflow_lib.report.section import Section
from workflow_lib.studies.shrink.findings import ShrinkFindings
from workflow_lib.studies.shrink.methods import metrics_for, rivals_at, unused_pruners_text
from workflow_lib.studies.shrink.score_table import ShrinkScores
from workflow_lib.studies.shrink.settings import ShrinkSectionSettings
from workflow_lib.studies.shrink.targets import Target
from workflow_lib.studies.shrink.wording import Wording

ALWAYS_WRITTEN = ("size", "balanced_error", "log_loss", "agreement", "rms_change", "bytes")

# For each kind of target: the start of its files' names, and its heading.
BY_SHARE = ("bytes-", "Within a share of the bytes")
BY_BYTES = ("budget-", "Within a number of bytes")
BY_SIZE = ("", "At a given size")


def run(job: Job[ShrinkSectionSettings]) -> None:
    settings = job.settings
    chosen = settings.shrink
    rows = pd.DataFrame(
        [row for path in job.inputs["scores"] for row in load_record(path)["scores"]]
    )
    rows = rows.astype({"bytes": float, "max_bytes": float})
    section = Section("Shrinking", "shrink")
    section.text(Wording(chosen).introduction())
    if settings.unused:
        section.warning(unused_pruners_text(settings.unused))
    _warn_of_excess(section, rows)
    is_regression = rows.reindex(columns=["rmse"])["rmse"].notna()
    for regression, own in rows.groupby(is_regression):
        metrics = list(map(metric_named, metrics_for(settings.metrics, bool(regression))))
        for _, group in groupby(chosen.targets, key=_part_of):
            targets = list(group)
            methods = [name for name, met in settings.methods.items() if targets[0] in met]
            rivals = list(map(str, rivals_at(chosen, targets[0])))
            _add_comparison(section, settings, ShrinkScores(own, targets, methods, rivals, metrics))
        section.add_scores(_written(own, metrics, with_budgets=chosen.methods is not None))
    save_record(job.output, section.record())


def _part_of(target: Target) -> tuple[str, str]:
    return BY_SHARE if target.share else BY_BYTES if target.max_bytes else BY_SIZE


def _warn_of_excess(section: Section, rows: pd.DataFrame) -> None:
    for method, own in rows.groupby("method"):
        multiples = own["bytes"] / own["max_bytes"]
        if over := int((multiples > 1).sum()):
            where = listed(list(own.loc[multiples > 1, "dataset"].unique()), most=8)
            section.warning(
                f"{method} is over its budget in {over} of {counted(len(own), 'model')}, on "
                f"{where}. The largest takes {multiples.max():.1%} of the bytes allowed, so its "
                "scores are not those of an equal size."
            )


def _add_comparison(section: Section, settings: ShrinkSectionSettings, given: ShrinkScores) -> None:
    scores = given.complete()
    _warn_of_gaps(section, given, scores, Wording(settings.shrink))
    if not scores.targets:
        return
    prefix, heading = _part_of(scores.targets[0])
    about = Wording(settings.shrink).about_rivals(scores.rivals, scores.targets[0])
    if scores.is_regression:
        prefix = f"regression-{prefix}"
        heading += ": continuous targets"
        about += " Relative errors are multiples of the full model's on the same data set."
    section.heading(heading)
    section.text(about)
    if len(scores.losses(scores.leading)):
        ShrinkFindings(scores, settings, prefix).add_to(section)


def _warn_of_gaps(
    section: Section, given: ShrinkScores, kept: ShrinkScores, wording: Wording
) -> None:
    """Name what the means leave out. scores.csv has every score that there is."""
    cause = "too few bytes, or a job that failed"
    if unmet := [str(target) for target in given.targets if target not in kept.targets]:
        section.warning(f"No data set has every small model at {listed(unmet)}: {cause}.")
    if not kept.targets:
        return
    place = f"The means at {listed(map(wording.size, kept.targets))}"
    if datasets := sorted(set(given.rows["dataset"]) - set(kept.rows["dataset"])):
        section.warning(
            f"{place} leave out {listed(datasets)}, where a small model is missing: {cause}."
        )
    if methods := [method for method in given.methods if method not in kept.methods]:
        section.warning(
            f"{place} leave out the method {listed(methods)}, for want of a test "
            f"{kept.label(kept.leading.name)} on some splits: {cause}, or no probabilities."
        )
    compared = [target.method(kind) for target in kept.targets for kind in kept.kinds]
    for metric in kept.metrics:
        is_undefined = kept.values(metric.name)[compared].isna().any(axis=1)
        if datasets := list(is_undefined[is_undefined].index.unique("dataset")):
            section.warning(
                f"The {kept.label(metric.name)} is undefined on splits of "
                f"{listed(datasets, most=8)}, which its means leave out."
            )


def _written(rows: pd.DataFrame, metrics: list[Metric], with_budgets: bool) -> pd.DataFrame:
    """The columns of scores.csv and timings.csv."""
    kept = rows.reindex(columns=["dataset", "split", "method", *ALWAYS_WRITTEN, "seconds"])
    kept["log_loss"] = kept["log_loss"].map(lambda loss: round(loss, 10))
    if with_budgets:
        kept["max_bytes"] = rows["max_bytes"]
        kept["over_budget"] = (rows["bytes"] > rows["max_bytes"]).where(rows["max_bytes"].notna())
    return kept.join(rows[[metric.name for metric in metrics]].add_prefix("test_"))
