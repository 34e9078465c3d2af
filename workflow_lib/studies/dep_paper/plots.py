"""Figures on the DEP paper: combination distributions, stage 1's front, and the gaps."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from workflow_lib.plots.style import BLUE, MUTED, ORANGE, new_figure

LINES = ((MUTED, "-"), ("#029e73", "--"), (ORANGE, "-."), (BLUE, "-"))


def combination_densities(draws: Sequence[Mapping[str, np.ndarray]]) -> Figure:
    """Each strategy's validation errors in the first draw and, if there are more, in all."""
    shown = {"The first draw": draws[:1]}
    if len(draws) > 1:
        shown[f"All {len(draws)} draws together"] = draws
    figure, grid = new_figure(2 + 4.2 * len(shown), 3.8, 1, len(shown), sharex=True, squeeze=False)
    for axes, (title, own) in zip(grid.flat, shown.items(), strict=True):
        for name, (colour, dashes) in zip(own[0], LINES, strict=True):
            errors = np.concatenate([draw[name] for draw in own])
            values, counts = np.unique(errors, return_counts=True)
            # Scott's rule for the whole sample. Weights alone would count each value once.
            smoothing = {"weights": counts, "bw_method": len(errors) ** -0.2}
            sns.kdeplot(x=values, **smoothing, color=colour, linestyle=dashes, label=name, ax=axes)
        axes.set(title=title, xlabel="Validation error of a random combination")
    grid.flat[0].legend(title="Stage 1", loc="upper right")
    return figure


def pareto_front(front: np.ndarray, pick: int) -> Figure:
    """Stage 1's front, (points, 2) of mean margin and diversity, and the point that DEP takes."""
    figure, axes = new_figure(6.2, 4.0)
    axes.scatter(*front.T, color=BLUE, s=14, label="Pareto-optimal halves")
    axes.scatter(*front[pick], color=ORANGE, marker="*", s=200, label="The half that DEP keeps")
    axes.set(xlabel="Mean training margin", ylabel="Feature contribution diversity")
    axes.legend(loc="lower left")
    return figure


def ours_against_published(cells: pd.DataFrame, labels: Mapping[str, str]) -> Figure:
    """A panel per method, with a point per row of the columns method, error and error_paper."""
    groups = cells.groupby("method", sort=False)
    columns = min(len(groups), 5)
    rows = -(-len(groups) // columns)
    size = max(4.0, 0.6 + 2.05 * columns), 1.0 + 2.0 * rows
    figure, grid = new_figure(*size, rows, columns, sharex=True, sharey=True, squeeze=False)
    top = 1.06 * cells[["error", "error_paper"]].max(axis=None)
    for axes, (name, own) in zip(grid.flat, groups, strict=False):
        axes.plot([0, top], [0, top], color=MUTED, linewidth=0.8)
        axes.scatter(own["error_paper"], own["error"], color=BLUE, s=11, zorder=3)
        axes.set(title=labels[name], xlim=(0, top), ylim=(0, top), aspect="equal")
        axes.locator_params(nbins=4)
    for unused in grid.flat[len(groups) :]:
        unused.set_axis_off()
    figure.supxlabel("Published test error", size=11)
    figure.supylabel("Our test error", size=11)
    return figure
