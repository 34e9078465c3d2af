"""What the shared steps are told."""

from dataclasses import dataclass
from typing import Any

from workflow_lib.data.dataset import Source
from workflow_lib.data.resampling import Splitting
from workflow_lib.pools.spec import PoolSpec


@dataclass(frozen=True)
class ReadSettings:
    """A data set's files, and the digest of the table that planning found in them."""

    source: Source
    digest: str


@dataclass(frozen=True)
class TrainSettings:
    splitting: Splitting
    pool: PoolSpec


@dataclass(frozen=True)
class ReportSettings:
    """The config and the data sets, as the page shows them."""

    config: dict[str, Any]
    datasets: list[dict[str, Any]]


@dataclass(frozen=True)
class MissingSettings:
    """The failed jobs' messages, and the sections that could not be made."""

    failures: list[str]
    left_out: list[str]
