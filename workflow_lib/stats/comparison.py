"""Every statistic of one complete block of scores: data sets x splits x methods."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from workflow_lib.core.metric import Metric
from workflow_lib.data.resampling import Design
from workflow_lib.metrics import metric_named
from workflow_lib.stats.paired import SIGNED_RANK, PairedTest, holm, rank_sums, split_test
from workflow_lib.stats.post_hoc import PostHoc
from workflow_lib.stats.ranks import Friedman, Ranking, lowest_cells, rank_methods, rank_rows
from workflow_lib.stats.ties import differences, merge_ties

PAIR_COLUMNS = ["method", "other", "difference", "wins", "ties", "losses", "p", "direction"]
FRAMES = ("cells", "methods", "pairs", "against_reference")
CELL_TESTS = ["rank_sum_p", "rank_sum_outcome", "corrected_t_p", "corrected_t_holm_p"]


@dataclass(frozen=True)
class MethodComparison:
    """An outcome is 1 if the method is significantly worse, -1 if better, and else 0.

    Below, `error` stands for the name of the metric that was compared.

    Attributes
    ----------
    cells : DataFrame, a row per data set and method
        splits, error, std, size, rank, best; and against the reference, over the splits:
        rank_sum_p and rank_sum_outcome, corrected_t_p, its Holm-adjusted p and its outcome.
    methods : DataFrame, a row per method, best first
        rank, best (a count), error, validation_error, size, seconds, voting, on_front.
        Every data set has the same weight.
    pairs, against_reference : DataFrame, a row per method and other method
        difference (of mean errors), wins, ties and losses (data sets), p, holm_p and outcome.
        Each frame is one family for Holm's correction.
    test : "signed-rank", "corrected t", "5x2" or None
        What the pairs were tested by: over data sets, over the splits of the only one, or not.
    cell_tests : list of "corrected t", "5x2"
        The tests behind the columns corrected_t_*, which follow each data set's design.
    post_hoc : PostHoc
        The test of all pairs that was asked for. See `uses_nemenyi`.
    """

    metric: Metric
    cell_tests: list[str]
    has_folds: bool
    reference: str | None
    test: str | None
    ranking: Ranking
    cells: pd.DataFrame
    methods: pd.DataFrame
    pairs: pd.DataFrame
    against_reference: pd.DataFrame
    post_hoc: PostHoc = PostHoc.HOLM

    @property
    def best(self) -> str:
        """The method with the lowest average rank; ties go by the mean score, then by size."""
        return str(self.methods["method"].iloc[0])

    def has_too_few_datasets(self, family: int) -> bool:
        """Whether not even a win on every data set would be significant among `family` tests."""
        least_p = 2.0 ** (1 - self.ranking.n_datasets)
        return self.test == "signed-rank" and family * least_p >= self.ranking.level

    @property
    def uses_nemenyi(self) -> bool:
        """Nemenyi's test decides if asked to, or if the study's size rules out the paired one.

        The scores have no say in that choice.
        """
        is_asked = self.post_hoc == PostHoc.NEMENYI
        is_needed = self.has_too_few_datasets(len(self.pairs))
        return self.ranking.friedman is not None and (is_asked or is_needed)

    def outcome(self, method: str, other: str) -> int:
        """The one verdict on a pair, which allows for all pairs having been looked at."""
        if not self.uses_nemenyi:
            return self._paired_outcomes.get((method, other), 0)
        gap = self.ranking.ranks[method] - self.ranking.ranks[other]
        return int(np.sign(gap)) * self.ranking.separates(method, other)

    def alike(self, method: str, other: str) -> bool:
        return self.outcome(method, other) == 0

    @cached_property
    def _paired_outcomes(self) -> dict[tuple[str, str], int]:
        rows = self.pairs[["method", "other", "outcome"]].itertuples(index=False)
        one_way = {(method, other): int(outcome) for method, other, outcome in rows}
        return one_way | {(other, method): -own for (method, other), own in one_way.items()}

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The same comparison, in which the methods of `names` have their display names."""

        def shown(method: str) -> str:
            return names.get(method, method)

        def frame(own: pd.DataFrame) -> pd.DataFrame:
            return own.assign(**{key: own[key].map(shown) for key in {"method", "other"} & {*own}})

        ranking = replace(
            self.ranking,
            ranks={shown(method): rank for method, rank in self.ranking.ranks.items()},
            groups=[list(map(shown, group)) for group in self.ranking.groups],
        )
        frames: dict[str, Any] = {name: frame(getattr(self, name)) for name in FRAMES}
        reference = None if self.reference is None else shown(self.reference)
        return replace(self, reference=reference, ranking=ranking, **frames)

    def of(self, method: str) -> pd.Series:
        return self.methods.set_index("method").loc[method]

    def grid(self, column: str) -> pd.DataFrame:
        """One column of `cells`, as (data sets, methods)."""
        return self.cells.pivot(index="dataset", columns="method", values=column)

    def record(self) -> dict[str, Any]:
        """The comparison as JSON values."""
        return {
            **{field.name: getattr(self, field.name) for field in fields(self)},
            **{name: getattr(self, name).to_dict("list") for name in FRAMES},
            "metric": self.metric.reference or self.metric.name,
            "ranking": asdict(self.ranking),
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        ranking = record["ranking"]
        friedman = ranking["friedman"] and Friedman(**ranking["friedman"])
        restored = {
            "metric": metric_named(record["metric"]),
            "ranking": Ranking(**{**ranking, "friedman": friedman}),
            **{name: pd.DataFrame(record[name]) for name in FRAMES},
        }
        return cls(**{**record, **restored})


def compare(
    scores: pd.DataFrame,
    reference: str,
    level: float,
    designs: Mapping[str, Design],
    metric_name: str = "error",
    post_hoc: PostHoc = PostHoc.HOLM,
) -> MethodComparison:
    """Compare all methods in `scores`. Each must have the same splits of the same data sets.

    Without scores of `reference`, nothing is tested against it.
    """
    metric = metric_named(metric_name)
    wide = scores.pivot(index=["dataset", "split"], columns="method", values=f"test_{metric.name}")
    if wide.empty or wide.isna().any(axis=None):
        raise ValueError("scores are missing; see `find_coverage` for a block without gaps")
    wide = metric.as_loss(wide)
    losses = wide.groupby(level="dataset").mean()
    split_tests = {name: split_test(designs[name], len(wide.loc[name])) for name in losses.index}
    cells = _cells(scores, losses, metric.name)
    tested = pd.DataFrame(
        _cell_tests(wide, reference, level, split_tests),
        columns=["dataset", "method", *CELL_TESTS, "corrected_t_outcome"],
    ).set_index(["dataset", "method"])
    methods = _methods(scores, cells, metric)
    order = methods["method"].tolist()
    test, paired = split_tests[losses.index[0]] if len(losses) == 1 else SIGNED_RANK
    samples = wide if len(losses) == 1 else losses

    def pair(method: str, other: str) -> list[Any]:
        gaps = differences(losses[method], losses[other])
        result = paired(samples[method], samples[other]) if len(wide) > 1 else (np.nan, 0)
        tally = [int(np.sum(np.sign(gaps) == sign)) for sign in (-1, 0, 1)]
        return [method, other, metric.as_loss(gaps.mean()), *tally, *result]

    others = [name for name in order if name != reference and reference in order]
    return MethodComparison(
        metric,
        sorted({name for name, _ in split_tests.values()}),
        any(designs[name].folds for name in losses.index),
        reference if reference in order else None,
        test if len(wide) > 1 else None,
        rank_methods(losses, level),
        cells.join(tested.reindex(cells.index).astype(float)).reset_index(),
        methods,
        _family([pair(*names) for names in combinations(order, 2)], level),
        _family([pair(name, reference) for name in others], level),
        post_hoc,
    )


def _cells(scores: pd.DataFrame, losses: pd.DataFrame, metric: str) -> pd.DataFrame:
    columns = {
        "splits": ("split", "size"),
        metric: (f"test_{metric}", "mean"),
        "std": (f"test_{metric}", "std"),
        f"validation_{metric}": (f"validation_{metric}", "mean"),
        "size": ("size", "mean"),
        "seconds": ("seconds", "median"),
    }
    cells = scores.groupby(["dataset", "method"]).agg(**columns)
    return cells.assign(rank=rank_rows(losses).stack(), best=lowest_cells(losses).stack())


def _cell_tests(
    wide: pd.DataFrame, reference: str, level: float, tests: Mapping[str, PairedTest]
) -> Iterator[list[Any]]:
    for dataset, splits in wide.groupby(level="dataset"):
        if reference not in splits or min(splits.shape) < 2:
            continue
        base, others = splits[reference], splits.drop(columns=reference)
        p, direction = rank_sums(others.to_numpy().T, base.to_numpy())
        t_p, t_direction = np.transpose([tests[dataset][1](others[name], base) for name in others])
        holm_p = holm(t_p)
        columns = others, p, direction * (p < level), t_p, holm_p, t_direction * (holm_p < level)
        yield from ([dataset, *row] for row in zip(*columns, strict=True))


def _methods(scores: pd.DataFrame, cells: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    by_method = cells.groupby("method")
    methods = by_method[
        ["rank", metric.name, f"validation_{metric.name}", "size", "seconds"]
    ].mean()
    methods["best"] = by_method["best"].sum()
    methods["voting"] = scores.groupby("method")["voting"].agg(
        lambda rules: " or ".join(sorted(set(rules.dropna())))
    )
    loss, size = metric.as_loss(methods[metric.name]), methods["size"]
    methods["on_front"] = on_front(np.column_stack([loss, size]))
    order = np.lexsort([merge_ties(key) for key in (size, loss, methods["rank"])])
    return methods.iloc[order].reset_index()


def on_front(costs: np.ndarray) -> np.ndarray:
    """For each row of (points, costs): no other is as low in every cost, and lower in one."""
    merged = np.column_stack([merge_ties(column) for column in costs.T])
    as_low = (merged[:, None] <= merged[None]).all(axis=2)
    return np.count_nonzero(as_low & ~as_low.T, axis=0) == 0


def _family(rows: list[list[Any]], level: float) -> pd.DataFrame:
    family = pd.DataFrame(rows, columns=PAIR_COLUMNS)
    direction = family.pop("direction")
    family["holm_p"] = holm(family["p"])
    family["outcome"] = direction * (family["holm_p"] < level)
    return family
