"""Figures of the shrink study."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from workflow_lib.plots.style import BLUE, INK, MUTED, ORANGE, new_figure, short_labels
from workflow_lib.studies.shrink.comparison import CHANGED, Comparison
from workflow_lib.studies.shrink.settings import FULL

STYLES: dict[str, dict[str, Any]] = {
    "shrink": {"color": BLUE, "marker": "o", "zorder": 4},
    "unlabelled": {"color": BLUE, "marker": "o", "markerfacecolor": "white", "linestyle": ":"},
    "retrained": {"color": ORANGE, "marker": "s"},
    "boosted": {"color": "#029e73", "marker": "^"},
    "first": {"color": MUTED, "marker": "D"},
}


def against_bytes(comparison: Comparison, names: Mapping[str, str]) -> Figure:
    """A panel for each metric, and one for the changed answers. `names` is by kind of model."""
    measures = [*comparison.metrics, CHANGED]
    rows = (len(measures) + 1) // 2
    figure, grid = new_figure(8.4, 0.7 + 3.1 * rows, rows, 2)
    for axes in grid.flat[len(measures) :]:
        axes.remove()
    for axes, measure in zip(grid.flat, measures, strict=False):
        for kind in comparison.kinds:
            axes.plot(comparison.curve(kind, measure), label=names[kind], **STYLES[kind])
        full = comparison.means(measure)[FULL].mean()
        axes.axhline(full, color=INK, linestyle="--", linewidth=1, label=names[FULL])
        axes.set(xlabel="Bytes, as a share of the full model's", ylabel=comparison.label(measure))
        axes.set_xscale("log")
        _label_logarithmic(axes.xaxis, lambda share, _: f"{100 * share:.3g}%")
        if measure == "log_loss":  # That of a few untouched trees would flatten the rest.
            axes.set_yscale("log")
            _label_logarithmic(axes.yaxis, "{x:g}")
        if measure == CHANGED and not comparison.is_regression:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    handles = grid.flat[0].get_lines()
    figure.legend(handles=handles, loc="outside upper center", ncols=3, frameon=False)
    return figure


def _label_logarithmic(axis: Axis, form: str | Callable[[float, float], str]) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(form)
    axis.set_minor_formatter(NullFormatter())


def excess_by_dataset(excess: pd.DataFrame, names: Mapping[str, str], label: str) -> Figure:
    """`excess` has a row per data set, and a column per kind of model: ours, then the rivals."""
    excess = excess.sort_values(excess.columns[1], kind="stable")
    places = range(len(excess))
    figure, axes = new_figure(height=1.4 + 0.21 * len(excess))
    axes.axvline(0, color=INK, linestyle="--", linewidth=1)
    axes.hlines(places, excess.min(axis=1), excess.max(axis=1), color=MUTED, linewidth=1)
    for kind in excess:
        axes.plot(excess[kind], places, label=names[kind], **{**STYLES[kind], "linestyle": ""})
    axes.set_yticks(places, short_labels(excess.index))
    axes.set(xlabel=label, ylim=(-0.7, len(excess) - 0.3))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
