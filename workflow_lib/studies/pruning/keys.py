"""The keys that the pruning study adds to a config."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from workflow_lib.config.limits import Splits
from workflow_lib.config.schema import Config
from workflow_lib.core.selection import VotingRule
from workflow_lib.core.settings import OneOrMany, Positive, Settings
from workflow_lib.data.resampling import LabelNoise
from workflow_lib.pools.spec import PoolSize, PoolSpec


class MethodSpec(Settings):
    """A pruning method. Without `use`, its key under `methods` is its built-in name."""

    use: str | None = None
    display_name: Annotated[str, Field(min_length=1)] | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    sweep: dict[str, Annotated[list[Any], OneOrMany, Field(min_length=1)]] = Field(
        default_factory=dict
    )


class ExtraPool(PoolSpec):
    """A further pool to compare the methods on; with `splits`, on only the first so many."""

    splits: Splits | None = None


class PoolSweep(Settings):
    """Further values to run the study with, one key at a time."""

    label_noise: Annotated[list[LabelNoise], OneOrMany] = Field(default_factory=list)
    pool_size: Annotated[list[PoolSize], OneOrMany] = Field(default_factory=list)
    size: Annotated[list[Positive], OneOrMany] = Field(default_factory=list)


class Keys(Config):
    methods: Annotated[dict[str, MethodSpec], Field(min_length=1)] = Field(
        default_factory=lambda: dict.fromkeys(("all", "auto", "dep"), MethodSpec())
    )
    size: Positive | None = None
    voting: VotingRule | None = None
    extra_pools: dict[str, ExtraPool] = Field(default_factory=dict)
    sweep: PoolSweep = PoolSweep()

    @field_validator("methods", mode="before")
    @classmethod
    def _list_of_names(cls, entries: Any) -> Any:
        if isinstance(entries, list) and all(isinstance(entry, str) for entry in entries):
            return {entry: {} for entry in entries}
        return entries
