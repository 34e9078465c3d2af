"""Error against size."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from workflow_lib.plots.style import new_figure


def error_against_size(means: pd.DataFrame) -> Figure:
    """One point per row of the columns method, size and test_error."""
    figure, axes = new_figure()
    sns.scatterplot(means, x="size", y="test_error", hue="method", style="method", s=90, ax=axes)
    axes.set(xlabel="Members kept", ylabel="Mean test error")
    return figure
