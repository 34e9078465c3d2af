"""What the methods picked: margins before and after, the kappa-error diagram, and overlaps."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from workflow_lib.artifacts import Artifact
from workflow_lib.measures.diversity import kappa
from workflow_lib.measures.margins import MARGIN_EDGES
from workflow_lib.plots.style import BLUE, INK, MUTED, new_figure, new_panels, short_labels
from workflow_lib.report.section import Section
from workflow_lib.stats.comparison import MethodComparison
from workflow_lib.studies.common.records import read_votes

METHODS_SHOWN = 8
MOST_PAIRS = 2000
MOST_MEMBERS = 2000


def add_picks(
    section: Section,
    comparison: MethodComparison,
    scores: Mapping[str, Any],
    validation_files: list[Path],
    test_files: list[Path],
) -> None:
    """The files are the pool's votes, and begin with the first data set's first split."""
    with Artifact(validation_files[0]) as file:
        votes = read_votes(file, 0)
    kept = scores["first_split"]
    pruning = [name for name in comparison.methods["method"] if len(kept[name]) < votes.n_members]
    if not pruning:
        return
    shown = pruning[:METHODS_SHOWN]
    which = f" These are the {len(shown)} best-ranked methods." * (len(shown) < len(pruning))
    section.heading("What was picked")
    section.figure(
        "margins",
        margin_curves(_pool_margins(test_files), {name: scores["margins"][name] for name in shown}),
        "Margins on the test rows: the true class's share of the vote, less the largest other "
        "share. Grey is the whole pool's majority vote, and blue is after pruning. A lower curve "
        f"has larger margins, and rows left of 0 are wrong.{which}",
    )
    if votes.n_members <= MOST_MEMBERS:
        section.figure(
            "kappa-error",
            kappa_error(kappa(votes), votes.errors, {name: kept[name] for name in shown}),
            f"A point for each pair of members, or for {MOST_PAIRS:,} pairs at most, on the "
            f"validation rows of the first split of {scores['scores']['dataset'][0]}. Blue pairs "
            f"were both kept. Pairs at the lower left are diverse and accurate.{which}",
        )
    if len(pruning) > 1:
        names = scores["overlap"]["methods"]
        overlap = pd.DataFrame(scores["overlap"]["shares"], names, names).loc[pruning, pruning]
        section.figure(
            "overlap",
            overlap_map(overlap),
            "The members that two methods both keep, in percent of those that either keeps.",
        )
        table = overlap.rename_axis("method").reset_index(allow_duplicates=True)
        section.download("overlap", table, "The overlaps as shares.")


def _pool_margins(test_files: list[Path]) -> np.ndarray:
    by_dataset: dict[Path, list[np.ndarray]] = defaultdict(list)
    for path in test_files:
        with Artifact(path) as file:
            by_dataset[path.parents[2]] += (file.field(split, "margins") for split in file.names)
    return np.mean([np.mean(own, axis=0) for own in by_dataset.values()], axis=0)


def margin_curves(before: np.ndarray, after: Mapping[str, np.ndarray]) -> Figure:
    """A panel per method, from the histograms of `margin_histogram`."""
    figure, panels = new_panels(list(after), "Margin", "Share of rows up to that margin")
    for axes, own in zip(panels, after.values(), strict=True):
        axes.set(xticks=[-1, 0, 1], yticks=[0, 0.5, 1])
        axes.axvline(0, color=INK, linewidth=0.6)
        for histogram, colour in ((before, MUTED), (own, BLUE)):
            axes.plot(MARGIN_EDGES, histogram.cumsum(), color=colour, linewidth=1.8)
    return figure


def kappa_error(kappas: np.ndarray, errors: np.ndarray, kept: Mapping[str, np.ndarray]) -> Figure:
    """The diagram of Margineantu and Dietterich (1997), with a panel per method."""
    figure, panels = new_panels(list(kept), "Kappa of the pair", "Mean error of the pair")

    def points(members: np.ndarray) -> np.ndarray:
        pairs = np.column_stack(np.triu_indices(len(members), 1))
        first, second = members[np.random.default_rng(0).permutation(pairs)[:MOST_PAIRS]].T
        # Many pairs fall on one point, and each costs time and bytes in the PDF.
        return np.unique([kappas[first, second], (errors[first] + errors[second]) / 2], axis=1)

    pool = points(np.arange(len(errors)))
    for axes, members in zip(panels, kept.values(), strict=True):
        axes.locator_params(nbins=3)
        for own, colour, size in ((pool, "#c4c7cc", 2), (points(members), BLUE, 2.5)):
            axes.plot(*own, "o", color=colour, markersize=size, markeredgewidth=0)
    return figure


def overlap_map(overlap: pd.DataFrame) -> Figure:
    count, names = len(overlap), short_labels(overlap.index)
    side = 1.6 + 0.07 * max(map(len, names)) + 0.27 * count
    figure, axes = new_figure(side, side)
    shares = np.where(np.eye(count, dtype=bool), np.nan, 100 * overlap.to_numpy())
    top = max(np.nanmax(shares), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=top)
    for row, column in np.argwhere(~np.isnan(shares)):
        colour = "white" if shares[row, column] > 0.55 * top else INK
        text = f"{shares[row, column]:.0f}"
        axes.text(
            column, row, text, ha="center", va="center", size=8, color=colour, in_layout=False
        )
    axes.set_xticks(range(count), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(count), names)
    axes.grid(False)
    return figure
