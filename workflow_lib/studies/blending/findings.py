"""One contest's sentences, tables and figures."""

import numpy as np
import pandas as pd

from workflow_lib.blending.pool import loss_name, loss_of
from workflow_lib.core.words import counted, listed
from workflow_lib.plots.critical_difference import critical_difference_diagram
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed, friedman_sentence, p_value
from workflow_lib.studies.blending.plots import loss_against_cost
from workflow_lib.studies.blending.standings import Standings, geometric_mean

VERDICTS = {-1: "better", 0: "not told apart", 1: "worse"}
MOST_NAMED = 5


class BlendingFindings:
    def __init__(self, standings: Standings, section: Section) -> None:
        self._standings = standings
        self._section = section
        self._prefix = standings.metric.name.replace("_", "-")

    def add(self) -> None:
        standings = self._standings
        self._section.heading(f"Blending for the {standings.metric.label}")
        self._add_answer()
        self._add_methods()
        if len(standings.loss_ratios):
            self._add_front()
        if len(standings.methods) > 1:
            self._add_tests()
        self._add_datasets()
        self._add_members()

    def _add_answer(self) -> None:
        standings = self._standings
        comparison = standings.comparison
        best = comparison.best
        datasets = counted(comparison.ranking.n_datasets, "data set")
        ranks = comparison.ranking.ranks
        first = [name for name in standings.order if np.isclose(ranks[name], ranks[best])]
        place = "ranks first" if len(first) == 1 else "share the first rank"
        words = f"For the {standings.metric.label}, on {datasets}, {listed(first)} {place}."
        if alike := [name for name in standings.order[1:] if comparison.alike(best, name)]:
            words += f" The tests cannot tell {best} from {listed(alike)}."
        losses = geometric_mean(standings.loss_ratios)
        costs = geometric_mean(standings.cost_ratios)
        figures = [
            f"{name} has {losses[name]:.3f} times the loss at {costs[name]:.2f} times the cost"
            for name in dict.fromkeys([best, *standings.order])
            if name != standings.reference
            and name in (best, "auto")
            and np.isfinite(losses[name] * costs[name])
        ]
        if figures:
            words += f" Against {standings.reference}, {'; '.join(figures)}."
        self._section.answer(words)

    def _add_methods(self) -> None:
        standings = self._standings
        keys = [standings.table["method"], standings.table["dataset"]]
        volumes = standings.hypervolumes.groupby(keys).mean().groupby("method").mean()
        columns = {
            "rank": (pd.Series(standings.comparison.ranking.ranks), 2),
            "relative loss": (geometric_mean(standings.loss_ratios), 3),
            "its median": (standings.loss_ratios.median(), 3),
            "relative cost": (geometric_mean(standings.cost_ratios), 2),
            "members": (standings.means("size").mean(), 1),
            "hypervolume": (volumes, 3),
            "own rows ÷ test": (standings.optimism("validation"), 3),
            "folds ÷ test": (standings.optimism("cv"), 3),
        }
        shown = {name: own.map(fixed, digits=digits) for name, (own, digits) in columns.items()}
        table = pd.DataFrame(shown).loc[standings.order].reset_index(names="method")
        caption = (
            f"The test loss ({loss_name(standings.metric)}) and the cost are multiples of those of "
            f"{standings.reference} on each data set, averaged geometrically. The hypervolume is "
            "the share of a box that a method's front covers; more is better. The box spans the "
            "costs from the cheapest member to the whole pool, logarithmically, and the losses "
            "from the median member's to the best on any front. The last two columns divide a "
            "method's estimates by its test loss, as a median: the loss on the rows that chose the "
            "weights, and the cross-validated one. Both are raised where the members that predict "
            "the test rows were trained on more rows than those of a fold."
        )
        means = standings.means("test")
        if left_out := sorted(set(means.index) - set(standings.loss_ratios.index)):
            caption += f" A loss of 0 leaves {listed(left_out, most=8)} out of the relative losses."
        self._section.table(f"{self._prefix}-methods", table, caption)

    def _add_front(self) -> None:
        self._section.figure(
            f"{self._prefix}-front",
            loss_against_cost(self._standings),
            "Loss against cost, as geometric means over the data sets. A marker is the blend that "
            "the method chose. A line is the blend that its front offers within each budget. "
            "A marker can lie off its line, as a method spends more on some data sets than on "
            "others. Fronts are chosen out of fold, and hold only the blends that a method met in "
            "one run. They include single members, so lines overlap at low costs.",
        )

    def _add_tests(self) -> None:
        standings = self._standings
        comparison = standings.comparison
        ranking = comparison.ranking
        self._section.text(friedman_sentence(ranking))
        if comparison.test is None:
            return
        test = f"{comparison.test} tests of the relative losses, with Holm's correction"
        test = "Nemenyi's test" if comparison.uses_nemenyi else test
        alike = None if comparison.uses_nemenyi else comparison.alike
        self._section.figure(
            f"{self._prefix}-critical-difference",
            critical_difference_diagram(ranking, alike=alike),
            "Average ranks by test loss, whatever the cost; 1 is best. A bar or a dotted line "
            f"joins methods that cannot be told apart by {test}, at level {ranking.level:g}.",
        )
        pairs = comparison.pairs
        outcomes = map(comparison.outcome, pairs["method"], pairs["other"])
        table = pairs[["method", "other", "wins", "ties", "losses"]].assign(
            **{"p": pairs["p"].map(p_value), "Holm's p": pairs["holm_p"].map(p_value)},
            verdict=[VERDICTS[outcome] for outcome in outcomes],
        )
        caption = f"Every pair of methods: the data sets won and lost, and the verdict by {test}."
        self._section.table(f"{self._prefix}-tests", table, caption, folded=True)

    def _add_datasets(self) -> None:
        standings = self._standings
        losses = standings.means("test")[standings.order]
        is_best = losses.eq(losses.min(axis=1), axis=0)
        self._section.table(
            f"{self._prefix}-losses",
            _by_dataset(losses.map(lambda loss: loss_of(standings.metric, loss))),
            f"The test {standings.metric.label} on each data set. The best is bold.",
            bold=np.pad(is_best, ((0, 0), (1, 0))),
            folded=True,
        )
        costs = _by_dataset(standings.means("cost")[standings.order])
        caption = "The cost of each method's blend on each data set."
        self._section.table(f"{self._prefix}-costs", costs, caption, folded=True)

    def _add_members(self) -> None:
        standings = self._standings
        kept = pd.DataFrame(
            {"dataset": record["dataset"], "method": record["method"], "member": member}
            | {"kept": member in record["kept"], "cost": cost}
            for record in standings.records
            for member, cost in record["member_costs"].items()
        )
        shares = kept.pivot_table("kept", "member", "method")[standings.order]
        table = shares.map("{:.0%}".format)
        table.insert(0, "its cost", kept.groupby("member")["cost"].median(), allow_duplicates=True)
        self._section.table(
            f"{self._prefix}-members",
            table.reset_index(allow_duplicates=True),
            "Each member's median cost, and the share of the splits on which each method kept it.",
            folded=True,
        )
        counts = kept[kept["kept"]].groupby(["dataset", "method"])["member"].agg(_commonest)
        self._section.table(
            f"{self._prefix}-kept",
            counts.reset_index(name="members"),
            "The members that each method kept most often, and on how many splits.",
            folded=True,
        )


def _by_dataset(values: pd.DataFrame) -> pd.DataFrame:
    return values.reset_index(names="data set", allow_duplicates=True)


def _commonest(members: pd.Series) -> str:
    counts = members.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return listed((f"{member} ({count})" for member, count in counts.items()), most=MOST_NAMED)
