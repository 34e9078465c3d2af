"""The `parallel:` of a config, and what these studies' steps are told."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field

from workflow_lib.config.limits import Splits
from workflow_lib.core.errors import unknown_name
from workflow_lib.core.settings import Positive, Settings, at_most
from workflow_lib.data.resampling import Splitting
from workflow_lib.pools.spec import KINDS, PoolSize, PoolSpec

PARALLEL_STUDIES = (
    "independence",
    "difficult_instances",
    "active_learning",
    "early_stopping",
    "adequate_size",
)


def _one_of(kind: str, valid: tuple[str, ...]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in valid:
            raise ValueError(unknown_name(kind, name, valid))
        return name

    return AfterValidator(check)


OTHER_KINDS = ("classifiers", "adaboost")
Confidence = Annotated[float, Field(gt=0.5, lt=1)]
StudyName = Annotated[str, _one_of("study of parallel ensembles", PARALLEL_STUDIES)]
TreeKind = Annotated[str, _one_of("pool kind", tuple(k for k in KINDS if k not in OTHER_KINDS))]
Members = Annotated[Positive, at_most(1_000_000, "members")]


class ActiveLearningSettings(Settings):
    """Rows labelled at the start, rows added per round, and rounds."""

    start: Positive = 10
    batch: Positive = 10
    rounds: Positive = 12


class OtherKind(Settings):
    """A further kind of pool for the study adequate_size, which may be run at a smaller scale."""

    splits: Splits | None = None
    limit_size: Members | None = None


class DatasetOverrides(Settings):
    """What differs for one data set. `studies` are those that it takes part in."""

    studies: list[StudyName] | None = None
    limit_size: Members | None = None
    other_kinds: dict[TreeKind, OtherKind] | None = None


class ParallelSettings(Settings):
    """Settings of the studies of parallel ensembles."""

    confidence: Confidence = 0.99
    other_confidences: list[Confidence] = Field(default_factory=lambda: [0.9, 0.95, 0.98])
    limit_size: Members = 2000
    max_size: Members = 10_000
    difficulty_size: PoolSize | None = None
    other_kinds: dict[TreeKind, OtherKind] = Field(default_factory=dict)
    active_learning: ActiveLearningSettings = ActiveLearningSettings()
    datasets: dict[str, DatasetOverrides] = Field(default_factory=dict)


@dataclass(frozen=True)
class GrowthSettings:
    """For a step that grows members of its own, up to the pool's size, and keeps only votes."""

    splitting: Splitting
    pool: PoolSpec


@dataclass(frozen=True)
class SizingSettings(GrowthSettings):
    confidences: list[float]


@dataclass(frozen=True)
class LabellingSettings(GrowthSettings):
    schedule: ActiveLearningSettings


@dataclass(frozen=True)
class CaseSettings:
    """One kind of pool on one data set."""

    dataset: str
    kind: str
    size: int
    splits: int
    limit_size: int | None = None


@dataclass(frozen=True)
class SectionSettings:
    """`published` says whether the tutorial's figures are shown beside ours."""

    cases: list[CaseSettings]
    confidence: float
    confidences: list[float]
    level: float
    published: bool
