"""The results of one contest, made relative so that data sets can be averaged."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.blending.pool import loss_of
from workflow_lib.metrics import metric_named
from workflow_lib.stats.comparison import MethodComparison, compare
from workflow_lib.studies.blending.fronts import TestedFront
from workflow_lib.studies.blending.settings import BlendingSectionSettings, Contest

Record = dict[str, Any]


def geometric_mean(ratios: pd.DataFrame) -> pd.Series:
    return np.exp(np.log(ratios).mean())


class Standings:
    """Every method on the same splits. `records` are from `evaluate_blend`, with display names.

    Attributes
    ----------
    table : DataFrame
        A row per data set, split and method: the `test`, `validation` and `cv` losses, `size`,
        `cost` and `seconds`.
    """

    def __init__(
        self, contest: Contest, records: list[Record], settings: BlendingSectionSettings
    ) -> None:
        self.metric = metric_named(contest.metric)
        self.records = records
        self._settings = settings
        self.table = pd.DataFrame(map(self._row, records))
        self.methods = list(self.table["method"].unique())
        wanted = settings.display_names[settings.reference]
        self.reference = wanted if wanted in self.methods else self.methods[0]

    def _row(self, record: Record) -> Record:
        scores = record["scores"]
        parts = ("test", "validation", "cv")
        return {
            **{key: record[key] for key in ("dataset", "split", "method")},
            **{key: scores[key] for key in ("size", "cost", "seconds")},
            **{part: loss_of(self.metric, scores[f"{part}_{self.metric.name}"]) for part in parts},
        }

    def means(self, column: str) -> pd.DataFrame:
        """(data sets, methods): the mean over the splits."""
        return self.table.groupby(["dataset", "method"])[column].mean().unstack()

    @cached_property
    def _baseline(self) -> pd.Series:
        return self.means("test")[self.reference]

    def relative(self, losses: Any, datasets: Any) -> Any:
        """Losses as multiples of the reference's mean on their data sets. Lower stays better."""
        baseline = self._baseline[datasets].to_numpy()
        return 1 + (losses - baseline) / np.where(baseline == 0, 1, abs(baseline))

    @cached_property
    def loss_ratios(self) -> pd.DataFrame:
        """(data sets, methods), without the data sets on which a method has no loss at all."""
        means = self.means("test")
        ratios = means.apply(self.relative, datasets=means.index)
        return ratios[(ratios > 0).all(axis=1) & (self._baseline != 0)]

    @cached_property
    def cost_ratios(self) -> pd.DataFrame:
        means = self.means("cost")
        means = means[(means > 0).all(axis=1)]
        return means.div(means[self.reference], axis=0)

    def optimism(self, part: str) -> pd.Series:
        """By method: the median over the data sets of this part's loss against the test loss."""
        test = self.means("test")
        return (1 + (self.means(part) - test) / test.abs().replace(0, np.nan)).median()

    @cached_property
    def comparison(self) -> MethodComparison:
        settings = self._settings
        relative = self.relative(self.table["test"], self.table["dataset"])
        # `compare` ranks by a metric's column, and any in which lower is better will do.
        scores = self.table.assign(test_error=relative, validation_error=np.nan, voting=None)
        tests = settings.level, settings.designs, "error", settings.post_hoc
        return compare(scores, self.reference, *tests)

    @cached_property
    def order(self) -> list[str]:
        """The methods, from the best average rank to the worst."""
        return list(self.comparison.methods["method"])

    @cached_property
    def fronts(self) -> list[TestedFront]:
        """In the order of `table`."""
        return [
            TestedFront(record["front_costs"] / _whole_cost(record), record["front_losses"])
            for record in self.records
        ]

    @cached_property
    def cost_shares(self) -> pd.Series:
        """In the order of `table`: the chosen blend's share of the whole pool's cost."""
        return self.table["cost"] / list(map(_whole_cost, self.records))

    @cached_property
    def hypervolumes(self) -> pd.Series:
        """In the order of `table`. The box is the same for all methods on a split."""
        lowest = pd.Series([front.losses.min() for front in self.fronts])
        best = lowest.groupby([self.table["dataset"], self.table["split"]]).transform("min")
        return pd.Series(
            front.hypervolume(_cheapest_share(record), own, record["median_member_loss"])
            for record, front, own in zip(self.records, self.fronts, best, strict=True)
        )

    def curves(self, budgets: np.ndarray) -> pd.DataFrame:
        """(methods, budgets): the relative loss that the fronts offer. NaN if one has nothing."""
        losses = pd.DataFrame([front.losses_at(budgets) for front in self.fronts], columns=budgets)
        relative = losses.apply(self.relative, datasets=self.table["dataset"])
        keys = [self.table["method"], self.table["dataset"]]
        means = relative.groupby(keys).mean().mask(relative.isna().groupby(keys).any())
        means = means[means.index.isin(self.loss_ratios.index, level="dataset")]
        logs = np.log(means.where(means > 0))
        return np.exp(logs.groupby("method").mean().mask(logs.isna().groupby("method").any()))


def _whole_cost(record: Record) -> float:
    return sum(record["member_costs"].values()) or 1.0


def _cheapest_share(record: Record) -> float:
    return min(filter(None, record["member_costs"].values()), default=0) / _whole_cost(record)
