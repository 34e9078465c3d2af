"""The figures of a verdict and of a curve."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from workflow_lib.plots.style import BLUE, INK, MUTED, ORANGE, new_figure, short_labels

GREEN = "#029e73"


@dataclass(frozen=True)
class Captions:
    """What the axes show: a `measure` on so many test `rows`, and bytes in a `format`."""

    measure: str
    rows: int
    format: str | None = None

    def put_on(self, axes: Axes) -> None:
        label = f"{self.measure} on {self.rows:,} test rows"
        size = f"Size in the format {self.format}" if self.format else "Pickled size"
        axes.set(xscale="log", xlabel=size, ylabel=label[0].upper() + label[1:])
        low, high = axes.get_xlim()
        if high < 1000 * low:
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(EngFormatter("B"))
        axes.xaxis.set_minor_formatter(NullFormatter())


def measure_against_bytes(
    table: pd.DataFrame, measure: str, first: pd.Series, captions: Captions
) -> Figure:
    """`table` is a verdict's. `first` holds the first trees' `measure`, indexed by their bytes."""
    figure, axes = new_figure()
    values = table[measure]
    axes.axhline(values["full"], color=INK, linestyle="--", linewidth=1, label="Full model")
    if first.index.notna().any():
        axes.plot(first.index, first.to_numpy(), color=ORANGE, marker=".", label=first.name)
    axes.plot(table["bytes"]["shrunk"], values["shrunk"], "o", color=BLUE, ms=9, label="Shrunk")
    rivals = table.index.drop(["full", "first", "shrunk", "constant"], errors="ignore")
    colours = cycle(sns.color_palette("colorblind")[i] for i in (2, 4, 5, 9, 7))
    for name, colour, marker in zip(rivals, colours, cycle("D^sv"), strict=False):
        text = "Retrained" if name == "retrained" else f"Rival: {short_labels([name])[0]}"
        axes.plot(table["bytes"][name], values[name], marker, color=colour, label=text)
    if "constant" in values:
        # Left outside the picture if it is so far off that it would flatten the rest.
        limits = axes.get_ylim()
        floor = f"Constant answer ({values['constant']:.3g})"
        axes.axhline(values["constant"], color=MUTED, linestyle=":", label=floor)
        span = limits[1] - limits[0]
        if not limits[0] - span < values["constant"] < limits[1] + span:
            axes.set_ylim(limits)
    captions.put_on(axes)
    axes.legend()
    return figure


def curve_figure(
    lines: Mapping[str, pd.DataFrame], full: pd.Series, measure: str, captions: Captions
) -> Figure:
    """`lines` holds a curve's tables by their labels. Intervals are paired with the full model."""
    figure, axes = new_figure()
    size = "" if np.isnan(full["bytes"]) else f" ({EngFormatter('B', 1)(full['bytes'])})"
    axes.axhline(full[measure], color=INK, linestyle="--", linewidth=1, label=f"Full model{size}")
    for (label, table), colour, marker in zip(lines.items(), (BLUE, GREEN), "oD", strict=False):
        if table.empty:
            continue
        table = table.sort_values("bytes")
        axes.plot(table["bytes"], table[measure], color=colour, marker=marker, label=label)
        low, high = (full[measure] + table[end] for end in ("low", "high"))
        axes.vlines(table["bytes"], low, high, color=colour, alpha=0.45, linewidth=3)
    if any(table["low"].notna().any() for table in lines.values()):
        note = "Bars are 95% intervals of the difference from the full model."
        axes.set_title(note, loc="left", size=9, color=INK)
    captions.put_on(axes)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
