"""Rule paper_statistics: the comparisons that the DEP paper makes, on our scores."""

from typing import Any

import pandas as pd

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.stats.comparison import compare
from workflow_lib.stats.coverage import find_coverage, restricted, score_table, standing_scores
from workflow_lib.studies.dep_paper.published import published_tables
from workflow_lib.studies.dep_paper.sample import Sample
from workflow_lib.studies.dep_paper.verdicts import TOP, table_verdicts
from workflow_lib.studies.pruning.settings import StatisticsSettings

ABLATION = ["dep", "dep_random", "dep_margin", "dep_div", "all"]


def run(job: Job[StatisticsSettings]) -> None:
    scores = score_table(load_record(job.input("scores"), without=("selections",))["scores"])
    save_record(job.output, paper_statistics(standing_scores(scores), job.settings))


def paper_statistics(scores: pd.DataFrame, settings: StatisticsSettings) -> dict[str, Any]:
    """Each comparison that has scores, what it lacks of the paper's, and the verdicts on it.

    The paper compares error rates, whatever the study's first metric.
    """
    comparisons, samples, lacking = {}, {}, {}

    def add(name: str, methods: list[str], datasets: list[str]) -> None:
        coverage = find_coverage(scores, restricted(settings.expected, methods, datasets))
        lacking[name] = {
            "methods": [method for method in methods if method not in coverage.methods],
            "datasets": [dataset for dataset in datasets if dataset not in coverage.datasets],
        }
        block = coverage.block(scores)
        if coverage.methods:
            comparisons[name] = compare(
                block, methods[0], settings.level, settings.designs
            ).record()
        if not lacking[name]["methods"]:
            samples[name] = Sample.of(block, methods, settings.level)

    tables = published_tables()
    for number, table in tables.items():
        add(number, table.methods, table.datasets)
    two_classes = tables["2"]
    add("ablation", ABLATION, two_classes.datasets)
    rivals = [name for name in two_classes.methods if name not in ("dep", "all")]
    add("rho", ["dep_rho", *rivals], two_classes.datasets)
    verdicts = table_verdicts(samples, lacking)
    if "2" in comparisons:
        add("top", list(comparisons["2"]["ranking"]["ranks"])[:TOP], two_classes.datasets)
    return {"comparisons": comparisons, "lacking": lacking, "verdicts": verdicts}
