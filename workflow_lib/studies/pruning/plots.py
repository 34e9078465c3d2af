"""A metric against size and time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from workflow_lib.core.metric import ERROR, Metric
from workflow_lib.plots.labels import label_points, spread_points
from workflow_lib.plots.style import BLUE, INK, MUTED, ORANGE, new_figure, new_panels, short_labels

SHORTEST_TIME = 1e-5  # A logarithmic axis has no place for zero.


def error_against_size(methods: pd.DataFrame, metric: Metric = ERROR) -> Figure:
    """One named point per row of the columns method, size, on_front and the metric's.

    A score so bad that it would squeeze the rest together is a triangle at the edge.
    """
    figure, axes = new_figure(6.5 + 0.11 * len(methods), 3.6 + 0.1 * len(methods))
    losses = metric.as_loss(methods[metric.name])
    low, high = losses.quantile([0.25, 0.75])
    far = (losses > high + 4 * (high - low)) & (len(methods) > 5) & (high > low)
    near = losses[~far]
    heights = metric.as_loss(losses.clip(upper=near.max() + 0.12 * np.ptp(near)))
    points = np.column_stack([methods["size"], heights]).astype(float)
    axes.update_datalim(points)
    axes.set(xlabel="Members kept", ylabel=f"Mean test {metric.label}")
    _logarithmic(axes, methods["size"], steps=(1, 2, 5))
    axes.margins(y=0.08)
    points = spread_points(axes, points)
    for marker, own in (("o", ~far), ("v" if metric.higher_is_better else "^", far)):
        axes.scatter(*points[own].T, c=_colours(methods[own]), marker=marker, s=32, zorder=3)
    labelled = zip(short_labels(methods["method"]), methods[metric.name], far, strict=True)
    names = [name + (f" ({score:.3f})" if is_far else "") for name, score, is_far in labelled]
    label_points(axes, points, names)
    return figure


def differences(gaps: pd.DataFrame, reference: str, metric: Metric) -> Figure:
    """A line per column of (data sets, methods): a dot for each data set, and their mean."""
    figure, axes = new_figure(7.5, 1.3 + 0.3 * gaps.shape[1])
    lines = np.arange(gaps.shape[1])
    axes.axvline(0, color=INK, linewidth=1)
    axes.plot(gaps.T, lines, "o", color=MUTED, alpha=0.5, markersize=4, markeredgewidth=0)
    axes.plot(gaps.mean(), lines, "D", color=BLUE)
    axes.set_yticks(lines, short_labels(gaps.columns))
    better = "right" if metric.higher_is_better else "left"
    label = f"Test {metric.label} less that of {short_labels([reference])[0]}; {better} is better"
    axes.set(xlabel=label, ylim=(len(lines) - 0.4, -0.6))
    return figure


def three_costs(methods: pd.DataFrame, metric: Metric = ERROR) -> Figure:
    """The metric, size and time side by side, with a line per row of `methods`."""
    figure, panels = new_figure(9.5, 1.0 + 0.24 * len(methods), columns=3, sharey=True)
    seconds = methods["seconds"].clip(lower=SHORTEST_TIME)
    costs = {
        f"Mean test {metric.label}": methods[metric.name],
        "Members kept": methods["size"],
        "Seconds per split": seconds,
    }
    lines = np.arange(len(methods))
    for axes, (title, values) in zip(panels, costs.items(), strict=True):
        axes.scatter(values, lines, c=_colours(methods), s=36, zorder=3)
        axes.set_xlabel(title)
    panels[0].xaxis.set_major_locator(MaxNLocator(4))
    panels[0].set_yticks(lines, short_labels(methods["method"]))
    panels[0].set_ylim(len(methods) - 0.4, -0.6)
    panels[1].set_xlim(0, 1.06 * methods["size"].max())
    _logarithmic(panels[2], seconds, steps=(1,))
    return figure


def ordering_curves(
    curves: Mapping[str, np.ndarray], methods: pd.DataFrame, metric: Metric = ERROR
) -> Figure:
    """A panel per curve of scores at sizes 1, 2, ..., with the method's own result as a dot."""
    labels = "Members kept, in the method's order", f"Mean test {metric.label}"
    figure, panels = new_panels(list(curves), *labels)
    results = methods.set_index("method")
    for axes, (name, own) in zip(panels, curves.items(), strict=True):
        for other in curves.values():
            axes.plot(np.arange(1, len(other) + 1), other, color=MUTED, linewidth=0.6, alpha=0.4)
        axes.plot(np.arange(1, len(own) + 1), own, color=BLUE, linewidth=1.8)
        size, score = results.loc[name, ["size", metric.name]]
        axes.scatter(size, score, color=ORANGE, s=28, zorder=3)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def _colours(methods: pd.DataFrame) -> list[str]:
    return [BLUE if optimal else MUTED for optimal in methods["on_front"]]


def _logarithmic(axes: Axes, values: pd.Series, steps: tuple[int, ...]) -> None:
    """A logarithmic x axis with plain numbers, wide enough to have two of them."""
    room = 1.6 if len(steps) > 1 else 3.5
    axes.set_xscale("log")
    axes.set_xlim(values.min() / room, values.max() * room)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=5 * len(steps)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
