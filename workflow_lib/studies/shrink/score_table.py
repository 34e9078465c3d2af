"""The scores of one task's small models at one kind of target, ready to be compared."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from workflow_lib.core.metric import Metric
from workflow_lib.studies.shrink.targets import FULL, Target

TIE = 1e-9
CHANGED = "changed"
BYTES = "bytes"


@dataclass(frozen=True)
class ShrinkScores:
    """`rows` has a row for each data set, split and method, and a column for each measure.

    Regression errors differ in scale, so they are given as multiples of the full model's on the
    same data set, and RMSE is squared first.

    Attributes
    ----------
    methods, rivals : names
        The main one of each comes first.
    metrics : list
        The first one leads.
    """

    rows: pd.DataFrame
    targets: list[Target]
    methods: list[str]
    rivals: list[str]
    metrics: list[Metric]

    def complete(self) -> Self:
        """The part in which every kind of model has a score at every target, on every split.

        The method with the most scores leads. It and the rivals decide which targets and data sets
        stay, so that a further method that fails takes nothing from the others.
        """
        counts = pd.crosstab(self.rows["dataset"], self.rows["method"])
        splits = counts.reindex(columns=[FULL])[FULL]
        counts = counts[splits > 0]

        def is_met(kinds: list[str], targets: list[Target]) -> pd.Series:
            methods = [target.method(kind) for target in targets for kind in kinds]
            return counts.reindex(columns=methods).eq(splits[counts.index], axis=0).all(axis=1)

        def cells_met(kind: str) -> int:
            return sum(is_met([kind], [target]).sum() for target in self.targets)

        scored = [kind for kind in self.methods if not self._lacks_leading_metric(kind)]
        if not scored:
            return replace(self, targets=[])
        main = max(scored, key=cells_met)
        targets = [
            target for target in self.targets if is_met([main, *self.rivals], [target]).any()
        ]
        kept = counts.index[is_met([main, *self.rivals], targets)]
        others = [kind for kind in scored if kind != main and is_met([kind], targets)[kept].all()]
        return replace(
            self,
            rows=self.rows[self.rows["dataset"].isin(kept)],
            targets=targets if len(kept) else [],
            methods=[main, *others],
        )

    @property
    def leading(self) -> Metric:
        return self.metrics[0]

    @property
    def is_regression(self) -> bool:
        return self.leading.for_regression

    @property
    def kinds(self) -> list[str]:
        return [*self.methods, *self.rivals]

    @property
    def counts_plain_bytes(self) -> bool:
        """Whether bytes are given as they are, and not as shares of the full model's."""
        return bool(self.targets[0].max_bytes) or self._wide[BYTES][FULL].isna().any()

    def label(self, measure: str) -> str:
        if measure == CHANGED:
            return "change of answers (RMS / SD)" if self.is_regression else "changed answers"
        label = next(metric.label for metric in self.metrics if metric.name == measure)
        if self._is_relative(measure):
            return "relative squared error" if measure == "rmse" else f"relative {label}"
        return label

    def values(self, measure: str) -> pd.DataFrame:
        """A row per data set and split, and a column per method."""
        if measure == CHANGED:
            return self._wide["rms_change"] if self.is_regression else 1 - self._wide["agreement"]
        values = self._wide[measure] ** (2 if measure == "rmse" else 1)
        if not self._is_relative(measure):
            return values
        full = values[FULL].groupby("dataset").transform("mean")
        return values.div(full.replace(0, np.nan), axis=0)

    def means(self, measure: str) -> pd.DataFrame:
        """A row per data set. A split on which the measure is undefined is left out."""
        return self.values(measure).groupby("dataset").mean()

    def losses(self, metric: Metric) -> pd.DataFrame:
        """The `values` of the metric, with the sign that makes lower better."""
        return metric.as_loss(self.values(metric.name)).dropna(subset=FULL)

    def mean_losses(self, metric: Metric) -> pd.DataFrame:
        """A row per data set."""
        return self.losses(metric).groupby("dataset").mean()

    def behind(self, method: str, other: str, metric: Metric) -> list[str]:
        """The data sets on which the method does worse than the other."""
        losses = self.losses(metric)
        gaps = (losses[method] - losses[other]).groupby("dataset").mean()
        return list(gaps.index[gaps > TIE])

    def over_budget(self, method: str) -> pd.Series:
        """Its bytes as a multiple of its budget, on each split where that is over 1."""
        multiples = self._wide[BYTES][method] / self._wide["max_bytes"][method]
        return multiples[multiples > 1]

    def curve(self, kind: str, measure: str) -> pd.Series:
        """The mean measure at each target, indexed by the geometric mean of the bytes."""
        methods = [target.method(kind) for target in self.targets]
        sizes = np.exp(np.log(self.means(BYTES)[methods]).mean())
        return self.means(measure)[methods].mean().set_axis(sizes)

    def _is_relative(self, measure: str) -> bool:
        if measure == BYTES:
            return not self.counts_plain_bytes
        return self.is_regression and not any(
            metric.higher_is_better for metric in self.metrics if metric.name == measure
        )

    def _lacks_leading_metric(self, kind: str) -> bool:
        """Whether it is undefined where the full model has it, as without probabilities."""
        values = self._wide[self.leading.name]
        present = self.rows[self.rows["method"].isin([one.method(kind) for one in self.targets])]
        undefined = present[present[self.leading.name].isna()].set_index(["dataset", "split"])
        return FULL not in values or bool(values[FULL].reindex(undefined.index).notna().any())

    @cached_property
    def _wide(self) -> pd.DataFrame:
        return self.rows.set_index(["dataset", "split", "method"]).astype(float).unstack()
