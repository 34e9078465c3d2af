"""Rule shrink_section: shrunk models against what a user would do instead, and the whole."""

import pandas as pd

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.core.words import listed
from workflow_lib.report.section import Section
from workflow_lib.studies.shrink.comparison import Comparison
from workflow_lib.studies.shrink.findings import Findings
from workflow_lib.studies.shrink.settings import SectionSettings, Target, metrics_for

ALWAYS_WRITTEN = ("size", "balanced_error", "log_loss", "agreement", "rms_change", "bytes")


def run(job: Job[SectionSettings]) -> None:
    settings, chosen = job.settings, job.settings.shrink
    paths = [*job.inputs["scores"], *job.inputs.get("rivals", [])]
    scores = pd.DataFrame([row for path in paths for row in load_record(path)["scores"]])
    section = Section("Shrinking", "shrink")
    section.text(
        f"Each split fits {chosen.trees} {'rounds' if chosen.is_boosted else 'trees'} "
        f"({chosen.forest.replace('_', ' ')}) on all its rows but the test rows. Every small model "
        "is made from those same rows."
    )
    is_regression = scores.reindex(columns=["rmse"])["rmse"].notna()
    budgets = [target for target in chosen.targets if target.share]
    sizes = [target for target in chosen.targets if target.size]
    for regression, own in scores.groupby(is_regression):
        for targets in filter(None, (budgets, sizes)):
            _add_comparison(section, settings, own, targets, bool(regression))
        section.add_scores(_written(own, metrics_for(settings.metrics, bool(regression))))
    save_record(job.output, section.record())


def _add_comparison(
    section: Section,
    settings: SectionSettings,
    scores: pd.DataFrame,
    targets: list[Target],
    regression: bool,
) -> None:
    chosen, by_bytes = settings.shrink, bool(targets[0].share)
    if targets[0] in chosen.contested:
        boosted = [] if chosen.is_boosted else ["boosted"]
        kinds = ["shrink", "unlabelled", "retrained", *boosted, "first"]
        about = (
            "The main rival is the same family retrained within the same bytes"
            f"{'' if by_bytes else ' as the first rounds'}, tuned on a quarter of the training "
            "rows and then fitted on all."
        ) + " The small boosted model is tuned alike, and has as many nodes." * len(boosted)
    else:
        kinds = ["shrink", "first"]
        about = (
            "Here shrinking keeps the forest's own splits, as with regrow=False. The rival is the "
            "forest's first k trees, which is what retraining with k trees gives. For regrown "
            "trees against a retrained forest and a small boosted model, set shrink.budgets."
        )
    metrics = metrics_for(settings.metrics, regression)
    comparison = Comparison.of_complete(scores, targets, kinds, metrics)
    if unmet := [str(target) for target in targets if target not in comparison.targets]:
        section.warning(f"No data set has every small model at {listed(unmet)}: too few bytes.")
    if not comparison.targets:
        return
    if left_out := sorted(set(scores["dataset"]) - set(comparison.scores["dataset"])):
        section.warning(
            f"The means by bytes leave out {listed(left_out)}, where not even one split fits in "
            f"{comparison.targets[0]} of the bytes."
        )
    for name in metrics:
        if len(undefined := comparison.values(name).isna().any(axis=1).loc[lambda rows: rows]):
            where = listed(list(undefined.index.unique("dataset")), most=8)
            section.warning(
                f"The {comparison.label(name)} is undefined on splits of {where}, which its means "
                "leave out."
            )
    if regression:
        about += " Relative errors are multiples of the full model's on the same data set."
    title = "Within a share of the bytes" if by_bytes else "At a given size"
    section.heading(title + ": continuous targets" * regression)
    section.text(about)
    if len(comparison.losses):
        prefix = "regression-" * regression + "bytes-" * by_bytes
        Findings(comparison, settings, prefix).add_to(section)


def _written(scores: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """The columns of scores.csv and timings.csv."""
    kept = scores.reindex(columns=["dataset", "split", "method", *ALWAYS_WRITTEN, "seconds"])
    kept["log_loss"] = kept["log_loss"].map(lambda loss: round(loss, 10))
    return kept.join(scores[metrics].add_prefix("test_"))
