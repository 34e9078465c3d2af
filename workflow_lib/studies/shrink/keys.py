"""The `shrink:` of a config."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from workflow_lib.core.errors import unknown_name
from workflow_lib.core.settings import OneOrMany, Positive, Settings
from workflow_lib.model_files.formats import format_named
from workflow_lib.pools.spec import EstimatorSpec
from workflow_lib.studies.shrink.targets import Target
from workflow_lib.trees.libraries.table import FAMILIES

FEWEST_BYTES = 100
"""A smaller number is more likely a percentage than a budget in bytes."""

USUAL_STUDENT = "hist_gradient_boosting"


def _known_family(name: str) -> str:
    if name not in FAMILIES:
        raise ValueError(unknown_name("family", name, FAMILIES))
    return name


def _share_or_bytes(given: object) -> float | int:
    try:
        share = float(str(given))
    except ValueError:
        share = 0
    if 0 < share < 1:
        return share
    try:
        count = int(TypeAdapter(ByteSize).validate_python(given))
    except ValidationError:
        count = 0
    if count < FEWEST_BYTES:
        raise ValueError(
            f"{given!r} is no budget. Give a share of the full model's bytes, such as 0.05, or at "
            f"least {FEWEST_BYTES} bytes, such as 4096 or 50kB."
        )
    return count


def _by_name(entries: object) -> object:
    """Lets a list of names stand for a mapping of those names to no settings."""
    names = [entries] if isinstance(entries, str) else entries
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        return {name: {} for name in names}
    return entries


FamilyName = Annotated[str, AfterValidator(_known_family)]
Budget = Annotated[int | float, BeforeValidator(_share_or_bytes)]


class CompressorSpec(Settings):
    """A way to make a model smaller. Without `use`, its key under `methods` is a built-in name."""

    use: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    display_name: str | None = None


class TeacherMemberSpec(Settings):
    """One member of a mixed teacher. `use` is a family's name or a class, and else its key."""

    use: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    steps: list[EstimatorSpec] = Field(default_factory=list)


Compressors = Annotated[dict[str, CompressorSpec], Field(min_length=1), BeforeValidator(_by_name)]
Members = Annotated[dict[str, TeacherMemberSpec], Field(min_length=1), BeforeValidator(_by_name)]


class ShrinkSettings(Settings):
    """The model that the shrink study fits, and how it is made small. See docs/shrink-study.md."""

    forest: FamilyName = "random_forest"
    trees: Annotated[int, Field(ge=2)] = 200
    members: Members | None = None
    into: FamilyName | None = None
    sizes: Annotated[list[Positive], OneOrMany] = [5, 10, 20, 50]  # noqa: RUF012
    budgets: Annotated[list[Budget], OneOrMany] = [0.01, 0.05]  # noqa: RUF012
    format: str | None = None
    refit: bool = True
    methods: Compressors | None = None

    @model_validator(mode="before")
    @classmethod
    def _only_what_is_asked(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.keys() & {"sizes", "budgets"}:
            return {"sizes": [], "budgets": [], **given}
        if given.get("members") or given.get("into"):
            return {"sizes": [], **given}
        return given

    @field_validator("members", mode="before")
    @classmethod
    def _listed_as_in_a_pool(cls, given: Any) -> Any:
        if isinstance(given, list) and not all(isinstance(entry, str) for entry in given):
            entries = [{"use": entry} if isinstance(entry, str) else entry for entry in given]
            return {f"member {number}": entry for number, entry in enumerate(entries, 1)}
        return given

    @field_validator("format")
    @classmethod
    def _known_format(cls, name: str | None) -> str | None:
        return name and format_named(name).name

    @model_validator(mode="after")
    def _targets_can_be_met(self) -> Self:
        if not self.targets:
            raise ValueError("give at least one of sizes and budgets, as in budgets: [0.01].")
        if self.changes_family and (self.sizes or not self.refit):
            raise ValueError(
                "sizes and refit: false keep the full model's own kind of trees, so they do not "
                "go with members or into. Give budgets."
            )
        if self.members and self.format and any(target.share for target in self.targets):
            raise ValueError(
                f"a mixed teacher may have no size as {self.format} to take a share of. Give the "
                "budgets in bytes, as in budgets: [4kB, 16kB]."
            )
        if max(self.sizes, default=0) >= self.trees:
            raise ValueError(
                f"sizes has {max(self.sizes)}, but each must be below trees, which is "
                f"{self.trees}. Give smaller sizes, as in sizes: [{max(self.trees // 10, 1)}]."
            )
        return self

    @property
    def student(self) -> str:
        """The family of the small models."""
        return self.into or (USUAL_STUDENT if self.members else self.forest)

    @property
    def changes_family(self) -> bool:
        return bool(self.members) or self.student != self.forest

    @property
    def is_boosted(self) -> bool:
        """Whether the full model is one boosted model."""
        return not self.members and FAMILIES[self.forest].is_boosted

    @property
    def targets(self) -> list[Target]:
        budgets = sorted(set(self.budgets))
        return [
            *(Target(share=budget) for budget in budgets if budget < 1),
            *(Target(max_bytes=int(budget)) for budget in budgets if budget >= 1),
            *(Target(size=size) for size in sorted(set(self.sizes))),
        ]
