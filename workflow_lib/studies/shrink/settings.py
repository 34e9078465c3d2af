"""The `shrink:` of a config, and what the study's steps are told."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from workflow_lib.core.settings import OneOrMany, Positive, Settings
from workflow_lib.data.resampling import Design, Splitting
from workflow_lib.metrics import METRICS

Forest = Literal["random_forest", "extra_trees", "bagging"]
Boosted = Literal["gradient_boosting", "hist_gradient_boosting", "lightgbm", "xgboost"]
Share = Annotated[float, Field(gt=0, lt=1)]

FULL = "full_forest"


@dataclass(frozen=True)
class Target:
    """How small to get: a `size` in trees or rounds, or a `share` of the full model's bytes."""

    size: int | None = None
    share: float | None = None

    def __str__(self) -> str:
        return str(self.size) if self.share is None else f"{100 * self.share:.10g}%"

    def method(self, kind: str) -> str:
        """The name in scores.csv of one kind of small model, such as "shrink_1%"."""
        return f"{kind}_{self}"


class ShrinkSettings(Settings):
    """The model that the shrink study fits, and how small it is made.

    Attributes
    ----------
    forest, trees
        The model's family, and its trees or rounds.
    sizes, budgets
        Numbers of trees or rounds, and shares of the model's pickled bytes. If only one of the two
        is given, the other is empty.
    """

    forest: Forest | Boosted = "random_forest"
    trees: Annotated[int, Field(ge=2)] = 200
    sizes: Annotated[list[Positive], OneOrMany] = [5, 10, 20, 50]  # noqa: RUF012
    budgets: Annotated[list[Share], OneOrMany] = [0.01, 0.05]  # noqa: RUF012
    refit: bool = True

    @model_validator(mode="before")
    @classmethod
    def _only_what_is_asked(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.keys() & {"sizes", "budgets"}:
            return {"sizes": [], "budgets": [], **given}
        return given

    @model_validator(mode="after")
    def _sizes_are_smaller(self) -> Self:
        if not self.targets:
            raise ValueError("give at least one of sizes and budgets, as in budgets: [0.01].")
        if max(self.sizes, default=0) >= self.trees:
            raise ValueError(
                f"sizes has {max(self.sizes)}, but each must be below trees, which is "
                f"{self.trees}. Give smaller sizes, as in sizes: [{max(self.trees // 10, 1)}]."
            )
        return self

    @property
    def is_boosted(self) -> bool:
        return self.forest in get_args(Boosted)

    @property
    def targets(self) -> list[Target]:
        budgets = [Target(share=share) for share in sorted(set(self.budgets))]
        return budgets + [Target(size) for size in sorted(set(self.sizes))]

    @property
    def contested(self) -> list[Target]:
        """The targets with retrained rivals. A forest retrained with k trees is its first k."""
        return [target for target in self.targets if target.share or self.is_boosted]


def metrics_for(names: list[str], regression: bool) -> list[str]:
    """Those of the config's metrics that suit the task, and always the error or RMSE."""
    names = [*names, "rmse" if regression else "error"]
    return [name for name in dict.fromkeys(names) if METRICS[name].for_regression == regression]


@dataclass(frozen=True)
class TrialSettings:
    """All that decides one data set's full models."""

    splitting: Splitting
    family: str
    trees: int


@dataclass(frozen=True)
class ShrinkStepSettings:
    trial: TrialSettings
    targets: list[Target]
    contested: list[Target]
    refit: bool


@dataclass(frozen=True)
class RivalSettings:
    """`metric` names what the rivals are tuned for."""

    trial: TrialSettings
    targets: list[Target]
    metric: str


@dataclass(frozen=True)
class SectionSettings:
    shrink: ShrinkSettings
    metrics: list[str]
    level: float
    designs: dict[str, Design]
