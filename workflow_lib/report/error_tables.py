"""Tables with a row per data set and a column per method, as the pruning literature sets them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workflow_lib.core.metric import ERROR, Metric
from workflow_lib.report.words import fixed
from workflow_lib.stats.ranks import lowest_cells

MARKS = {1: " •", -1: " ◦"}
SUMMARY = {
    "count of the best": ("best", 0),
    "average rank": ("rank", 2),
    "average size": ("size", 1),
}


def error_cells(
    cells: pd.DataFrame,
    datasets: Sequence[str],
    methods: Sequence[str],
    outcome: str,
    metric: Metric,
) -> tuple[list[list[str]], np.ndarray]:
    """Each cell as "mean ± std" with the mark of its `outcome`, and each row's best."""
    texts = [
        f"{mean:.3f}{'' if np.isnan(std) else f' ± {std:.3f}'}{MARKS.get(mark, '')}"
        for mean, std, mark in zip(cells[metric.name], cells["std"], cells[outcome], strict=True)
    ]
    grid = cells.assign(text=texts).pivot(index="dataset", columns="method")
    shown, means = (grid[key].loc[list(datasets), list(methods)] for key in ("text", metric.name))
    return shown.to_numpy().tolist(), lowest_cells(metric.as_loss(means)).to_numpy()


def summary_cells(summary: pd.DataFrame, methods: Sequence[str]) -> list[list[str]]:
    """The rows named in `SUMMARY`, from a row per method."""
    ordered = summary.set_index("method").loc[list(methods)]
    return [[fixed(value, digits) for value in ordered[key]] for key, digits in SUMMARY.values()]


def error_table(
    cells: pd.DataFrame,
    summary: pd.DataFrame,
    datasets: Sequence[str],
    methods: Sequence[str],
    outcome: str = "rank_sum_outcome",
    metric: Metric = ERROR,
) -> tuple[pd.DataFrame, np.ndarray]:
    """The table, whose last rows are those of `SUMMARY`, and its bold cells."""
    texts, lowest = error_cells(cells, datasets, methods, outcome, metric)
    rows = zip([*datasets, *SUMMARY], texts + summary_cells(summary, methods), strict=True)
    table = pd.DataFrame([[name, *row] for name, row in rows], columns=["data set", *methods])
    return table, np.pad(lowest, ((0, len(SUMMARY)), (1, 0)))


def marks_sentence(reference: str, test: str, level: float) -> str:
    return (
        f"A bullet (•) says that {reference} is significantly better than the method, and a "
        f"circle (◦) that it is worse, by {test} at level {level:g}."
    )
