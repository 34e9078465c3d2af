"""Rule statistics: ranks and tests of one pool's scores."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.stats.comparison import compare
from workflow_lib.stats.coverage import find_coverage, restricted, score_table


def run(job: Job) -> None:
    scores = score_table(load_record(job.input("scores"))["scores"])
    save_record(job.output, pruning_statistics(scores, job.settings))


def pruning_statistics(scores: pd.DataFrame, settings: dict[str, Any]) -> dict[str, Any]:
    """The pruners among themselves, and the retrained forest against the best and the reference."""
    expected, retrained, reference = (
        settings[key] for key in ("expected", "retrained", "reference")
    )
    tests = settings["level"], settings["test_ratios"]
    names = sorted({name for wanted in expected.values() for name in wanted} - {retrained})
    coverage = find_coverage(scores, restricted(expected, names, list(expected)))
    forests = find_coverage(scores, restricted(expected, [retrained], list(expected)))
    record: dict[str, Any] = {
        "coverage": {**asdict(coverage), "missing": coverage.missing + forests.missing},
        "pruners": None,
        "retrained": None,
    }
    if coverage.methods:
        pruners = compare(coverage.block(scores), reference, *tests)
        record["pruners"] = pruners.record()
        shared = set(coverage.datasets) & set(forests.datasets)
        rivals = [retrained, pruners.best, pruners.reference]
        block = scores[scores["dataset"].isin(shared) & scores["method"].isin(rivals)]
        if shared:
            record["retrained"] = compare(block, retrained, *tests).record()
    return record
