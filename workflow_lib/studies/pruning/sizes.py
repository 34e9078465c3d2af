"""Methods against sizes: ranks and tests among the methods that were asked for the same size."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from workflow_lib.core.metric import Metric
from workflow_lib.core.words import listed
from workflow_lib.metrics import metric_named
from workflow_lib.plots.style import draw_lines, new_figure, short_labels
from workflow_lib.report.error_tables import MARKS, SUMMARY, error_table
from workflow_lib.report.section import Section
from workflow_lib.report.words import p_value
from workflow_lib.stats.comparison import MethodComparison, compare
from workflow_lib.stats.coverage import find_coverage
from workflow_lib.studies.pruning import findings
from workflow_lib.studies.pruning.evaluate import merit
from workflow_lib.studies.pruning.settings import StatisticsSettings, SweepSettings
from workflow_lib.studies.pruning.tables import OUTCOMES

BySize = Mapping[int, MethodComparison]


def add_sizes(section: Section, scores: pd.DataFrame, settings: SweepSettings) -> None:
    """`scores` are the main pool's, with a row for every variant."""
    by_size = {
        size: comparison.renamed(settings.display_names)
        for size, families in sorted(settings.sizes.items())
        if (comparison := compare_at_size(scores, families, settings.statistics))
    }
    if not by_size:
        return
    metric = metric_named(settings.statistics.metric)
    section.heading("Methods at equal sizes")
    table, bold = _size_table(by_size)
    section.table("by-size", table, _caption(by_size, metric), bold=bold, footer=1)
    section.figure(
        "by-size",
        by_size_figure(_grid(by_size, metric.name), _grid(by_size, "rank"), metric),
        f"Mean test {metric.label} and average rank of each method, at each size.",
    )
    for size, comparison in by_size.items():
        _add_datasets(section, size, comparison)
    means = _joined({size: own.methods for size, own in by_size.items()})
    section.download("by-size-means", means.drop(columns="seconds"), "The means, unrounded.")
    pairs = _joined({size: own.pairs for size, own in by_size.items()})
    section.download(
        "by-size-pairs",
        pairs.assign(outcome=pairs["outcome"].map(OUTCOMES)),
        "Every pair of methods at each size, with Holm's correction for that size's pairs.",
    )


def compare_at_size(
    scores: pd.DataFrame, families: Mapping[str, str], settings: StatisticsSettings
) -> MethodComparison | None:
    """Compare the variants of one size. `families` gives each one's method, in the sweep's order.

    Where a method has several, each split's validation rows choose, as they do for its one rank.
    """
    metric = metric_named(settings.metric)
    places = {variant: place for place, variant in enumerate(families)}
    rows = scores[scores["method"].isin(families)].to_dict("records")
    if not rows:
        return None
    rows.sort(key=lambda row: (merit(row, metric), places[row["method"]]))
    standing = pd.DataFrame(rows).assign(method=lambda own: own["method"].map(families))
    standing = standing.drop_duplicates(["dataset", "split", "method"])
    expected = {
        dataset: {name: splits for name, splits in wanted.items() if name in families.values()}
        for dataset, wanted in settings.expected.items()
    }
    block = find_coverage(standing, expected).block(standing)
    is_defined = block[f"test_{metric.name}"].notna()
    block = block[is_defined.groupby([block["dataset"], block["split"]]).transform("all")]
    if block.empty:
        return None
    tests = settings.level, settings.designs, settings.metric, settings.post_hoc
    return compare(block, settings.reference, *tests)


def _grid(by_size: BySize, column: str) -> pd.DataFrame:
    """One column of the methods' means, as (methods, sizes), with the best mean rank first."""
    frames = {size: own.methods.set_index("method") for size, own in by_size.items()}
    ranks = pd.DataFrame({size: own["rank"] for size, own in frames.items()})
    order = ranks.mean(axis=1).sort_values(kind="stable").index
    return pd.DataFrame({size: own[column] for size, own in frames.items()}).loc[order]


def _joined(frames: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["size asked for"]).reset_index(level=0)


def _size_table(by_size: BySize) -> tuple[pd.DataFrame, np.ndarray]:
    """A row per method and a last one of Friedman's p, and the bold cells."""
    ranks = _grid(by_size, "rank")
    rows = [[name, *(_cell(own, name) for own in by_size.values())] for name in ranks.index]
    tests = [own.ranking.friedman for own in by_size.values()]
    rows.append(["Friedman p", *(p_value(test.f_p) if test else "" for test in tests)])
    table = pd.DataFrame(rows, columns=["method", *(f"size {size}" for size in by_size)])
    return table, np.pad(ranks == ranks.min(), ((0, 1), (1, 0)))


def _cell(comparison: MethodComparison, method: str) -> str:
    if method not in comparison.ranking.ranks:
        return ""
    means = comparison.of(method)
    mark = MARKS.get(comparison.outcome(method, comparison.reference or comparison.best), "")
    return f"{means[comparison.metric.name]:.4f} ({means['rank']:.2f}){mark}"


def _caption(by_size: BySize, metric: Metric) -> str:
    sentences = [
        f"Mean test {metric.label} at each size, with the average rank over the data sets in "
        "brackets. The best rank of each size is bold."
    ]
    tested = [own for own in by_size.values() if own.test and len(own.methods) > 1]
    if tested:
        rivals = dict.fromkeys(own.reference or "the best of that size" for own in tested)
        tests = dict.fromkeys(map(findings.post_hoc_test, tested))
        sentences.append(
            "A bullet (•) marks a method that is significantly worse than "
            f"{', or else '.join(sorted(rivals, key=lambda name: name.startswith('the best')))}, "
            f"and a circle (◦) one that is better, by {' or '.join(tests)}. Each size is tested "
            "apart. The last row is Iman and Davenport's form of Friedman's test."
        )
    kept = _grid(by_size, "size")
    if len(others := kept.index[(kept.sub(list(by_size)).abs() > 1e-9).any(axis=1)]):
        sentences.append(f"The size is not always the number of members kept by {listed(others)}.")
    return " ".join(sentences)


def _add_datasets(section: Section, size: int, comparison: MethodComparison) -> None:
    datasets = comparison.grid("size").index.tolist()
    methods = comparison.methods["method"].tolist()
    unmarked = comparison.cells.assign(mark=0)
    metric = comparison.metric
    table, bold = error_table(unmarked, comparison.methods, datasets, methods, "mark", metric)
    section.table(
        f"size-{size}",
        table,
        f"Size {size}: test {metric.label} on each data set (mean ± standard deviation). Each "
        "row's best is bold.",
        bold=bold,
        footer=len(SUMMARY),
        folded=True,
    )


def by_size_figure(means: pd.DataFrame, ranks: pd.DataFrame, metric: Metric) -> Figure:
    """Two panels, each with a line per row of (methods, sizes)."""
    figure, panels = new_figure(9.0, max(3.6, 0.6 + 0.22 * len(means)), columns=2)
    sizes = means.columns.to_numpy(float)
    titles = f"Mean test {metric.label}", "Average rank"
    for axes, grid, title in zip(panels, (means, ranks), titles, strict=True):
        lines = draw_lines(axes, sizes, grid.to_numpy(float))
        axes.set_xticks(sizes, means.columns)
        axes.set(xlabel="Size", ylabel=title)
    panels[1].invert_yaxis()
    figure.legend(lines, short_labels(means.index), loc="outside right upper", frameon=False)
    return figure
