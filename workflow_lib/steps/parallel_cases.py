"""Reading the inputs of the sections on parallel ensembles. A case is one pool on one data set."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from workflow_lib.artifacts import Artifact
from workflow_lib.core.job import Job

Record = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """One entry of a section's setting "cases", with its files by input name."""

    dataset: str
    kind: str
    size: int
    splits: int
    limit_size: int | None
    files: dict[str, list[Path]]

    def records(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """For each split in turn: its number, then its record from each named input."""
        return zip(range(self.splits), *map(self._records, names), strict=True)

    def _records(self, name: str) -> Iterator[Record]:
        for path in self.files[name]:
            with Artifact(path) as artifact:
                for split in artifact.names:
                    yield artifact.get(split, without=("probabilities", "trees"))


def job_cases(job: Job) -> list[Case]:
    """The cases of a job that `plan.parallel` made."""
    files: list[dict[str, list[Path]]] = [{} for _ in job.settings["cases"]]
    for key, paths in job.inputs.items():
        name, _, position = key.rpartition("_")
        if position.isdigit():
            files[int(position)][name] = paths
    return [Case(**case, files=own) for case, own in zip(job.settings["cases"], files, strict=True)]


def percent(flags: np.ndarray) -> float:
    """The mean in percent, or NaN of nothing."""
    return 100 * float(np.mean(flags)) if len(flags) else np.nan
