"""Rule statistics: ranks and tests of one pool's scores."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.metrics import metric_named
from workflow_lib.stats.comparison import compare
from workflow_lib.stats.coverage import find_coverage, restricted, score_table, standing_scores
from workflow_lib.studies.pruning.settings import RETRAINED, StatisticsSettings


def run(job: Job[StatisticsSettings]) -> None:
    scores = score_table(load_record(job.input("scores"), without=("selections",))["scores"])
    save_record(job.output, pruning_statistics(scores, job.settings))


def pruning_statistics(scores: pd.DataFrame, settings: StatisticsSettings) -> dict[str, Any]:
    """The pruners among themselves, and the retrained forest against the best and the reference."""
    scores, expected = standing_scores(scores), settings.expected
    tests = settings.level, settings.designs, settings.metric, settings.post_hoc
    names = sorted({name for wanted in expected.values() for name in wanted} - {RETRAINED})
    coverage = find_coverage(scores, restricted(expected, names, list(expected)))
    forests = find_coverage(scores, restricted(expected, [RETRAINED], list(expected)))
    record: dict[str, Any] = {
        "coverage": {**asdict(coverage), "missing": coverage.missing + forests.missing},
        "pruners": None,
        "retrained": None,
    }
    # A split on which the metric is undefined is left out for all methods. The section names it.
    is_defined = scores[f"test_{metric_named(settings.metric).name}"].notna()
    scores = scores[is_defined.groupby([scores["dataset"], scores["split"]]).transform("all")]
    if len(block := coverage.block(scores)):
        pruners = compare(block, settings.reference, *tests)
        record["pruners"] = pruners.record()
        shared = set(block["dataset"]) & set(forests.datasets)
        rivals = [RETRAINED, pruners.best, pruners.reference]
        block = scores[scores["dataset"].isin(shared) & scores["method"].isin(rivals)]
        if shared:
            record["retrained"] = compare(block, RETRAINED, *tests).record()
    return record
