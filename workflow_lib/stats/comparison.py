"""Every statistic of one complete block of scores: data sets x splits x methods."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from workflow_lib.stats.paired import corrected_t, holm, rank_sum, signed_rank
from workflow_lib.stats.ranks import Friedman, Ranking, lowest_cells, rank_methods, rank_rows
from workflow_lib.stats.ties import differences, merge_ties

PAIR_COLUMNS = ["method", "other", "difference", "wins", "ties", "losses", "p", "direction"]
CELL_TESTS = ["rank_sum_p", "rank_sum_outcome", "corrected_t_p", "corrected_t_holm_p"]


@dataclass(frozen=True)
class Comparison:
    """An outcome is 1 if the method's error is significantly higher, -1 if lower, and else 0.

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
    test : "signed-rank", "corrected t" or None
        What the pairs were tested by: over data sets, over the splits of the only one, or not.
    """

    reference: str | None
    test: str | None
    ranking: Ranking
    cells: pd.DataFrame
    methods: pd.DataFrame
    pairs: pd.DataFrame
    against_reference: pd.DataFrame

    @property
    def best(self) -> str:
        """The method with the lowest average rank; ties go by error, then by size."""
        return str(self.methods["method"].iloc[0])

    def of(self, method: str) -> pd.Series:
        return self.methods.set_index("method").loc[method]

    def grid(self, column: str) -> pd.DataFrame:
        """One column of `cells`, as (data sets, methods)."""
        return self.cells.pivot(index="dataset", columns="method", values=column)

    def record(self) -> dict[str, Any]:
        """The comparison as JSON values."""
        frames = {
            name: frame.to_dict("list")
            for name, frame in vars(self).items()
            if isinstance(frame, pd.DataFrame)
        }
        ranking = asdict(self.ranking)
        return {"reference": self.reference, "test": self.test, "ranking": ranking, **frames}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        reference, test, ranking = record["reference"], record["test"], record["ranking"]
        friedman = ranking["friedman"] and Friedman(**ranking["friedman"])
        names = ("cells", "methods", "pairs", "against_reference")
        frames = (pd.DataFrame(record[name]) for name in names)
        return cls(reference, test, Ranking(**{**ranking, "friedman": friedman}), *frames)


def compare(
    scores: pd.DataFrame, reference: str, level: float, test_ratios: Mapping[str, float]
) -> Comparison:
    """Compare all methods in `scores`. Each must have the same splits of the same data sets.

    `test_ratios` gives each data set's test rows over its other rows, for the corrected t-test.
    Without scores of `reference`, nothing is tested against it.
    """
    wide = scores.pivot(index=["dataset", "split"], columns="method", values="test_error")
    if wide.empty or wide.isna().any(axis=None):
        raise ValueError("scores are missing; see `find_coverage` for a block without gaps")
    errors = wide.groupby(level="dataset").mean()
    ranking = rank_methods(errors, level)
    cells = _cells(scores, errors)
    tested = pd.DataFrame(
        _cell_tests(wide, reference, level, test_ratios),
        columns=["dataset", "method", *CELL_TESTS, "corrected_t_outcome"],
    ).set_index(["dataset", "method"])
    methods = _methods(scores, cells)
    order = methods["method"].tolist()
    test = "signed-rank" if len(errors) > 1 else "corrected t" if len(wide) > 1 else None

    def pair(method: str, other: str) -> list[Any]:
        gaps = differences(errors[method], errors[other])
        result: tuple[float, int] = (np.nan, 0)
        if test == "signed-rank":
            result = signed_rank(errors[method], errors[other])
        elif test == "corrected t":
            result = corrected_t(wide[method], wide[other], test_ratios[errors.index[0]])
        tally = [int(np.sum(np.sign(gaps) == sign)) for sign in (-1, 0, 1)]
        return [method, other, gaps.mean(), *tally, *result]

    others = [name for name in order if name != reference and reference in order]
    return Comparison(
        reference if reference in order else None,
        test,
        ranking,
        cells.join(tested.reindex(cells.index).astype(float)).reset_index(),
        methods,
        _family([pair(*names) for names in combinations(order, 2)], level),
        _family([pair(name, reference) for name in others], level),
    )


def _cells(scores: pd.DataFrame, errors: pd.DataFrame) -> pd.DataFrame:
    cells = scores.groupby(["dataset", "method"]).agg(
        splits=("split", "size"),
        error=("test_error", "mean"),
        std=("test_error", "std"),
        validation_error=("validation_error", "mean"),
        size=("size", "mean"),
        # A worker's first split also pays for loading the compiled kernels.
        seconds=("seconds", "median"),
    )
    return cells.assign(rank=rank_rows(errors).stack(), best=lowest_cells(errors).stack())


def _cell_tests(
    wide: pd.DataFrame, reference: str, level: float, test_ratios: Mapping[str, float]
) -> Iterator[list[Any]]:
    for dataset, splits in wide.groupby(level="dataset"):
        if reference not in splits or len(splits) < 2:
            continue
        base, others = splits[reference], splits.drop(columns=reference)
        paired = [corrected_t(others[name], base, test_ratios[dataset]) for name in others]
        adjusted = holm([p for p, _ in paired])
        for name, (t_p, t_direction), holm_p in zip(others, paired, adjusted, strict=True):
            p, direction = rank_sum(others[name], base)
            outcome, t_outcome = direction * (p < level), t_direction * (holm_p < level)
            yield [dataset, name, p, outcome, t_p, holm_p, t_outcome]


def _methods(scores: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    by_method = cells.groupby("method")
    methods = by_method[["rank", "error", "validation_error", "size", "seconds"]].mean()
    methods["best"] = by_method["best"].sum()
    methods["voting"] = scores.groupby("method")["voting"].agg(
        lambda rules: " or ".join(sorted(set(rules.dropna())))
    )
    methods["on_front"] = on_front(methods[["error", "size", "seconds"]].fillna(0).to_numpy(float))
    order = np.lexsort([merge_ties(methods[key]) for key in ("size", "error", "rank")])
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
