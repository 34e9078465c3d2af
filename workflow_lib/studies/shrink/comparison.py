"""The scores of one task's small models at one kind of target, ready to be compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workflow_lib.metrics import METRICS
from workflow_lib.studies.shrink.settings import FULL, Target

TIE = 1e-9
CHANGED = "changed"


@dataclass(frozen=True)
class Comparison:
    """`scores` has every one of `kinds` at every one of `targets`, on every split.

    Regression errors differ in scale, so they are given as multiples of the full model's on the
    same data set, and RMSE is squared first.

    Attributes
    ----------
    kinds : names
        "shrink" first. "unlabelled" is ours too, and the others are rivals, the main one first.
    metrics : names
        The first one leads.
    """

    scores: pd.DataFrame
    targets: list[Target]
    kinds: list[str]
    metrics: list[str]

    @classmethod
    def of_complete(
        cls, scores: pd.DataFrame, targets: list[Target], kinds: list[str], metrics: list[str]
    ) -> "Comparison":
        """Without the targets that no data set met, and the data sets that missed another."""
        counts = pd.crosstab(scores["dataset"], scores["method"])
        met = {
            target: counts.reindex(columns=[*map(target.method, kinds)]).eq(counts[FULL], axis=0)
            for target in targets
        }
        targets = [target for target in targets if met[target].all(axis=1).any()]
        kept = [name for name in counts.index if all(met[t].loc[name].all() for t in targets)]
        return cls(scores[scores["dataset"].isin(kept)], targets if kept else [], kinds, metrics)

    @property
    def is_regression(self) -> bool:
        return METRICS[self.metrics[0]].for_regression

    @property
    def ours(self) -> list[str]:
        return [kind for kind in self.kinds if kind in ("shrink", "unlabelled")]

    @property
    def rivals(self) -> list[str]:
        return [kind for kind in self.kinds if kind not in self.ours]

    def label(self, measure: str) -> str:
        if measure == CHANGED:
            return "change of answers (RMS / SD)" if self.is_regression else "changed answers"
        if self.is_regression:
            return "relative squared error" if measure == "rmse" else "relative MAE"
        return METRICS[measure].label

    def values(self, measure: str) -> pd.DataFrame:
        """A row per data set and split, and a column per method. Bytes are shares of the full's."""
        if measure == CHANGED:
            return self._wide["rms_change"] if self.is_regression else 1 - self._wide["agreement"]
        values = self._wide[measure] ** (2 if measure == "rmse" else 1)
        if self.is_regression or measure == "bytes":
            full = values[FULL].groupby("dataset").transform("mean")
            return values.div(full.replace(0, np.nan), axis=0)
        return values

    def means(self, measure: str) -> pd.DataFrame:
        """A row per data set. A split on which the measure is undefined is left out."""
        return self.values(measure).groupby("dataset").mean()

    @cached_property
    def losses(self) -> pd.DataFrame:
        """The `values` of the leading metric, with the sign that makes lower better."""
        return METRICS[self.metrics[0]].as_loss(self.values(self.metrics[0])).dropna(subset=FULL)

    def behind(self, method: str, other: str) -> list[str]:
        """The data sets on which the method does worse than the other."""
        gaps = (self.losses[method] - self.losses[other]).groupby("dataset").mean()
        return list(gaps.index[gaps > TIE])

    def curve(self, kind: str, measure: str) -> pd.Series:
        """The mean measure at each target, indexed by the geometric mean of the bytes."""
        methods = [target.method(kind) for target in self.targets]
        shares = np.exp(np.log(self.means("bytes")[methods]).mean())
        return self.means(measure)[methods].mean().set_axis(shares)

    @cached_property
    def _wide(self) -> pd.DataFrame:
        return self.scores.set_index(["dataset", "split", "method"]).astype(float).unstack()
