"""One comparison of the shrink study, as sentences, tables and figures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workflow_lib.core.words import listed
from workflow_lib.report.section import Section
from workflow_lib.studies.shrink.gap import gap_closed
from workflow_lib.studies.shrink.plots import against_bytes, excess_by_dataset
from workflow_lib.studies.shrink.score_table import CHANGED, TIE, ShrinkScores
from workflow_lib.studies.shrink.settings import ShrinkSectionSettings
from workflow_lib.studies.shrink.tables import ShrinkTables
from workflow_lib.studies.shrink.targets import FULL, Rival, Target
from workflow_lib.studies.shrink.wording import Wording


@dataclass(frozen=True)
class ShrinkFindings:
    """`prefix` goes before the names of its files."""

    scores: ShrinkScores
    settings: ShrinkSectionSettings
    prefix: str

    def add_to(self, section: Section) -> None:
        for target in self.scores.targets:
            section.answer(self._sentences(target))
        section.figure(
            f"{self.prefix}error-against-size",
            against_bytes(self.scores, self._wording),
            "Means over data sets, at the geometric mean of the bytes that the models really take.",
        )
        self._add_gaps(section)
        self._add_measures(section)
        self._add_datasets(section)

    @cached_property
    def _wording(self) -> Wording:
        scores = self.scores
        over_budget = frozenset(
            method
            for method in scores.methods
            if any(len(scores.over_budget(target.method(method))) for target in scores.targets)
        )
        return Wording(self.settings.shrink, over_budget)

    @property
    def _tables(self) -> ShrinkTables:
        return ShrinkTables(self.scores, self._wording)

    @property
    def _lead(self) -> str:
        return self.scores.label(self.scores.leading.name)

    def _add_gaps(self, section: Section) -> None:
        leading, *others = self.scores.metrics
        section.table(
            f"{self.prefix}gap",
            self._tables.gaps(leading),
            f"Test {self._lead}, averaged over splits and then over data sets. The gap is that "
            "between the rival and the full model. Its interval resamples the splits, so it says "
            "nothing of other data sets. Wins, ties and losses count data sets, and p is from "
            "Wilcoxon's signed-rank test over them.",
        )
        for metric in others:
            if len(self.scores.losses(metric)):
                section.table(
                    f"{self.prefix}gap-{metric.name}",
                    self._tables.gaps(metric),
                    f"The same for the test {self.scores.label(metric.name)}.",
                    folded=True,
                )

    def _add_measures(self, section: Section) -> None:
        caption = f"Means over data sets. Bytes are those of {self._wording.weighed_as}"
        caption += "." if self.scores.counts_plain_bytes else ", as a share of the full model's."
        if not self.scores.is_regression:
            caption += (
                " Agreement is with the full model's labels. A probability of 0 for the true class "
                "adds 36 to a row's log loss, which hits few untouched trees hardest."
            )
        section.table(f"{self.prefix}measures", self._tables.measures(), caption)

    def _add_datasets(self, section: Section) -> None:
        scores = self.scores
        target = min(scores.targets, key=_distance_from_usual)
        trained = [rival for rival in scores.rivals if rival != Rival.FIRST]
        losses = scores.mean_losses(scores.leading)
        excess = pd.DataFrame(
            {
                kind: losses[target.method(kind)] - losses[FULL]
                for kind in (scores.methods[0], *(trained or scores.rivals))
            }
        )
        label = f"How much worse than the full model, in {self._lead}"
        section.figure(
            f"{self.prefix}by-dataset",
            excess_by_dataset(excess, self._wording, label),
            f"Each data set at {self._wording.size(target)}. Further left is better.",
        )
        level = self.settings.level
        if len(lost := self._tables.lost(self.settings.designs, level)):
            section.table(
                f"{self.prefix}losses",
                lost,
                f"Where {self._wording.phrase(scores.methods[0], target)} loses: every mean test "
                f"{self._lead} that is worse than a rival's. p is from the corrected resampled "
                f"t-test over splits (the F test for 5×2 folds), judged at level {level:g}.",
            )
        table, is_best = self._tables.by_dataset()
        caption = f"Mean test {self._lead}. The best of each size is bold."
        section.table(f"{self.prefix}errors", table, caption, bold=is_best, footer=1)

    def _sentences(self, target: Target) -> str:
        scores = self.scores
        wording = self._wording
        means = scores.means(scores.leading.name).mean()
        ours = target.method(scores.methods[0])
        rival = target.method(scores.rivals[0])
        behind = scores.behind(ours, rival, scores.leading)
        text = (
            f"Shrunk to {wording.size(target)}, the mean test {self._lead} is {means[ours]:.4f}, "
            f"against {means[rival]:.4f} for {wording.phrase(scores.rivals[0], target)} and "
            f"{means[FULL]:.4f} for {wording.whole}: {self._outcome(target)}. It loses to that "
            f"rival on {listed(behind, most=8) or 'no data set'}."
        )
        if not scores.is_regression:
            changed = scores.means(CHANGED).mean()
            text += f" It changes {changed[ours]:.1%} of the answers, and the rival "
            text += f"{changed[rival]:.1%}."
        figures = [
            f"{means[target.method(kind)]:.4f} for {wording.phrase(kind, target)}"
            for kind in (*scores.methods[1:], *scores.rivals[1:])
        ]
        if figures:
            text += f" The {self._lead} is {listed(figures)}."
        if Rival.BOOSTED in scores.rivals:
            behind = scores.behind(ours, target.method(Rival.BOOSTED), scores.leading)
            text += f" The boosted model is better on {listed(behind, most=8)}." if behind else ""
        return text

    def _outcome(self, target: Target) -> str:
        main = self.scores.methods[0]
        main_rival = self.scores.rivals[0]
        losses = self.scores.mean_losses(self.scores.leading).mean()
        ours = losses[target.method(main)]
        rival = losses[target.method(main_rival)]
        subject = self._wording.phrase(main, target)
        if ours > rival - TIE:
            return f"{subject} is no better than {self._wording.phrase(main_rival, target)}"
        share = gap_closed(rival, ours, losses[FULL])
        if np.isnan(share):
            return "the full model was no better to begin with"
        return f"{subject} closes {share:.0%} of the gap"


def _distance_from_usual(target: Target) -> float:
    """How far the target is from ten trees, from a hundredth of the bytes, or from no bytes."""
    if target.size:
        return abs(target.size - 10)
    return abs(target.share - 0.01) if target.share else target.max_bytes or 0
