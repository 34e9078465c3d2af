"""What the blending study's steps are told, apart from the one that trains members."""

from dataclasses import dataclass
from typing import Any

from workflow_lib.data.resampling import Design, Splitting
from workflow_lib.stats.post_hoc import PostHoc


@dataclass(frozen=True)
class GivenMembersSettings:
    """`recipe` says how to read the `test` table, which is as the data set was read."""

    splitting: Splitting
    cost: dict[str, float] | None
    test: str | None
    recipe: dict[str, Any]


@dataclass(frozen=True)
class BlendStepSettings:
    """One method, for one metric. `folds` is None if its loss is not to be cross-validated."""

    use: str
    params: dict[str, Any]
    metric: str
    size: int | None
    max_cost: float | None
    sees_costs: bool
    folds: int | None
    seed: int


@dataclass(frozen=True)
class EvaluateBlendSettings:
    """`method` is the name in scores.csv. The first of `metrics` is the one that it blended for."""

    method: str
    metrics: list[str]


@dataclass(frozen=True)
class Contest:
    """All methods, blending for one metric on the data sets that it suits.

    Attributes
    ----------
    suffix : str
        Follows a method's name in scores.csv. It is empty for the leading metric.
    splits : dict
        The number of splits of each data set.
    """

    metric: str
    suffix: str
    splits: dict[str, int]


@dataclass(frozen=True)
class BlendingSectionSettings:
    """`display_names` has every method, and `reference` is one of its keys."""

    contests: list[Contest]
    display_names: dict[str, str]
    reference: str
    level: float
    post_hoc: PostHoc
    designs: dict[str, Design]
