"""The look that all figures share."""

from typing import Any

import seaborn as sns
from matplotlib.figure import Figure


def new_figure(
    width: float = 7.0, height: float = 4.2, rows: int = 1, columns: int = 1
) -> tuple[Figure, Any]:
    """A figure and its axes, outside pyplot. Users' names in it are never read as mathematics."""
    sns.set_theme(style="whitegrid", palette="colorblind", rc={"text.parse_math": False})
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns)
