"""The `shrink:` of a config."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from workflow_lib.core.settings import Positive, Settings
from workflow_lib.data.resampling import Splitting


class ShrinkSettings(Settings):
    """The forest that the shrink study fits, and the sizes that it is shrunk to."""

    forest: Literal["random_forest", "extra_trees", "bagging"] = "random_forest"
    trees: Annotated[int, Field(ge=2)] = 200
    sizes: list[Positive] = Field(default=[5, 10, 20, 50], min_length=1)
    refit: bool = True

    @field_validator("sizes", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, int | str) else given

    @model_validator(mode="after")
    def _sizes_are_smaller(self) -> Self:
        if max(self.sizes) >= self.trees:
            raise ValueError(
                f"sizes has {max(self.sizes)}, but each must be below trees, which is "
                f"{self.trees}. Give smaller sizes, as in sizes: [{max(self.trees // 10, 1)}]."
            )
        return self


@dataclass(frozen=True)
class StepSettings:
    splitting: Splitting
    shrink: ShrinkSettings


@dataclass(frozen=True)
class SectionSettings:
    shrink: ShrinkSettings
    level: float
