"""Which scores are missing, and the complete block of the rest that can be ranked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

Expected = Mapping[str, Mapping[str, int]]
"""The number of splits that each data set should have for each method."""

COLUMNS = ["dataset", "split", "method", "test_error", "validation_error", "size", "seconds"]


@dataclass(frozen=True)
class Coverage:
    """What a comparison rests on.

    Attributes
    ----------
    missing : list of dict
        The dataset, method, splits found and splits expected of each incomplete cell.
    datasets, methods : list of str
        Every one of these methods has every split of these data sets.
    left_out_datasets, left_out_methods : list of str
    """

    missing: list[dict[str, Any]]
    datasets: list[str]
    methods: list[str]
    left_out_datasets: list[str]
    left_out_methods: list[str]

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The same, in which the methods of `names` have their display names."""

        def shown(method: str) -> str:
            return names.get(method, method)

        return replace(
            self,
            missing=[{**cell, "method": shown(cell["method"])} for cell in self.missing],
            methods=list(map(shown, self.methods)),
            left_out_methods=list(map(shown, self.left_out_methods)),
        )

    def block(self, scores: pd.DataFrame) -> pd.DataFrame:
        return scores[scores["dataset"].isin(self.datasets) & scores["method"].isin(self.methods)]


def score_table(columns: Mapping[str, list[Any]]) -> pd.DataFrame:
    """The scores stage's columns as a frame. It has the usual columns even if it has no rows."""
    table = pd.DataFrame(columns)
    table = table.reindex(columns=list(dict.fromkeys([*COLUMNS, "voting", *table.columns])))
    numbers = [name for name in table if name.startswith(("test_", "validation_", "seconds"))]
    return table.astype(dict.fromkeys(numbers, float))


def standing_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """One row per method and split: a swept method's is that of its chosen variant."""
    if "family" not in scores:
        return scores
    standing = scores[scores["chosen"].ne(False)]
    return standing.assign(method=standing["family"].fillna(standing["method"]))


def with_names(scores: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    """The scores, in which the methods and variants of `names` have their display names."""
    columns = scores.columns.intersection(["method", "family"])
    return scores.assign(
        **{key: scores[key].map(lambda own: names.get(own, own)) for key in columns}
    )


def restricted(expected: Expected, methods: list[str], datasets: list[str]) -> Expected:
    """What is expected of these methods on these data sets."""
    return {
        dataset: {name: expected[dataset][name] for name in methods if name in expected[dataset]}
        for dataset in datasets
        if dataset in expected
    }


def find_coverage(scores: pd.DataFrame, expected: Expected) -> Coverage:
    """Leave out the incomplete data sets or the incomplete methods, whichever keeps more cells."""
    found = scores.dropna(subset="test_error").groupby(["dataset", "method"]).size().to_dict()
    missing, complete = [], set()
    for dataset, wanted in expected.items():
        for method, splits in wanted.items():
            count = int(found.get((dataset, method), 0))
            if count >= splits:
                complete.add((dataset, method))
            else:
                cell = {"dataset": dataset, "method": method}
                missing.append({**cell, "splits found": count, "splits expected": splits})
    datasets = sorted({dataset for dataset, _ in complete})
    methods = sorted({method for _, method in complete})
    whole_datasets = [one for one in datasets if all((one, name) in complete for name in methods)]
    whole_methods = [name for name in methods if all((one, name) in complete for one in datasets)]
    if len(whole_datasets) * len(methods) >= len(datasets) * len(whole_methods):
        datasets = whole_datasets
    else:
        methods = whole_methods
    if not datasets:
        methods = []
    return Coverage(
        missing,
        datasets,
        methods,
        sorted(set(expected) - set(datasets)),
        sorted({name for wanted in expected.values() for name in wanted} - set(methods)),
    )
