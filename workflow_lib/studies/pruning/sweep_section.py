"""Rule sweep_section: how the scores depend on each swept parameter."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from workflow_lib.artifacts import load_record, save_record
from workflow_lib.core.job import Job
from workflow_lib.core.metric import Metric
from workflow_lib.core.words import listed
from workflow_lib.metrics import metric_named
from workflow_lib.plots.style import draw_lines, new_figure, short_labels
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed
from workflow_lib.stats.coverage import score_table, standing_scores, with_names
from workflow_lib.studies.pruning.settings import SweepSettings
from workflow_lib.studies.pruning.sizes import add_sizes

TITLES = {"label_noise": "label noise", "pool_size": "size of the pool"}


def run(job: Job[SweepSettings]) -> None:
    metric = metric_named(job.settings.statistics.metric)
    names = job.settings.display_names
    pools = [
        score_table(load_record(path, without=("selections",))["scores"])
        for path in job.inputs["scores"]
    ]
    section = Section("Sweeps", "sweeps")
    add_sizes(section, pools[0], job.settings)
    for family in job.settings.methods:
        _add_method(section, family, pools[0], job.settings)
    for key, values in job.settings.pools.items():
        levels = {
            value: standing_scores(with_names(pools[position], names)) for position, value in values
        }
        _add_pools(section, key, dict(sorted(levels.items())), metric)
    save_record(job.output, section.record())


def _means(scores: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """By method: means over the splits, and then over the data sets."""
    numbers = scores.astype(dict.fromkeys(columns, float))
    return numbers.groupby(["method", "dataset"])[columns].mean().groupby("method").mean()


def _add_method(
    section: Section, family: str, scores: pd.DataFrame, settings: SweepSettings
) -> None:
    metric = metric_named(settings.statistics.metric)
    variants = settings.methods[family]
    shown = settings.display_names.get(family, family)
    names = [name for name in variants if name in set(scores["method"])]
    if not names:
        return
    test, validation = f"test_{metric.name}", f"validation_{metric.name}"
    means = _means(scores, [test, validation, "size", "chosen"]).loc[names]
    swept = pd.DataFrame([variants[name] for name in names], names, dtype=object).map(str)
    section.heading(f"{shown}: {listed(swept.columns)}")
    table = swept.assign(
        **{
            f"test {metric.label}": means[test].map(fixed, digits=4),
            f"validation {metric.label}": means[validation].map(fixed, digits=4),
            "members kept": means["size"].map(fixed, digits=1),
            "chosen on": means["chosen"].map("{:.0%}".format),
        }
    )
    section.table(
        f"method-{family}",
        table,
        f"Each variant of {shown}, as means over the data sets. The last column is the share of "
        "splits on which it was best on the validation rows, and so stood for the method.",
    )
    for parameter in swept:
        others = swept.drop(columns=parameter)
        lines = [", ".join(f"{k}={v}" for k, v in others.loc[name].items()) for name in names]
        points = pd.DataFrame({"x": swept[parameter], "line": lines, "y": means[test]})
        grid = points.pivot(index="x", columns="line", values="y").loc[swept[parameter].unique()]
        section.figure(
            f"method-{family}-{parameter}",
            sensitivity(grid, parameter, metric),
            f"Mean test {metric.label} of {shown} against {parameter}.",
        )


def _add_pools(
    section: Section, key: str, levels: Mapping[float, pd.DataFrame], metric: Metric
) -> None:
    column = f"test_{metric.name}"
    grid = pd.DataFrame({f"{x:g}": _means(own, [column])[column] for x, own in levels.items()})
    section.heading(f"The {TITLES[key]}")
    losses = metric.as_loss(grid)
    section.table(
        key,
        grid.map(fixed, digits=4).reset_index(),
        f"Mean test {metric.label} at each {TITLES[key]}. The best of each column is bold.",
        bold=np.pad(losses <= losses.min() + 1e-12, ((0, 0), (1, 0))),
    )
    section.figure(
        key,
        sensitivity(grid.T, TITLES[key].capitalize(), metric),
        f"Mean test {metric.label} against the {TITLES[key]}.",
    )


def sensitivity(grid: pd.DataFrame, title: str, metric: Metric) -> Figure:
    """A line per column against the index. Numbers keep their distances, and names their order."""
    figure, axes = new_figure(7.5, max(3.8, 0.6 + 0.22 * grid.shape[1]))
    numbers = np.asarray(pd.to_numeric(grid.index, errors="coerce"), dtype=float)
    places = numbers if np.isfinite(numbers).all() else np.arange(len(grid))
    order = np.argsort(places)
    lines = draw_lines(axes, places[order], grid.to_numpy(float)[order].T)
    axes.set_xticks(places, short_labels(grid.index))
    axes.set(xlabel=title, ylabel=f"Mean test {metric.label}")
    if any(grid.columns):
        figure.legend(lines, short_labels(grid.columns), loc="outside right upper", frameon=False)
    return figure
