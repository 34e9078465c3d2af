"""Error against size and time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from workflow_lib.plots.labels import label_points
from workflow_lib.plots.style import BLUE, MUTED, ORANGE, new_figure, short_label

SHORTEST_TIME = 1e-5  # A logarithmic axis has no place for zero.


def error_against_size(methods: pd.DataFrame) -> Figure:
    """One named point per row of the columns method, size, error and on_front.

    An error so high that it would squeeze the rest together is a triangle at the top.
    """
    figure, axes = new_figure(6.5 + 0.11 * len(methods), 3.6 + 0.1 * len(methods))
    errors = methods["error"]
    low, high = errors.quantile([0.25, 0.75])
    far = (errors > high + 4 * (high - low)) & (len(methods) > 5) & (high > low)
    near = errors[~far]
    shown = methods.assign(error=errors.clip(upper=near.max() + 0.12 * np.ptp(near)))
    for marker, own in (("o", shown[~far]), ("^", shown[far])):
        axes.scatter(own["size"], own["error"], c=_colours(own), marker=marker, s=32, zorder=3)
    axes.set(xlabel="Members kept", ylabel="Mean test error")
    _logarithmic(axes, methods["size"], steps=(1, 2, 5))
    axes.margins(y=0.08)
    names = [
        short_label(name) + (f" ({error:.3f})" if is_far else "")
        for name, error, is_far in zip(methods["method"], errors, far, strict=True)
    ]
    label_points(axes, shown[["size", "error"]].to_numpy(float), names)
    return figure


def three_costs(methods: pd.DataFrame) -> Figure:
    """Error, size and time side by side, with a line per row of `methods`."""
    figure, panels = new_figure(9.5, 1.0 + 0.24 * len(methods), columns=3, sharey=True)
    seconds = methods["seconds"].clip(lower=SHORTEST_TIME)
    costs = {
        "Mean test error": methods["error"],
        "Members kept": methods["size"],
        "Seconds per split": seconds,
    }
    lines = np.arange(len(methods))
    for axes, (title, values) in zip(panels, costs.items(), strict=True):
        axes.scatter(values, lines, c=_colours(methods), s=36, zorder=3)
        axes.set_xlabel(title)
    panels[0].xaxis.set_major_locator(MaxNLocator(4))
    panels[0].set_yticks(lines, list(map(short_label, methods["method"])))
    panels[0].set_ylim(len(methods) - 0.4, -0.6)
    panels[1].set_xlim(0, 1.06 * methods["size"].max())
    _logarithmic(panels[2], seconds, steps=(1,))
    return figure


def ordering_curves(curves: Mapping[str, np.ndarray], methods: pd.DataFrame) -> Figure:
    """A panel per curve of errors at sizes 1, 2, ..., with the method's own result as a dot."""
    columns = min(len(curves), 4)
    rows = -(-len(curves) // columns)
    size = max(6.0, 2.6 * columns), 1.3 + 1.8 * rows
    figure, grid = new_figure(*size, rows, columns, sharey=True, squeeze=False)
    results = methods.set_index("method")
    for axes, (name, own) in zip(grid.flat, curves.items(), strict=False):
        for other in curves.values():
            axes.plot(np.arange(1, len(other) + 1), other, color=MUTED, linewidth=0.6, alpha=0.4)
        axes.plot(np.arange(1, len(own) + 1), own, color=BLUE, linewidth=1.8)
        axes.scatter(*results.loc[name, ["size", "error"]], color=ORANGE, s=28, zorder=3)
        axes.set_title(short_label(name), size=9.5)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    for unused in grid.flat[len(curves) :]:
        unused.set_axis_off()
    figure.supxlabel("Members kept, in the method's order", size=11)
    figure.supylabel("Mean test error", size=11)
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
