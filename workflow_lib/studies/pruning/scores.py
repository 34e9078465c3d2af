"""Rule scores: every evaluation of one pool, gathered.

The output's fields:

scores
    Columns, for `pandas.DataFrame`. A variant's row has its `family`, and says if it is `chosen`.
selections
    The text of `selections.csv`.
files
    The evaluations' files, by data set and method.
curves, margins, overlap
    Means in which every data set counts equally, and a swept method is its chosen variants.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from workflow_lib.artifacts import identity, records_in, save_record
from workflow_lib.core.job import Job
from workflow_lib.core.metric import Answers, Metric
from workflow_lib.metrics import metric_named
from workflow_lib.report.spreadsheet import csv_bytes
from workflow_lib.studies.pruning.evaluate import merit, metric_columns
from workflow_lib.studies.pruning.settings import ScoresSettings

Record = dict[str, Any]
KEYS = ("dataset", "split", "method")


def run(job: Job[ScoresSettings]) -> None:
    records: list[Record] = []
    files: dict[str, dict[str, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
    for name, unused in (("evaluated", ("answers", "rows")), ("retrained", ("rows",))):
        for path in job.inputs[name]:
            for record in records_in([path], without=unused):
                row = record["row"]
                if answers := record.pop("answers", None):
                    row |= metric_columns("test", Answers(**answers), job.settings.metrics)
                files[row["dataset"]][row["method"]][row["split"]] = identity(path)
                records.append(record)
    records.sort(key=lambda record: [record["row"][key] for key in KEYS])
    pruned = [record for record in records if "selection" in record]
    _choose_variants(pruned, job.settings.variants, metric_named(job.settings.metrics[0]))
    standing = [record for record in pruned if record["row"].get("chosen", True)]
    rows = [record["row"] | {"is_constant": record.get("is_constant")} for record in records]
    names = dict.fromkeys(name for row in rows for name in row)
    save_record(
        job.output,
        {
            "scores": {name: [row.get(name) for row in rows] for name in names},
            "selections": b"".join(_selection_lines(pruned)),
            "files": files,
            "curves": _means(standing, "curve"),
            "margins": _means(standing, "margins"),
            "overlap": _overlap(standing),
            "first_split": {
                _family(record): record["selection"]["indices"]
                for record in next(_by_split(standing), ())
            },
        },
    )


def _family(record: Record) -> str:
    return record["row"].get("family", record["row"]["method"])


def _by_split(records: list[Record]) -> Iterator[list[Record]]:
    groups = groupby(records, lambda record: (record["row"]["dataset"], record["row"]["split"]))
    return (list(own) for _, own in groups)


def _choose_variants(records: list[Record], variants: dict[str, list[str]], metric: Metric) -> None:
    """Mark the variant that is best on each split's own validation rows.

    A choice over several splits would see test rows, as one split's are another's validation rows.
    Ties go to the lower error, then to fewer members, then to the first in the sweep.
    """
    for own in _by_split(records) if variants else ():
        by_name = {record["row"]["method"]: record["row"] for record in own}
        for family, names in variants.items():
            rows = [by_name[name] for name in names if name in by_name]
            best = min(rows, key=lambda row: merit(row, metric), default=None)
            for row in rows:
                row |= {"family": family, "chosen": row is best}


def _selection_lines(records: list[Record]) -> Iterator[bytes]:
    """A line for each kept member, in the order in which they were chosen."""
    yield csv_bytes([*KEYS, "member", "weight"], [])
    for record in records:
        place = csv_bytes([record["row"][key] for key in KEYS], []).decode().removesuffix("\n")
        members, weights = record["selection"]["indices"], record["selection"]["weights"]
        weights = [1] * len(members) if weights is None else weights.tolist()
        pairs = zip(members.tolist(), weights, strict=True)
        yield "".join(f"{place},{member},{weight}\n" for member, weight in pairs).encode()


def _means(records: list[Record], field: str) -> dict[str, np.ndarray]:
    """Each method's mean of an array. A split on which it is undefined is left out."""
    arrays: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        if record[field] is not None and not np.isnan(record[field]).any():
            arrays[_family(record)][record["row"]["dataset"]].append(record[field])
    return {name: _mean(map(_mean, own.values())) for name, own in arrays.items()}


def _mean(arrays: Iterable[np.ndarray]) -> np.ndarray:
    listed = list(arrays)
    shortest = min(map(len, listed))
    return np.mean([array[:shortest] for array in listed], axis=0)


def _overlap(records: list[Record]) -> Record:
    """For each two methods, the members that both keep over those that either keeps."""
    names = sorted(set(map(_family, records)))
    by_dataset = defaultdict(list)
    for own in (own for own in _by_split(records) if len(own) == len(names)):
        chosen = {_family(record): record["selection"]["indices"] for record in own}
        kept = np.zeros((len(names), 1 + max(map(np.max, chosen.values()))))
        for row, name in enumerate(names):
            kept[row, chosen[name]] = 1
        both, sizes = kept @ kept.T, kept.sum(axis=1)
        by_dataset[own[0]["row"]["dataset"]].append(both / (np.add.outer(sizes, sizes) - both))
    shares = _mean(map(_mean, by_dataset.values())) if by_dataset else None
    return {"methods": names, "shares": shares}
