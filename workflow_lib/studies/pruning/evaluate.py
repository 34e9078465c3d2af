"""Rule evaluate: score one method's selections. This is the first place where test rows are seen.

Each record holds the split's `row` of scores, its selection and its test predictions. The report
keeps a copy of these files, for `load_study`.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from workflow_lib.artifacts import Artifact, write_artifact
from workflow_lib.core.errors import UserError
from workflow_lib.core.job import Job
from workflow_lib.core.metric import Answers, Metric
from workflow_lib.core.problem import answers_of
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes
from workflow_lib.core.voting import leaders, prefix_shares
from workflow_lib.measures.margins import margin_histogram
from workflow_lib.metrics import metric_named
from workflow_lib.studies.common.records import read_votes
from workflow_lib.studies.pruning.settings import EvaluateSettings


def run(job: Job[EvaluateSettings]) -> None:
    with (
        Artifact(job.input("selection")) as selections,
        Artifact(job.input("validation")) as validation,
        Artifact(job.input("test")) as test,
        write_artifact(job.output, compressed=True) as output,
    ):
        for split in job.splits:
            record = _evaluated(selections.get(split), validation, test, split, job.settings)
            record["row"] |= {"dataset": job.dataset, "split": split, "method": job.settings.method}
            output.put(split, record)


def _evaluated(
    pruned: dict[str, Any],
    validation_file: Artifact,
    test_file: Artifact,
    split: int,
    settings: EvaluateSettings,
) -> dict[str, Any]:
    selection = Selection(**pruned["selection"])
    first = metric_named(settings.metrics[0])
    averages = selection.voting == "average"
    positive = test_file.field(split, "positive")
    validation, test = (read_votes(file, split, averages) for file in (validation_file, test_file))
    if averages and test.probabilities is None:
        raise UserError("`voting: average` needs probabilities, and some members give none.")
    on_validation, on_test = (
        replace(answers_of(votes, selection), positive=positive) for votes in (validation, test)
    )
    row = {
        **metric_columns("test", on_test, settings.metrics),
        **metric_columns("validation", on_validation, settings.metrics[:1]),
        "size": selection.size,
        "voting": selection.voting if selection.weights is None else f"weighted {selection.voting}",
        "evaluations": selection.diagnostics.get("evaluations"),
        "seconds": pruned["seconds"],
    }
    assert on_test.probabilities is not None
    counts = np.bincount(test.y, minlength=test.n_classes)
    said = on_test.predicted
    return {
        "row": row,
        "merit": np.array(merit(row, first)),
        "selection": pruned["selection"],
        "answers": vars(on_test),
        "rows": test_file.field(split, "rows"),
        "classes": test_file.field(split, "classes"),
        "curve": ordering_curve(selection, test, first, positive),
        "margins": margin_histogram(on_test.probabilities, test.y),
        "is_constant": not np.ptp(said) and counts[said[0]] == counts.max() < test.n_rows,
    }


def metric_columns(part: str, answers: Answers, metrics: list[str]) -> dict[str, float]:
    """The column of each metric on this part, and always that of the error."""
    named = map(metric_named, ("error", *metrics))
    return {f"{part}_{metric.name}": metric.score(answers) for metric in named}


def merit(row: dict[str, Any], metric: Metric) -> tuple[float, ...]:
    """Lowest for the variant that stands for a swept method. Only validation rows count."""
    loss = np.nan_to_num(metric.as_loss(row[f"validation_{metric.name}"]), nan=np.inf)
    return round(loss, 12), row["validation_error"], row["size"]


def ordering_curve(
    selection: Selection, test: Votes, metric: Metric, positive: int
) -> np.ndarray | None:
    """The test score of each prefix of the method's order, if it gave one."""
    if "order" not in selection.diagnostics:
        return None
    order = replace(selection, indices=np.asarray(selection.diagnostics["order"]), weights=None)
    return np.array(
        [
            (metric.quick or metric.score)(Answers(test.y, leaders(shares), shares, positive))
            for shares in prefix_shares(test, order)
        ]
    )
