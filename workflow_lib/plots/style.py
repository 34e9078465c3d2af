"""The look that all figures share."""

from typing import Any

import seaborn as sns
from matplotlib.figure import Figure

INK = "#222222"
MUTED = "#8a8f98"
BLUE = "#0173b2"
ORANGE = "#d55e00"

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


def short_label(name: str) -> str:
    """A user's name on one line, with its middle left out if it would crowd a figure."""
    line = " ".join(name.split())
    half = LONGEST_LABEL // 2
    return line if len(line) <= LONGEST_LABEL else f"{line[: half - 1]}…{line[-half:]}"
