"""Every key of a config. The defaults of the top-level keys are in `config.yaml`."""

import re
from typing import Annotated, Any

from pydantic import Field, field_validator

from workflow_lib.config.parallel import ParallelSettings
from workflow_lib.config.shrinking import ShrinkSettings
from workflow_lib.config.statistics import StatisticsSettings
from workflow_lib.core.errors import unknown_name
from workflow_lib.core.settings import Settings
from workflow_lib.data.spec import DatasetSpec, Positive, Shares
from workflow_lib.pools.spec import PoolSpec

# Each study, and the module in `plan/` that adds its jobs.
STUDIES = {
    "pruning": "pruning",
    "dep_paper": "dep_paper",
    "independence": "parallel",
    "difficult_instances": "parallel",
    "active_learning": "parallel",
    "early_stopping": "parallel",
    "adequate_size": "parallel",
    "shrink": "shrinking",
}

RETRAINED = "retrained_forest"


class MethodSpec(Settings):
    """A pruning method. Without `use`, its key under `methods` is its built-in name."""

    use: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)


class ExtraPool(PoolSpec):
    """A further pool to compare the methods on; with `splits`, on only the first so many."""

    splits: Positive | None = None


class Config(Settings):
    """One study."""

    name: str
    preset: str | None = None
    seed: int
    splits: Positive
    splits_per_job: Positive
    shares: Shares
    data_dir: str | None
    studies: Annotated[list[str], Field(min_length=1)]
    datasets: Annotated[dict[str, DatasetSpec], Field(min_length=1)]
    pool: PoolSpec
    extra_pools: dict[str, ExtraPool] = Field(default_factory=dict)
    methods: Annotated[dict[str, MethodSpec], Field(min_length=1)]
    statistics: StatisticsSettings = StatisticsSettings()
    parallel: ParallelSettings = ParallelSettings()
    shrink: ShrinkSettings = ShrinkSettings()

    @field_validator("name")
    @classmethod
    def _one_folder(cls, name: str) -> str:
        if not re.fullmatch(r"\w([\w .+-]{0,98}[\w+-])?", name):
            raise ValueError(
                f"{name!r} becomes a folder's name: use letters, digits, spaces and . _ + - only."
            )
        return name

    @field_validator("studies", mode="before")
    @classmethod
    def _known_studies(cls, studies: Any) -> Any:
        studies = [studies] if isinstance(studies, str) else studies
        for study in studies if isinstance(studies, list) else ():
            if not isinstance(study, str) or study not in STUDIES:
                raise ValueError(unknown_name("study", study, STUDIES))
        return studies

    @field_validator("datasets", "methods", mode="before")
    @classmethod
    def _list_of_names(cls, entries: Any) -> Any:
        if isinstance(entries, list) and all(isinstance(entry, str) for entry in entries):
            return {entry: {} for entry in entries}
        return entries
