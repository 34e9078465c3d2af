"""Figures of the shrink study."""

from collections.abc import Callable, Iterable
from itertools import cycle
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, Formatter, LogLocator, NullFormatter, PercentFormatter

from workflow_lib.plots.style import BLUE, INK, MUTED, ORANGE, new_figure, short_labels
from workflow_lib.studies.shrink.score_table import CHANGED, ShrinkScores
from workflow_lib.studies.shrink.targets import FULL, BuiltIn, Rival
from workflow_lib.studies.shrink.wording import Wording

Style = dict[str, Any]

STYLES: dict[str, Style] = {
    BuiltIn.SHRINK: {"color": BLUE, "marker": "o", "zorder": 4},
    BuiltIn.UNLABELLED: {"color": BLUE, "marker": "o", "mfc": "white", "linestyle": ":"},
    Rival.RETRAINED: {"color": ORANGE, "marker": "s"},
    Rival.BOOSTED: {"color": "#029e73", "marker": "^"},
    Rival.FIRST: {"color": MUTED, "marker": "D"},
}


def against_bytes(scores: ShrinkScores, wording: Wording) -> Figure:
    """A panel for each metric, and one for the changed answers."""
    measures = [*(metric.name for metric in scores.metrics), CHANGED]
    rows = (len(measures) + 1) // 2
    figure, grid = new_figure(8.4, 0.7 + 3.1 * rows, rows, 2)
    for axes in grid.flat[len(measures) :]:
        axes.remove()
    styles = _styles(scores.kinds, wording)
    for axes, measure in zip(grid.flat, measures, strict=False):
        for kind, style in styles.items():
            axes.plot(scores.curve(kind, measure), **style)
        full = scores.means(measure)[FULL].mean()
        axes.axhline(full, color=INK, linestyle="--", linewidth=1, label=wording.name(FULL))
        axes.set(xscale="log", ylabel=scores.label(measure))
        if scores.counts_plain_bytes:
            axes.set_xlabel("Bytes")
            _label_logarithmic(axes.xaxis, EngFormatter("B"))
        else:
            axes.set_xlabel("Bytes, as a share of the full model's")
            _label_logarithmic(axes.xaxis, lambda share, _: f"{100 * share:.3g}%")
        low, high = axes.dataLim.intervaly
        if measure == "log_loss" and high > 3 * low > 0:  # A few untouched trees flatten the rest.
            axes.set_yscale("log")
            _label_logarithmic(axes.yaxis, "{x:g}")
        if measure == CHANGED and not scores.is_regression:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    handles = grid.flat[0].get_lines()
    figure.legend(handles=handles, loc="outside upper center", ncols=3, frameon=False)
    return figure


def excess_by_dataset(excess: pd.DataFrame, wording: Wording, label: str) -> Figure:
    """`excess` has a row per data set, and a column per kind of model: ours, then the rivals."""
    excess = excess.sort_values(excess.columns[1], kind="stable")
    places = range(len(excess))
    figure, axes = new_figure(height=1.4 + 0.21 * len(excess))
    axes.axvline(0, color=INK, linestyle="--", linewidth=1)
    axes.hlines(places, excess.min(axis=1), excess.max(axis=1), color=MUTED, linewidth=1)
    for kind, style in _styles(excess.columns, wording).items():
        axes.plot(excess[kind], places, **{**style, "linestyle": ""})
    axes.set_yticks(places, short_labels(excess.index))
    axes.set(xlabel=label, ylim=(-0.7, len(excess) - 0.3))
    figure.legend(handles=axes.get_lines()[1:], loc="outside upper center", ncols=3, frameon=False)
    return figure


def _styles(kinds: Iterable[str], wording: Wording) -> dict[str, Style]:
    """How each kind is drawn and labelled. Those without a style of their own take turns."""
    palette = sns.color_palette("colorblind")
    colours = cycle(palette[position] for position in (4, 9, 5, 1, 6))
    markers = cycle("PXv*")
    kinds = list(kinds)
    labels = short_labels(map(wording.name, kinds))
    return {
        kind: {
            "label": label,
            **(STYLES.get(kind) or {"color": next(colours), "marker": next(markers)}),
        }
        for kind, label in zip(kinds, labels, strict=True)
    }


def _label_logarithmic(axis: Axis, form: str | Formatter | Callable[[float, float], str]) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(form)
    axis.set_minor_formatter(NullFormatter())
