"""Reading the inputs of the sections on parallel ensembles. A case is one pool on one data set."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from workflow_lib.artifacts import Artifact
from workflow_lib.core.job import Job
from workflow_lib.core.words import slug
from workflow_lib.studies.vote_tests.settings import CaseSettings, SectionSettings

Record = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Case(CaseSettings):
    """A case with its files, by input name."""

    files: dict[str, list[Path]]

    def records(self, *names: str) -> Iterator[tuple[Any, ...]]:
        """For each split in turn: its number, then its record from each named input."""
        return zip(range(self.splits), *map(self._records, names), strict=True)

    def _records(self, name: str) -> Iterator[Record]:
        for path in self.files[name]:
            with Artifact(path) as artifact:
                for split in artifact.names:
                    yield artifact.get(split, without=("probabilities", "trees"))


def job_cases(job: Job[SectionSettings]) -> list[Case]:
    def of_case(case: CaseSettings, paths: list[Path]) -> list[Path]:
        place = slug(case.dataset), case.kind
        return [one for one in paths if (one.parts[-4], one.parts[-2].rpartition("-")[0]) == place]

    return [
        Case(**vars(case), files={name: of_case(case, own) for name, own in job.inputs.items()})
        for case in job.settings.cases
    ]


def percent(flags: np.ndarray) -> float:
    """The mean in percent, or NaN of nothing."""
    return 100 * float(np.mean(flags)) if len(flags) else np.nan
