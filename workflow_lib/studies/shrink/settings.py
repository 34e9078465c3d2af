"""What the steps of the shrink study are told."""

from dataclasses import dataclass
from typing import Any

from workflow_lib.data.resampling import Design, Splitting
from workflow_lib.studies.shrink.keys import ShrinkSettings, TeacherMemberSpec
from workflow_lib.studies.shrink.targets import Rival, Target


@dataclass(frozen=True)
class TeacherSettings:
    """One model of `family`, or the mean of `members` if there are any."""

    family: str
    trees: int
    members: dict[str, TeacherMemberSpec]


@dataclass(frozen=True)
class FullSettings:
    splitting: Splitting
    teacher: TeacherSettings
    targets: list[Target]
    format: str | None


@dataclass(frozen=True)
class CompressorSettings:
    """One method. `use` is a reference, and `params` holds every keyword but `size`."""

    method: str
    use: str
    params: dict[str, Any]
    takes_size: bool
    targets: list[Target]
    format: str | None
    seed: int


@dataclass(frozen=True)
class RivalSettings:
    """`rivals` are trained at each of `targets`, and tuned for `metric`.

    Attributes
    ----------
    family : str or None
        That of the retrained rival, if it is not the full model's.
    """

    rivals: list[Rival]
    targets: list[Target]
    family: str | None
    format: str | None
    metric: str
    seed: int


@dataclass(frozen=True)
class ScoringSettings:
    """`use` names the code that the method's models may need in order to load."""

    method: str
    metrics: list[str]
    use: str | None = None


@dataclass(frozen=True)
class ShrinkSectionSettings:
    """`methods` gives each method's targets. `unused` names the pruners that nothing calls."""

    shrink: ShrinkSettings
    methods: dict[str, list[Target]]
    metrics: list[str]
    level: float
    designs: dict[str, Design]
    unused: tuple[str, ...] = ()
