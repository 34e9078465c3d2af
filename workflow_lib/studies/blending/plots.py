"""The figure of the blending study."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from workflow_lib.plots.style import INK, MARKERS, new_figure, short_labels
from workflow_lib.studies.blending.standings import Standings, geometric_mean

HIGHEST_SHOWN = 1.2
"""The cheapest blends may lose many times more, which would flatten the rest."""


def loss_against_cost(standings: Standings) -> Figure:
    """A line for what each method's front offers at each budget, and a dot for its own choice."""
    table = standings.table
    shares = standings.cost_shares.groupby([table["dataset"], table["method"]]).mean().unstack()
    costs = geometric_mean(shares.where(shares > 0)).fillna(1)
    losses = geometric_mean(standings.loss_ratios)
    cheapest = min(min(front.costs[front.costs > 0], default=1) for front in standings.fronts)
    budgets = np.geomspace(min(cheapest, 0.5), 1 + 1e-9, 80)
    curves = standings.curves(budgets)
    figure, axes = new_figure(8.0, 4.4)
    axes.axhline(1, color=INK, linewidth=0.8)
    handles = []
    for number, method in enumerate(sorted(standings.methods)):
        colour = f"C{number}"
        dot = {"marker": MARKERS[number % len(MARKERS)], "ms": 9, "mfc": "none", "mew": 1.8}
        axes.plot(budgets, curves.loc[method], color=colour, linewidth=1.4)
        handles += axes.plot(costs[method], losses[method], color=colour, zorder=4, **dot)
    low = np.nanmin([*losses, *curves.to_numpy().ravel()])
    high = max(losses.max(), min(np.nanmax([1.01, *curves.to_numpy().ravel()]), HIGHEST_SHOWN))
    margin = 0.06 * (high - low)
    axes.set(
        xscale="log",
        ylim=(low - margin, high + margin),
        xlabel="Cost, as a share of the whole pool's",
        ylabel=f"Test loss, relative to {short_labels([standings.reference])[0]}",
    )
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    axes.xaxis.set_minor_formatter(NullFormatter())
    labels = short_labels(sorted(standings.methods))
    figure.legend(handles, labels, loc="outside right upper", frameon=False)
    return figure
