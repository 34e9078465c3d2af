"""What the steps of the pruning study are told."""

from dataclasses import dataclass, field
from typing import Any

from workflow_lib.core.selection import VotingRule
from workflow_lib.data.resampling import Design
from workflow_lib.stats.post_hoc import PostHoc

RETRAINED = "retrained_forest"


@dataclass(frozen=True)
class PruneSettings:
    """One method, or one variant of a swept method.

    Attributes
    ----------
    family : str
        The method's name in the config. Its variants share their random numbers.
    metric : str or None
        The study's first metric, for a method that reads it.
    voting : str or None
        The study's rule, for a method that has no such parameter.
    keeps_weights : bool
        Whether it stands for the whole of a weighted pool.
    prefers_average : bool
        Whether its members' probabilities are averaged, if they give any.
    """

    method: str
    family: str
    use: str
    params: dict[str, Any]
    seed: int
    metric: str | None = None
    voting: VotingRule | None = None
    keeps_weights: bool = False
    prefers_average: bool = False


@dataclass(frozen=True)
class EvaluateSettings:
    method: str
    metrics: list[str]


@dataclass(frozen=True)
class RetrainSettings:
    seed: int


@dataclass(frozen=True)
class ScoresSettings:
    """`variants` gives the names of each swept method's variants, in the order of its sweep."""

    metrics: list[str]
    variants: dict[str, list[str]]


@dataclass(frozen=True)
class StatisticsSettings:
    """`expected` gives the number of splits that each data set should have for each method."""

    expected: dict[str, dict[str, int]]
    designs: dict[str, Design]
    level: float
    reference: str
    metric: str = "error"
    post_hoc: PostHoc = PostHoc.HOLM


@dataclass(frozen=True)
class SectionSettings:
    """One pool's section.

    Attributes
    ----------
    pool_name : str or None
        None for the main pool.
    columns : dict
        Further columns of the scores, by method. Only a study with sweeps has them.
    display_names : dict
        By method. Only the files of raw scores and selections keep the config's keys.
    """

    sized_like: str
    pool_name: str | None = None
    lists_retrained: bool = False
    metrics: list[str] = field(default_factory=lambda: ["error"])
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)
    display_names: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SweepSettings:
    """What was varied.

    Attributes
    ----------
    methods : dict
        For each swept method, each variant's swept parameters.
    pools : dict
        For each swept key of the study, its value in each pool, by the pool's place in the inputs.
    sizes : dict
        For each swept size, the method of each variant that was asked for it.
    """

    statistics: StatisticsSettings
    methods: dict[str, dict[str, dict[str, Any]]]
    pools: dict[str, list[tuple[int, float]]]
    sizes: dict[int, dict[str, str]]
    display_names: dict[str, str]
