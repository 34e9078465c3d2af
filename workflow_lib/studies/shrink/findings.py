"""One comparison of the shrink study, as sentences, tables and figures."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from workflow_lib.core.seeds import named_rng
from workflow_lib.core.words import counted, listed
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed, p_value
from workflow_lib.stats.paired import signed_rank, split_test
from workflow_lib.studies.shrink.comparison import CHANGED, TIE, Comparison
from workflow_lib.studies.shrink.gap import gap_closed, gap_interval
from workflow_lib.studies.shrink.plots import against_bytes, excess_by_dataset
from workflow_lib.studies.shrink.settings import FULL, SectionSettings, Target


@dataclass(frozen=True)
class Findings:
    """`prefix` goes before the names of its files."""

    comparison: Comparison
    settings: SectionSettings
    prefix: str

    def add_to(self, section: Section) -> None:
        comparison, names, lead = self.comparison, self._names, self._lead
        for target in comparison.targets:
            section.answer(self._sentences(target))
        section.figure(
            f"{self.prefix}error-against-size",
            against_bytes(comparison, names),
            "Means over data sets, at the geometric mean of the bytes that the models really take.",
        )
        section.table(
            f"{self.prefix}gap",
            self._gaps(),
            f"Test {lead}, averaged over splits and then over data sets. The gap is that between "
            "the rival and the full model. Its interval resamples the splits, so it says nothing "
            "of other data sets. Wins, ties and losses count data sets, and p is from Wilcoxon's "
            "signed-rank test over them.",
        )
        section.table(
            f"{self.prefix}measures",
            self._measures(),
            "Means over data sets. Bytes are those of a pickle, as a share of the full model's."
            + (
                " Agreement is with the full model's labels. A probability of 0 for the true class "
                "adds 36 to a row's log loss, which hits few untouched trees hardest."
            )
            * (not comparison.is_regression),
        )
        target = min(comparison.targets, key=_from_usual)
        kinds = ["shrink", *(comparison.rivals[:-1] or ["first"])]
        losses = comparison.losses.groupby("dataset").mean()
        excess = pd.DataFrame({kind: losses[target.method(kind)] - losses[FULL] for kind in kinds})
        section.figure(
            f"{self.prefix}by-dataset",
            excess_by_dataset(excess, names, f"How much worse than the full model, in {lead}"),
            f"Each data set at {self._size(target)}. Further left is better.",
        )
        if len(lost := self._lost()):
            section.table(
                f"{self.prefix}losses",
                lost,
                f"Where shrinking loses: every mean test {lead} that is worse than a "
                "rival's. p is from the corrected resampled t-test over splits (the F test for "
                f"5×2 folds), judged at level {self.settings.level:g}.",
            )
        self._add_by_dataset(section)

    @property
    def _lead(self) -> str:
        return self.comparison.label(self.comparison.metrics[0])

    @property
    def _unit(self) -> str:
        return "round" if self.settings.shrink.is_boosted else "tree"

    @property
    def _target_column(self) -> str:
        return "budget" if self.comparison.targets[0].share else f"{self._unit}s"

    @property
    def _names(self) -> dict[str, str]:
        return {
            "shrink": "shrunk",
            "unlabelled": "shrunk without labels",
            "retrained": "retrained",
            "boosted": "small boosted",
            "first": f"first {self._unit}s",
            FULL: "full model" if self.settings.shrink.is_boosted else "full forest",
        }

    def _size(self, target: Target) -> str:
        return counted(target.size, self._unit) if target.size else f"{target} of the bytes"

    def _methods(self) -> dict[str, str]:
        """Each method's name on the page, target by target, with the full model last."""
        comparison, names = self.comparison, {**self._names, "first": "first"}
        shown = {
            target.method(kind): f"{names[kind]} {target}"
            for target in comparison.targets
            for kind in [*comparison.rivals[::-1], *comparison.ours]
        }
        return {**shown, FULL: f"all {self.settings.shrink.trees}"}

    def _sentences(self, target: Target) -> str:
        comparison = self.comparison
        value, changed = (comparison.means(m).mean() for m in (comparison.metrics[0], CHANGED))
        ours, rival = target.method("shrink"), target.method(comparison.rivals[0])
        names = {
            "unlabelled": "shrinking without labels",
            "retrained": "the model retrained at that size",
            "boosted": "a boosted model with as many nodes",
            "first": f"the first {target.size or self._unit + 's'}",
        }
        against = names[comparison.rivals[0]]
        losses = comparison.losses.groupby("dataset").mean().mean()
        share = gap_closed(*losses[[rival, ours, FULL]])
        if losses[ours] > losses[rival] - TIE:
            outcome = f"shrinking is no better than {against}"
        elif np.isnan(share):
            outcome = "the full model was no better to begin with"
        else:
            outcome = f"shrinking closes {share:.0%} of the gap"
        text = (
            f"Shrunk to {self._size(target)}, the mean test {self._lead} is {value[ours]:.4f}, "
            f"against {value[rival]:.4f} for {against} and {value[FULL]:.4f} for all "
            f"{self.settings.shrink.trees} {self._unit}s: {outcome}. It loses to that rival on "
            f"{listed(comparison.behind(ours, rival), most=8) or 'no data set'}."
        )
        if not comparison.is_regression:
            text += f" It changes {changed[ours]:.1%} of the answers, and the rival "
            text += f"{changed[rival]:.1%}."
        others = [*comparison.ours[1:], *comparison.rivals[1:]]
        figures = [f"{value[target.method(kind)]:.4f} for {names[kind]}" for kind in others]
        text += f" The {self._lead} is {listed(figures)}." * bool(figures)
        if "boosted" in others and (behind := comparison.behind(ours, target.method("boosted"))):
            text += f" The boosted model is better on {listed(behind, most=8)}."
        return text

    def _gaps(self) -> pd.DataFrame:
        comparison, names = self.comparison, self._names
        table = pd.DataFrame(
            {
                self._target_column: str(target),
                "labels": "yes" if ours == "shrink" else "no",
                "rival": names[rival],
                **self._gap(target, target.method(ours), target.method(rival)),
            }
            for target in comparison.targets
            for ours in comparison.ours
            for rival in comparison.rivals
        )
        return self._naming_a_lone_rival(table)

    def _naming_a_lone_rival(self, table: pd.DataFrame) -> pd.DataFrame:
        if len(self.comparison.kinds) > 2:
            return table
        table = table.drop(columns=["labels", "rival"], errors="ignore")
        return table.rename(columns={"rival's": self._names["first"]})

    def _gap(self, target: Target, ours: str, rival: str) -> dict[str, object]:
        comparison, trio = self.comparison, [rival, ours, FULL]
        losses = comparison.losses.groupby("dataset").mean()
        share = gap_closed(*losses[trio].mean())
        rng = named_rng(0, "gap", target.size or str(target))
        low, high = gap_interval(comparison.losses[trio], rng)
        wins, lost = len(comparison.behind(rival, ours)), len(comparison.behind(ours, rival))
        means = [fixed(mean, 4) for mean in comparison.means(comparison.metrics[0])[trio].mean()]
        return {
            **dict(zip(("rival's", "shrunk", self._names[FULL]), means, strict=True)),
            "gap closed": "" if np.isnan(share) else f"{share:.1%}",
            "95% interval": "" if np.isnan(low) else f"{low:.0%} to {high:.0%}",
            "wins": wins,
            "ties": len(losses) - wins - lost,
            "losses": lost,
            "p": p_value(signed_rank(losses[ours], losses[rival])[0]) if len(losses) > 1 else "",
        }

    def _measures(self) -> pd.DataFrame:
        comparison, methods = self.comparison, self._methods()
        if comparison.is_regression:
            columns = {name: comparison.label(name) for name in [*comparison.metrics, CHANGED]}
        else:
            names = ["error", "balanced_error", "log_loss", *comparison.metrics]
            columns = {name: comparison.label(name) for name in names}
            columns |= {"error": "test error", "agreement": "agreement"}
        means = pd.DataFrame({label: comparison.means(m).mean() for m, label in columns.items()})
        table = means.map(lambda mean: fixed(mean, 4))
        table["bytes"] = comparison.means("bytes").mean().map("{:.1%}".format)
        return table.loc[list(methods)].rename(methods).rename_axis("model").reset_index()

    def _lost(self) -> pd.DataFrame:
        comparison, rows = self.comparison, []
        values = comparison.values(comparison.metrics[0])
        for target, kind in product(comparison.targets, comparison.rivals):
            rival, ours = target.method(kind), target.method("shrink")
            for dataset in comparison.behind(ours, rival):
                own = values.loc[dataset, [rival, ours]].dropna()
                test = split_test(self.settings.designs[dataset], len(own))[1]
                p = test(own[ours], own[rival])[0] if len(own) > 1 else np.nan
                is_clear = "yes" if p < self.settings.level else "no"
                means = (fixed(mean, 4) for mean in own.mean())
                tested = p_value(p), "" if np.isnan(p) else is_clear
                rows.append((str(target), self._names[kind], dataset, *means, *tested))
        columns = ["rival", "data set", "rival's", "shrunk", "p", "significant"]
        table = pd.DataFrame(rows, columns=[self._target_column, *columns])
        return self._naming_a_lone_rival(table)

    def _add_by_dataset(self, section: Section) -> None:
        comparison, methods = self.comparison, self._methods()

        def with_mean(means: pd.DataFrame) -> pd.DataFrame:
            return pd.concat([means, means.mean().to_frame("mean").T])[list(methods)]

        table = with_mean(comparison.means(comparison.metrics[0]).dropna(subset=FULL))
        losses = with_mean(comparison.losses.groupby("dataset").mean()).to_numpy()[:, :-1]
        losses = losses.reshape(len(table), len(comparison.targets), -1)
        is_best = losses <= losses.min(axis=2, keepdims=True) + TIE
        is_best &= ~is_best.all(axis=2, keepdims=True)
        shown = table.map(lambda mean: fixed(mean, 4)).rename(columns=methods)
        section.table(
            f"{self.prefix}errors",
            shown.rename_axis(index="data set", columns=None).reset_index(),
            f"Mean test {self._lead}. The best of each size is bold.",
            bold=np.pad(is_best.reshape(len(table), -1), [(0, 0), (1, 1)]),
            footer=1,
        )


def _from_usual(target: Target) -> float:
    """How far the target is from ten trees, or from a hundredth of the bytes."""
    return abs(target.size - 10) if target.size else abs((target.share or 0) - 0.01)
