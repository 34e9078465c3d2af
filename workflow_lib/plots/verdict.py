"""The figure of one verdict."""

from itertools import cycle

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from workflow_lib.plots.style import BLUE, INK, MUTED, ORANGE, new_figure, short_labels


def measure_against_bytes(
    table: pd.DataFrame, measure: str, first: pd.Series, label: str
) -> Figure:
    """`table` is a verdict's. `first` holds the first trees' `measure`, indexed by their bytes."""
    figure, axes = new_figure()
    values = table[measure]
    axes.axhline(values["full"], color=INK, linestyle="--", linewidth=1, label="Full model")
    axes.plot(first.index, first.to_numpy(), color=ORANGE, marker=".", label="First trees")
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
        if not limits[0] - (span := limits[1] - limits[0]) < values["constant"] < limits[1] + span:
            axes.set_ylim(limits)
    axes.set(xscale="log", xlabel="Pickled size", ylabel=label[0].upper() + label[1:])
    axes.xaxis.set_major_formatter(EngFormatter("B"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.legend()
    return figure
