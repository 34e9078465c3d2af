"""The DEP paper's Tables 2 to 4 and Figure 4 from our scores, beside the published values."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workflow_lib.core.words import counted, listed
from workflow_lib.plots.critical_difference import critical_difference_diagram
from workflow_lib.report.error_tables import SUMMARY, error_table, marks_sentence
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed, friedman_sentence
from workflow_lib.stats.comparison import MethodComparison
from workflow_lib.studies.dep_paper.plots import ours_against_published
from workflow_lib.studies.dep_paper.published import (
    beside,
    mean_gaps,
    published_tables,
)

SUBJECTS = {"2": "two-class", "3": "multi-class", "4": "two-class"}
DIAGRAMS = {
    "ablation": ("figure-4a", "Figure 4a. DEP, its variants with another stage 1, and All."),
    "top": ("figure-4b", "Figure 4b. The top-ranked methods of Table 2, ranked among themselves."),
    "2": ("table-2-ranks", "The same test on all methods of Table 2, which the paper leaves out."),
}


def add_gaps(
    section: Section, comparisons: Mapping[str, MethodComparison], labels: dict[str, str]
) -> None:
    """How far our errors are from the published ones."""
    matched = [
        beside(comparisons[number].cells, table.cells).assign(table=number)
        for number, table in published_tables().items()
        if number in comparisons
    ]
    if not matched:
        return
    cells = pd.concat(matched)
    gaps = mean_gaps(cells)
    distances = listed(
        f"{labels[row.method]} {row.mean_absolute_gap:.4f}" for row in gaps.itertuples()
    )
    section.answer(f"The mean absolute gap per task to the published test errors is: {distances}.")
    for ea in gaps[(gaps["method"] == "ea") & (gaps["error"] < gaps["error_paper"])].itertuples():
        section.answer(
            f"Our EA is stronger than the published one, with a mean test error of {ea.error:.4f} "
            f"against {ea.error_paper:.4f}. That makes DEP's lead smaller than in the paper."
        )
    section.heading("Distance from the published errors")
    table = pd.DataFrame(
        {
            "method": labels[row.method],
            "tasks": row.tasks,
            "our error": fixed(row.error, 4),
            "published": fixed(row.error_paper, 4),
            "mean absolute gap": fixed(row.mean_absolute_gap, 4),
            "largest gap": fixed(row.largest_gap, 3, "+"),
            "on": row.largest_on,
        }
        for row in gaps.itertuples()
    )
    caption = "Mean test error over the tasks. A gap is ours minus the published error of one task."
    section.table("gaps", table, caption)
    section.figure(
        "ours-against-published",
        ours_against_published(cells.drop_duplicates(["dataset", "method"]), labels),
        "One point per task. Below the line, our error is lower than the published one.",
    )
    section.download("ours-and-published", cells, "Every cell of the three tables, unrounded.")


def add_tables(
    section: Section, comparisons: Mapping[str, MethodComparison], labels: dict[str, str]
) -> None:
    for number in published_tables():
        if number in comparisons:
            _add_table(section, number, comparisons[number], labels)


def add_diagrams(
    section: Section, comparisons: Mapping[str, MethodComparison], labels: dict[str, str]
) -> None:
    rankings = {key: comparisons[key].ranking for key in DIAGRAMS if key in comparisons}
    if rankings:
        section.heading("Figure 4: ranks on the two-class tasks")
    for key, ranking in rankings.items():
        name, title = DIAGRAMS[key]
        caption = f"{title} {friedman_sentence(ranking)}"
        if ranking.friedman is None:
            section.text(caption)
        else:
            diagram = critical_difference_diagram(ranking, labels)
            section.figure(
                name, diagram, f"{caption} A bar joins methods that it cannot tell apart."
            )


def _add_table(
    section: Section, number: str, ours: MethodComparison, labels: dict[str, str]
) -> None:
    published = published_tables()[number]
    datasets = [name for name in published.datasets if name in set(ours.cells["dataset"])]
    methods = [name for name in published.methods if name in ours.ranking.ranks]
    table, bold = error_table(ours.cells, ours.methods, datasets, methods)
    section.heading(f"Table {number}")
    tasks = counted(len(datasets), f"{SUBJECTS[number]} task")
    caption = f"Test error (mean ± standard deviation) on {tasks}; each row's lowest is bold."
    if ours.cells["rank_sum_p"].notna().any():
        reference = labels[published.methods[0]]
        caption += " " + marks_sentence(reference, "Wilcoxon's rank-sum test", ours.ranking.level)
    shown = table.rename(columns=labels)
    section.table(f"table-{number}", shown, caption, bold=bold, footer=len(SUMMARY))

    theirs, their_bold = error_table(published.cells, published.summary, datasets, methods)
    table.insert(1, "source", "ours")
    theirs.insert(1, "source", "paper")
    alternating = np.arange(2 * len(table)).reshape(2, -1).T.ravel()
    section.table(
        f"table-{number}-beside-published",
        pd.concat([table, theirs]).iloc[alternating].rename(columns=labels),
        f"Table {number} with the published value below each of ours. The paper's last three rows "
        "are over all its tasks and methods; its bold cells are the lowest as printed.",
        bold=np.pad(np.vstack([bold, their_bold])[alternating], ((0, 0), (1, 0))),
        footer=2 * len(SUMMARY),
        folded=True,
    )
