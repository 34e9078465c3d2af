"""Figures of the studies of parallel ensembles."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from workflow_lib.plots.style import BLUE, INK, MUTED, ORANGE, new_figure, short_labels

MOST_COLUMNS = 4
MOST_NAMED_LINES = 10


def _panels(
    table: pd.DataFrame, x: str, y: str
) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    """A panel per data set, under shared axis labels."""
    groups = list(table.groupby("dataset"))
    columns = min(len(groups), MOST_COLUMNS)
    rows = math.ceil(len(groups) / columns)
    figure, grid = new_figure(max(2.4 * columns, 5), 2.3 * rows + 0.8, rows, columns, squeeze=False)
    for axes, title in zip(grid.flat, short_labels(name for name, _ in groups), strict=False):
        axes.set_title(title)
    for spare in grid.flat[len(groups) :]:
        spare.remove()
    figure.supxlabel(x, fontsize="medium")
    figure.supylabel(y, fontsize="medium")
    return figure, zip(grid.flat, (own for _, own in groups), strict=False)


def _logarithmic(axes: Axes, which: str) -> None:
    """Logarithmic axes with plain numbers: the style does not typeset powers."""
    axes.set(**{f"{name}scale": "log" for name in which})
    for name in which:
        axis = getattr(axes, f"{name}axis")
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())


def _line_per_dataset(axes: Axes, table: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    """Few data sets get a colour and a name each; many share one colour."""
    groups = table.groupby("dataset")
    for label, (_, own) in zip(short_labels(groups.groups), groups, strict=True):
        named: dict[str, Any] = {"label": f" {label}"}  # A leading "_" would hide a label.
        look = named if groups.ngroups <= MOST_NAMED_LINES else {"color": BLUE, "alpha": 0.45}
        axes.plot(own[x], own[y], linewidth=1.2, **look, **style)


def _legend_beside(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside right center", frameon=False)


def joint_errors(points: pd.DataFrame) -> Figure:
    """`points`: dataset, view ("row" or "pair"), expected and observed."""
    figure, panels = _panels(points, "product of the two error rates", "both members err")
    views = {"row": ("one row, all pairs", BLUE), "pair": ("one pair, all rows", ORANGE)}
    for axes, own in panels:
        axes.axline((0, 0), slope=1, color=MUTED, linewidth=1)
        for view, (label, colour) in views.items():
            shown = own[own["view"] == view]
            axes.scatter(shown.expected, shown.observed, 7, colour, alpha=0.5, lw=0, label=label)
        top = 3 * own.loc[own["view"] == "pair", "observed"].max()
        axes.set(xlim=(0, min(top, 1) or 1), ylim=(0, min(top, 1) or 1))
    figure.axes[0].legend(fontsize="x-small", loc="upper left", markerscale=2)
    return figure


def majority_curves(curves: pd.DataFrame, points: pd.DataFrame) -> Figure:
    """Both tables: size, rate and probability. Curves are the formula, and points are counted."""
    figure, axes = new_figure(6.5, 3.8)
    for colour, (size, curve) in zip(sns.color_palette(), curves.groupby("size"), strict=False):
        axes.plot(curve["rate"], curve["probability"], color=colour, label=f"T = {size}")
        own = points[points["size"] == size]
        axes.scatter(own["rate"], own["probability"], 18, [colour], zorder=3)
    axes.set(xlabel="one member's error rate on the row", ylabel="most of T members err")
    axes.legend()
    return figure


def error_by_minority_share(bins: pd.DataFrame, threshold: float | None) -> Figure:
    """`bins`: dataset, share and error. Rows beyond `threshold` are difficult."""
    figure, axes = new_figure(7, 3.8)
    _line_per_dataset(axes, bins, "share", "error", marker="o", markersize=4)
    if threshold is not None:
        axes.axvspan(threshold, 0.5, color=MUTED, alpha=0.2, linewidth=0, label=" difficult")
    axes.set(xlabel="minority share of the votes", ylabel="test error, %", xlim=(0, 0.5))
    _legend_beside(figure, axes)
    return figure


def learning_curves(curves: pd.DataFrame) -> Figure:
    """`curves`: dataset, split, labelled, and the errors "difficult" and "random"."""
    figure, panels = _panels(curves, "labelled rows", "test error, %")
    for axes, own in panels:
        for query, label, colour in (
            ("difficult", "most difficult", BLUE),
            ("random", "random", ORANGE),
        ):
            errors = own.groupby("labelled")[query]
            mean, spread = errors.mean(), errors.sem().fillna(0)
            axes.plot(mean.index, mean, color=colour, label=label, marker=".", markersize=4)
            axes.fill_between(
                mean.index, mean - spread, mean + spread, color=colour, alpha=0.2, lw=0
            )
    figure.axes[0].legend(fontsize="small")
    return figure


def stopping_rules(needed: Mapping[str, pd.Series], bound: pd.DataFrame) -> Figure:
    """`needed`: per rule, the leader's votes by the rival's. `bound`: votes, exact and bound."""
    figure, (left, right) = new_figure(8.5, 3.4, columns=2)
    for (rule, votes), colour in zip(needed.items(), (BLUE, ORANGE), strict=True):
        left.step(votes.index, votes, where="mid", color=colour, label=rule)
    left.axline((0, 0), slope=1, color=MUTED, linewidth=1, label="a tie")
    left.set(xlabel="votes of the other class", ylabel="votes that the leader needs")
    right.plot(bound["votes"], bound["exact"], color=INK, label="exact")
    right.plot(bound["votes"], bound["bound"], color=BLUE, linestyle="--", label="lower bound")
    right.set(xlabel="votes of the class", ylabel="probability that it wins")
    left.legend()
    right.legend()
    return figure


def open_rows(shares: pd.DataFrame) -> Figure:
    """`shares`: dataset, asked, and the percentage of rows that are still "open"."""
    figure, axes = new_figure(7, 3.8)
    _line_per_dataset(axes, shares, "asked", "open")
    axes.set(xlabel="members asked", ylabel="rows not yet settled, %", ylim=(0, 102))
    _legend_beside(figure, axes)
    return figure


def power_laws(laws: pd.DataFrame) -> Figure:
    """`laws`: dataset, size, and "disagreement" and "tail", scaled to follow 1/sqrt(T)."""
    figure, grid = new_figure(8.5, 3.6, columns=2)
    titles = {"disagreement": "Rows that differ from the limit", "tail": "Rows with T* above T"}
    for axes, (column, title) in zip(grid, titles.items(), strict=True):
        _line_per_dataset(axes, laws[laws[column] > 0], "size", column)
        ends = [1, max(laws["size"].max(), 10) if len(laws) else 10]
        axes.plot(ends, [end**-0.5 for end in ends], color=INK, linestyle="--", label=" 1/√T")
        _logarithmic(axes, "xy")
        axes.set(title=title, xlabel="size T", ylabel="share over the law's constant")
    _legend_beside(figure, grid[0])
    return figure


def by_confidence(levels: pd.DataFrame) -> Figure:
    """`levels`: dataset, risk (100 - confidence in percent), size and disagreement."""
    figure, (left, right) = new_figure(8.5, 3.6, columns=2)
    _line_per_dataset(left, levels, "risk", "size", marker=".")
    _line_per_dataset(right, levels, "risk", "disagreement", marker=".")
    risks = sorted(set(levels["risk"]))
    right.plot(risks, risks, color=INK, linestyle="--", label=" as promised")
    _logarithmic(left, "xy")
    left.set_xticks(risks)
    left.set(xlabel="1 − α, %", ylabel="median size")
    right.set(xlabel="1 − α, %", ylabel="disagreement with the limit, %")
    _legend_beside(figure, right)
    return figure
