"""Tables of the studies of parallel ensembles, with the tutorial's figures beside ours."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workflow_lib.core.sources import PACKAGE
from workflow_lib.core.words import counted, listed
from workflow_lib.report.words import fixed

PUBLISHED_REPEATS = 100
PUBLISHED_LIMIT = 10_000
CREDIT = (
    "Figures in brackets are from the ECML/PKDD 2012 tutorial “Advanced Topics in Ensemble "
    "Learning” by Hernández-Lobato, Martínez-Muñoz and Partalas."
)


@dataclass(frozen=True)
class Published:
    """One of the slides' tables. It is empty for a study that is not the preset `tutorial`."""

    cells: pd.DataFrame

    @classmethod
    def table(cls, name: str, wanted: bool) -> "Published":
        cells = pd.read_csv(PACKAGE / "published" / "tutorial-tables.csv")
        return cls(cells[(cells["table"] == name) & wanted])

    @classmethod
    def none(cls) -> "Published":
        """For a table that the slides do not have."""
        return cls.table("", wanted=False)

    def __bool__(self) -> bool:
        return not self.cells.empty

    def column(self, name: str) -> pd.DataFrame:
        """By data set: value, sd, lower_quartile and upper_quartile."""
        return self.cells[self.cells["column"] == name].set_index("dataset")

    def beside(self, ours: pd.Series, name: str) -> pd.DataFrame:
        """The columns "ours" and "published", for the data sets that have both."""
        return pd.DataFrame({"ours": ours, "published": self.column(name)["value"]}).dropna()

    def caption(self, text: str) -> str:
        return f"{text} Published figures are in brackets." if self else text


def mean_table(
    splits: pd.DataFrame, headings: Mapping[str, str], published: Published, digits: int = 1
) -> pd.DataFrame:
    """A row per data set: "mean ± sd (published)" of each column of `splits` in `headings`."""
    groups = splits.groupby("dataset")
    table = pd.DataFrame(index=groups.size().index)
    for name, heading in headings.items():
        theirs = published.column(name)
        table[heading] = [
            _spread(values.mean(), values.std(), digits)
            + (
                f" ({_spread(theirs.value[dataset], theirs.sd[dataset], digits)})"
                if dataset in theirs.index
                else ""
            )
            for dataset, values in groups[name]
        ]
    return table.rename_axis("data set").reset_index()


def _spread(mean: float, sd: float, digits: int) -> str:
    if np.isnan(mean):
        return "–"
    return fixed(mean, digits) + ("" if np.isnan(sd) else f" ± {fixed(sd, digits)}")


def median_table(
    splits: pd.DataFrame, headings: Mapping[str, str], published: Published
) -> pd.DataFrame:
    """As `mean_table`, with "median, lower–upper quartile"."""
    groups = splits.groupby("dataset")
    table = pd.DataFrame(index=groups.size().index)
    for name, heading in headings.items():
        theirs = published.column(name)[["value", "lower_quartile", "upper_quartile"]]
        table[heading] = [
            _quartiles(*values.quantile([0.5, 0.25, 0.75]))
            + (f" ({_quartiles(*theirs.loc[dataset])})" if dataset in theirs.index else "")
            for dataset, values in groups[name]
        ]
    return table.rename_axis("data set").reset_index()


def _quartiles(median: float, lower: float, upper: float) -> str:
    return "–" if np.isnan(median) else f"{median:.0f}, {lower:.0f}–{upper:.0f}"


def closeness(subject: str, pairs: pd.DataFrame, close: pd.Series, within: str, digits: int) -> str:
    """Say on how many data sets ours is `close` to the published figure, and name the others."""
    misses = [
        f"{name} ({fixed(row.ours, digits)} against {fixed(row.published, digits)})"
        for name, row in pairs[~close].iterrows()
    ]
    found = f"{subject} is within {within} of the published one on {close.sum()} of "
    return (
        found + counted(len(pairs), "data set") + (f"; not on {listed(misses)}." if misses else ".")
    )


def within_points(subject: str, pairs: pd.DataFrame, points: int, unit: str = "point") -> str:
    close = (pairs["ours"] - pairs["published"]).abs() <= points
    return closeness(subject, pairs, close, counted(points, unit), 1)


def by_value(values: Iterable[tuple[str, int]], noun: str) -> str:
    """Data sets' numbers, as "10 repeats, but 3 on a and b"."""
    names: dict[int, list[str]] = {}
    for dataset, value in values:
        names.setdefault(value, []).append(dataset)
    usual, *others = sorted(names, key=lambda value: (-len(names[value]), -value))
    exceptions = "; ".join(f"{value:,} on {listed(names[value])}" for value in sorted(others))
    return counted(usual, noun) + (f" (but {exceptions})" if others else "")
