"""The DEP paper's Tables 2 to 4, and our distance from them."""

from dataclasses import dataclass

import pandas as pd

from workflow_lib.core.sources import PACKAGE

OUTCOMES = {"worse": 1, "better": -1}


@dataclass(frozen=True)
class PublishedTable:
    """One table, with its rows and columns in the paper's order. Its first method is the reference.

    `cells` and `summary` use the column names of a `Comparison`'s `cells` and `methods`.
    """

    datasets: list[str]
    methods: list[str]
    cells: pd.DataFrame
    summary: pd.DataFrame


def published_tables() -> dict[str, PublishedTable]:
    """The tables by their number, as text."""
    cells, summaries, marks = (
        pd.read_csv(PACKAGE / "published" / f"dep-{name}.csv", dtype={"table": str})
        for name in ("tables", "summaries", "table-4-marks")
    )
    cells = cells.rename(columns={"mean_error": "error", "std_error": "std"})
    tables = {}
    for number, summary in summaries.groupby("table"):
        own = cells[cells["table"] == number]
        if number == "4":
            repeated = cells[(cells["table"] == "2") & cells["method"].isin(summary["method"])]
            own = pd.concat([own, repeated]).drop(columns="marked").merge(marks, how="left")
        own = own.assign(rank_sum_outcome=own["marked"].map(OUTCOMES).fillna(0))
        tables[number] = PublishedTable(
            own["dataset"].unique().tolist(),
            summary["method"].tolist(),
            own[["dataset", "method", "error", "std", "rank_sum_outcome"]],
            summary.drop(columns="table"),
        )
    return tables


def beside(ours: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """The cells that both have. The paper's columns end in "_paper"; `gap` is ours - theirs."""
    both = published.merge(
        ours[published.columns], on=["dataset", "method"], suffixes=("_paper", "")
    )
    return both.assign(gap=both["error"] - both["error_paper"])


def mean_gaps(cells: pd.DataFrame) -> pd.DataFrame:
    """Per method, the gaps of cells from `beside`. A cell that two tables share counts once."""
    once = cells.drop_duplicates(["dataset", "method"]).reset_index(drop=True)
    by_method = once.assign(distance=once["gap"].abs()).groupby("method", sort=False)
    gaps = by_method.agg(
        tasks=("gap", "size"),
        error=("error", "mean"),
        error_paper=("error_paper", "mean"),
        mean_absolute_gap=("distance", "mean"),
    )
    widest = once.loc[by_method["distance"].idxmax()].set_index("method")
    return gaps.assign(largest_gap=widest["gap"], largest_on=widest["dataset"]).reset_index()
