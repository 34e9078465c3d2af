"""The tables of one comparison in the shrink study."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from workflow_lib.core.metric import Metric
from workflow_lib.core.seeds import named_rng
from workflow_lib.data.resampling import Design
from workflow_lib.metrics import METRICS
from workflow_lib.report.words import fixed, p_value
from workflow_lib.stats.paired import signed_rank, split_test
from workflow_lib.studies.shrink.gap import gap_closed, gap_interval
from workflow_lib.studies.shrink.score_table import BYTES, CHANGED, TIE, ShrinkScores
from workflow_lib.studies.shrink.targets import FULL, BuiltIn, Rival, Target
from workflow_lib.studies.shrink.wording import Wording


@dataclass(frozen=True)
class ShrinkTables:
    """Each table's cells are text, as the page shows them."""

    scores: ShrinkScores
    wording: Wording

    def gaps(self, metric: Metric) -> pd.DataFrame:
        """Each method against each rival, at each target."""
        scores = self.scores
        table = pd.DataFrame(
            {
                self._target_column: str(target),
                **self._which_method(method),
                "rival": self.wording.name(rival),
                **self._gap(target, target.method(method), target.method(rival), metric),
            }
            for target, method, rival in product(scores.targets, scores.methods, scores.rivals)
        )
        return self._naming_the_first_trees(table)

    def measures(self) -> pd.DataFrame:
        """A row per model, and a column per measure."""
        scores = self.scores
        if scores.is_regression:
            names = [*(metric.name for metric in scores.metrics), CHANGED]
            labels = {name: scores.label(name) for name in names}
        else:
            usual = [METRICS[name] for name in ("error", "balanced_error", "log_loss")]
            labels = {metric.name: metric.label for metric in (*usual, *scores.metrics)}
            labels |= {"error": "test error", "agreement": "agreement"}
        means = pd.DataFrame({label: scores.means(name).mean() for name, label in labels.items()})
        table = means.map(lambda mean: fixed(mean, 4))
        form = "{:,.0f}" if scores.counts_plain_bytes else "{:.1%}"
        table[BYTES] = scores.means(BYTES).mean().map(form.format, na_action="ignore")
        shown = self._shown_methods()
        return table.loc[list(shown)].rename(shown).rename_axis("model").reset_index()

    def lost(self, designs: dict[str, Design], level: float) -> pd.DataFrame:
        """Every data set on which the main method is worse than a rival, with a test."""
        scores = self.scores
        values = scores.values(scores.leading.name)
        rows = []
        for target, kind in product(scores.targets, scores.rivals):
            rival = target.method(kind)
            ours = target.method(scores.methods[0])
            for dataset in scores.behind(ours, rival, scores.leading):
                own = values.loc[dataset, [rival, ours]].dropna()
                _, test = split_test(designs[dataset], len(own))
                p = test(own[ours], own[rival])[0] if len(own) > 1 else np.nan
                significant = "" if np.isnan(p) else "yes" if p < level else "no"
                means = (fixed(mean, 4) for mean in own.mean())
                place = str(target), self.wording.name(kind), dataset
                rows.append((*place, *means, p_value(p), significant))
        columns = ["rival", "data set", "rival's", "shrunk", "p", "significant"]
        table = pd.DataFrame(rows, columns=[self._target_column, *columns])
        return self._naming_the_first_trees(table)

    def by_dataset(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The leading metric's means, and which cells are the best within their budget."""
        scores = self.scores
        shown = self._shown_methods()

        def with_mean(means: pd.DataFrame) -> pd.DataFrame:
            return pd.concat([means, means.mean().to_frame("mean").T])[list(shown)]

        table = with_mean(scores.means(scores.leading.name).dropna(subset=FULL))
        losses = with_mean(scores.mean_losses(scores.leading)).drop(columns=FULL).to_numpy()
        losses = losses.reshape(len(table), len(scores.targets), -1)
        is_over = [kind in self.wording.over_budget for kind in self._shown_kinds]
        losses = np.where(is_over, np.inf, losses)
        is_best = losses <= losses.min(axis=2, keepdims=True) + TIE
        is_best &= ~is_best.all(axis=2, keepdims=True)
        cells = table.map(lambda mean: fixed(mean, 4)).rename(columns=shown)
        cells = cells.rename_axis(index="data set", columns=None).reset_index()
        return cells, np.pad(is_best.reshape(len(table), -1), [(0, 0), (1, 1)])

    @property
    def _target_column(self) -> str:
        return f"{self.wording.unit}s" if self.scores.targets[0].size else "budget"

    @property
    def _shown_kinds(self) -> list[str]:
        return [*self.scores.rivals[::-1], *self.scores.methods]

    def _shown_methods(self) -> dict[str, str]:
        """Each method's name on the page, target by target, with the full model last."""
        chosen = self.wording.chosen
        shown = {
            target.method(kind): self.wording.column(kind, target)
            for target, kind in product(self.scores.targets, self._shown_kinds)
        }
        return {**shown, FULL: "teacher" if chosen.members else f"all {chosen.trees}"}

    def _which_method(self, method: str) -> dict[str, str]:
        """The column that tells the methods apart, if any is needed."""
        methods = self.scores.methods
        if methods == [BuiltIn.SHRINK, BuiltIn.UNLABELLED]:
            return {"labels": "yes" if method == BuiltIn.SHRINK else "no"}
        return {} if methods == [BuiltIn.SHRINK] else {"method": self.wording.name(method)}

    def _naming_the_first_trees(self, table: pd.DataFrame) -> pd.DataFrame:
        """Where they are the only rival, their column bears their name."""
        if self.scores.rivals != [Rival.FIRST]:
            return table
        return table.drop(columns="rival").rename(
            columns={"rival's": self.wording.name(Rival.FIRST)}
        )

    def _gap(self, target: Target, ours: str, rival: str, metric: Metric) -> dict[str, object]:
        scores = self.scores
        trio = [rival, ours, FULL]
        losses = scores.mean_losses(metric)[trio]
        if losses.isna().any(axis=None):  # A model without probabilities has no log loss.
            return {}
        share = gap_closed(*losses.mean())
        rng = named_rng(0, "gap", target.size or str(target))
        low, high = gap_interval(scores.losses(metric)[trio], rng)
        wins = len(scores.behind(rival, ours, metric))
        lost = len(scores.behind(ours, rival, metric))
        means = [fixed(mean, 4) for mean in scores.means(metric.name)[trio].mean()]
        return {
            **dict(zip(("rival's", "shrunk", self.wording.name(FULL)), means, strict=True)),
            "gap closed": "" if np.isnan(share) else f"{share:.1%}",
            "95% interval": "" if np.isnan(low) else f"{low:.0%} to {high:.0%}",
            "wins": wins,
            "ties": len(losses) - wins - lost,
            "losses": lost,
            "p": p_value(signed_rank(losses[ours], losses[rival])[0]) if len(losses) > 1 else "",
        }
