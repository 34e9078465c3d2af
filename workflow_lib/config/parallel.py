"""The `parallel:` of a config. docs/parallel-ensembles.md describes every key."""

from typing import Annotated

from pydantic import AfterValidator, Field

from workflow_lib.core.errors import unknown_name
from workflow_lib.core.settings import Settings
from workflow_lib.data.spec import Positive
from workflow_lib.pools.spec import KINDS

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


Confidence = Annotated[float, Field(gt=0.5, lt=1)]
StudyName = Annotated[str, _one_of("study of parallel ensembles", PARALLEL_STUDIES)]
TreeKind = Annotated[str, _one_of("pool kind", tuple(k for k in KINDS if k != "classifiers"))]


class ActiveLearningSettings(Settings):
    """Rows labelled at the start, rows added per round, and rounds."""

    start: Positive = 10
    batch: Positive = 10
    rounds: Positive = 12


class OtherKind(Settings):
    """A further kind of pool for the study adequate_size, which may be run at a smaller scale."""

    splits: Positive | None = None
    limit_size: Positive | None = None


class DatasetOverrides(Settings):
    """What differs for one data set. `studies` are those that it takes part in."""

    studies: list[StudyName] | None = None
    limit_size: Positive | None = None
    other_kinds: dict[TreeKind, OtherKind] | None = None


class ParallelSettings(Settings):
    """Settings of the studies of parallel ensembles."""

    confidence: Confidence = 0.99
    other_confidences: list[Confidence] = Field(default_factory=lambda: [0.9, 0.95, 0.98])
    limit_size: Positive = 2000
    max_size: Positive = 10_000
    difficulty_size: Positive | None = None
    other_kinds: dict[TreeKind, OtherKind] = Field(default_factory=dict)
    active_learning: ActiveLearningSettings = ActiveLearningSettings()
    datasets: dict[str, DatasetOverrides] = Field(default_factory=dict)
