"""Rule paper_statistics: the comparisons that the DEP paper makes, on our scores."""

from typing import Any

import pandas as pd

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.stats.comparison import compare
from workflow_lib.stats.coverage import find_coverage, restricted, score_table
from workflow_lib.stats.published import published_tables

ABLATION = ["dep", "dep_random", "dep_margin", "dep_div", "all"]
TOP = 6


def run(job: Job) -> None:
    scores = score_table(load_record(job.input("scores"))["scores"])
    save_record(job.output, paper_statistics(scores, job.settings))


def paper_statistics(scores: pd.DataFrame, settings: dict[str, Any]) -> dict[str, Any]:
    """Each comparison that has scores, and the methods and tasks of the paper's that it lacks."""
    record: dict[str, Any] = {"comparisons": {}, "lacking": {}}

    def add(name: str, methods: list[str], datasets: list[str]) -> None:
        coverage = find_coverage(scores, restricted(settings["expected"], methods, datasets))
        record["lacking"][name] = {
            "methods": [method for method in methods if method not in coverage.methods],
            "datasets": [dataset for dataset in datasets if dataset not in coverage.datasets],
        }
        if coverage.methods:
            tests = settings["level"], settings["test_ratios"]
            comparison = compare(coverage.block(scores), methods[0], *tests)
            record["comparisons"][name] = comparison.record()

    tables = published_tables()
    for number, table in tables.items():
        add(number, table.methods, table.datasets)
    two_classes = tables["2"]
    add("ablation", ABLATION, two_classes.datasets)
    rivals = [name for name in two_classes.methods if name not in ("dep", "all")]
    add("rho", ["dep_rho", *rivals], two_classes.datasets)
    if "2" in record["comparisons"]:
        add("top", record["comparisons"]["2"]["methods"]["method"][:TOP], two_classes.datasets)
    return record
