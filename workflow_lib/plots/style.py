"""The look that all figures share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

INK = "#222222"
MUTED = "#8a8f98"
BLUE = "#0173b2"
ORANGE = "#d55e00"
MARKERS = "osD^vPX"

LONGEST_LABEL = 30


def new_figure(
    width: float = 7.0, height: float = 4.2, rows: int = 1, columns: int = 1, **subplots: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, outside pyplot. Users' names in it are never read as mathematics."""
    rc = {"text.parse_math": False, "pdf.fonttype": 42, "grid.color": "#e4e6ea"}
    sns.set_theme(
        style="whitegrid", palette="colorblind", font="DejaVu Sans", font_scale=0.9, rc=rc
    )
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **subplots)


def new_panels(titles: Sequence[str], x_label: str, y_label: str) -> tuple[Figure, list[Axes]]:
    """A titled panel for each name, four to a row, on one vertical scale."""
    columns = min(len(titles), 4)
    rows = -(-len(titles) // columns)
    size = max(6.0, 2.6 * columns), 1.3 + 1.8 * rows
    figure, grid = new_figure(*size, rows, columns, sharey=True, squeeze=False)
    for axes, title in zip(grid.flat, short_labels(titles), strict=False):
        # Without a fixed place, each drawing seeks one for the title and the two empty labels.
        axes.set_title(title, size=9.5, y=1)
        axes.xaxis.set_label_coords(0.5, 0)
        axes.yaxis.set_label_coords(0, 0.5)
    for unused in grid.flat[len(titles) :]:
        unused.set_axis_off()
    figure.supxlabel(x_label, size=11)
    figure.supylabel(y_label, size=11)
    return figure, list(grid.flat[: len(titles)])


def draw_lines(axes: Axes, x: np.ndarray, rows: np.ndarray) -> list[Line2D]:
    """A line per row of (lines, points). Markers are hollow and unlike, so that none is hidden."""
    lines = []
    for number, y in enumerate(rows):
        known = np.isfinite(y)
        marker = MARKERS[number % len(MARKERS)]
        lines += axes.plot(x[known], y[known], marker=marker, ms=7, mfc="none", mew=1.2)
    if x.min() > 0 and x.max() >= 20 * x.min():
        axes.set_xscale("log")
        axes.minorticks_off()
    return lines


def short_labels(names: Iterable[object]) -> list[str]:
    """Users' names on one line each, cut short where they would crowd a figure.

    Names that would then look alike keep the part where they differ, or else stay whole.
    """
    lines = [" ".join(str(name).split()) for name in names]
    labels = list(map(_shortened, lines))
    for label in [label for label, count in Counter(labels).items() if count > 1]:
        alike = [line for line, own in zip(lines, labels, strict=True) if own == label]
        start = max(sum(1 for _ in takewhile(_all_equal, zip(*alike, strict=False))) - 4, 8)
        parts = [f"{line[:8]}…{line[start : start + LONGEST_LABEL - 10]}…" for line in alike]
        distinct = iter(parts if len(set(parts)) == len(parts) else alike)
        labels = [next(distinct) if own == label else own for own in labels]
    return labels


def _all_equal(letters: tuple[str, ...]) -> bool:
    return len(set(letters)) == 1


def _shortened(line: str) -> str:
    half = LONGEST_LABEL // 2
    return line if len(line) <= LONGEST_LABEL else f"{line[: half - 1]}…{line[-half:]}"
