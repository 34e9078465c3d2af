"""What the claims are judged on: one table's scores, or a resample of their splits.

A `Comparison` has these figures too, but computes too much to be made hundreds of times.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from workflow_lib.stats.paired import holm, rank_sums, signed_rank
from workflow_lib.stats.ranks import Ranking, rank_methods

MEASURES = ("test_error", "validation_error", "size")


@dataclass(frozen=True)
class Sample:
    """`scores` holds each data set's array, (splits, measures, methods).

    The first method is the reference.
    """

    methods: list[str]
    scores: dict[str, np.ndarray]
    level: float

    @classmethod
    def of(cls, block: pd.DataFrame, methods: list[str], level: float) -> Self:
        """From scores in which every method has the same splits."""
        wide = block.pivot(index=["dataset", "split"], columns="method", values=list(MEASURES))
        ordered = wide[pd.MultiIndex.from_product([MEASURES, methods])].astype(float)
        shape = -1, len(MEASURES), len(methods)
        scores = {name: own.to_numpy().reshape(shape) for name, own in ordered.groupby("dataset")}
        return cls(methods, scores, level)

    def resampled(self, rng: np.random.Generator) -> Self:
        """Each data set's splits drawn with replacement, the same for all methods."""
        drawn = {name: rng.choice(own, len(own)) for name, own in self.scores.items()}
        return replace(self, scores=drawn)

    def top(self, count: int) -> Self:
        """Only the best-ranked methods."""
        best = list(self.ranking.ranks)[:count]
        columns = [self.methods.index(name) for name in best]
        kept = {name: own[:, :, columns] for name, own in self.scores.items()}
        return replace(self, methods=best, scores=kept)

    def means(self, measure: str) -> pd.DataFrame:
        """(data sets, methods)."""
        means = [own[:, MEASURES.index(measure)].mean(axis=0) for own in self.scores.values()]
        return pd.DataFrame(np.array(means), list(self.scores), self.methods)

    @cached_property
    def ranking(self) -> Ranking:
        return rank_methods(self.means("test_error"), self.level)

    @cached_property
    def marks(self) -> pd.DataFrame | None:
        """Per data set and rival, 1 if the rank-sum test finds it worse, and -1 if better."""
        errors = {name: own[:, 0].T for name, own in self.scores.items() if len(own) > 1}
        tests = [rank_sums(own[1:], own[0]) for own in errors.values()]
        marks = [direction * (p < self.level) for p, direction in tests]
        return pd.DataFrame(np.array(marks), list(errors), self.methods[1:]) if marks else None

    def beaten(self) -> pd.Series:
        """Whether each rival is worse, by the signed-rank test with Holm's correction."""
        errors, (reference, *rivals) = self.means("test_error"), self.methods
        p, direction = np.transpose([signed_rank(errors[one], errors[reference]) for one in rivals])
        return pd.Series((holm(p) < self.level) & (direction > 0), rivals)
