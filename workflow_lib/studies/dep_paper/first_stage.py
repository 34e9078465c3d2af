"""Summing up the experiment of the DEP paper's Figure 3 over its independent draws."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.stats.combinations import selection_bias

LOW_SHARE = 0.05
"""The low-error region of a draw holds this share of all strategies' combinations together."""


def strategy_rows(draws: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """A row per draw and stage-1 strategy, from the records of the combinations step."""
    rows = []
    for number, draw in enumerate(draws):
        strategies = draw["strategies"]
        low = np.quantile([own["errors"] for own in strategies.values()], LOW_SHARE)
        shares = {name: np.mean(own["errors"] <= low) for name, own in strategies.items()}
        rows += [
            {
                "draw": number,
                "strategy": name,
                "mean": own["errors"].mean(),
                "std": own["errors"].std(),
                "low_share": shares[name],
                "leads": shares[name] == max(shares.values()),
            }
            for name, own in strategies.items()
        ]
    return pd.DataFrame(rows)


def mean_strategies(rows: pd.DataFrame) -> pd.DataFrame:
    """A row per strategy, from `strategy_rows`."""
    by_strategy = rows.drop(columns="draw", errors="ignore").groupby("strategy", sort=False)
    return by_strategy.mean().assign(leads=by_strategy["leads"].sum()).reset_index()


def summarise_bounds(draws: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Theorem 2 per strategy and selection rule, with the means over draws inside the root.

    The bound is NaN unless every draw could estimate it: the draws that can are the easy ones.
    """
    picks = pd.DataFrame(
        {"strategy": name, "rule": rule, **pick}
        for draw in draws
        for name, own in draw["strategies"].items()
        for rule, pick in own["picks"].items()
    ).astype({"bits": float})
    groups = picks.groupby(["rule", "strategy"], sort=False)
    means = groups.mean().assign(estimable=groups["bits"].count())
    bias = means["bits"].map(lambda bits: selection_bias(bits, draws[0]["n_rows"]))
    means["bound"] = (means["validation_error"] + bias).where(means["estimable"] == len(draws))
    return means.reset_index().sort_values("rule", kind="stable")
