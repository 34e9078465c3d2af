"""Figures of shrunk forests."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from workflow_lib.plots.style import BLUE, INK, MUTED, ORANGE, new_figure, short_labels


def error_against_trees(
    first: pd.Series, shrunk: pd.Series, full_error: float, n_trees: int, label: str
) -> Figure:
    """`first` and `shrunk` hold errors, indexed by the number of trees."""
    figure, axes = new_figure()
    axes.axhline(full_error, color=INK, linestyle="--", linewidth=1, label=f"All {n_trees} trees")
    marker = "s" if len(first) <= 12 else None
    axes.plot(first.index, first.to_numpy(), color=ORANGE, marker=marker, label="First trees")
    axes.plot(shrunk.index, shrunk.to_numpy(), color=BLUE, marker="o", label="Shrunk")
    axes.set(xscale="log", xlabel="Trees", ylabel=label)
    ticks = first.index if marker else sorted({1, *shrunk.index, n_trees})
    axes.set_xticks(list(ticks), [str(tick) for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.legend()
    return figure


def excess_by_dataset(first: pd.Series, shrunk: pd.Series, size: int) -> Figure:
    """Both hold test errors less the full forest's, indexed by data set."""
    order = first.sort_values(kind="stable").index
    first, shrunk, places = 100 * first[order], 100 * shrunk[order], range(len(order))
    figure, axes = new_figure(height=1.4 + 0.21 * len(order))
    axes.axvline(0, color=INK, linestyle="--", linewidth=1)
    axes.hlines(places, first, shrunk, color=MUTED, linewidth=1)
    axes.plot(first, places, "s", color=ORANGE, label=f"First {size}")
    axes.plot(shrunk, places, "o", color=BLUE, label=f"Shrunk to {size}")
    axes.set_yticks(places, short_labels(order))
    axes.set(xlabel="Test error above the full forest's (points)", ylim=(-0.7, len(order) - 0.3))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
