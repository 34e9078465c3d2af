"""The `pool:` of a config."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from workflow_lib.core.errors import unknown_name
from workflow_lib.core.settings import Positive, Settings, at_most

KINDS = (
    "random_trees",
    "random_forest",
    "bagging",
    "extra_trees",
    "subbagging",
    "random_subspaces",
    "class_switching",
    "randomised_outputs",
    "randomised_splits",
    "rotation_forest",
    "adaboost",
    "classifiers",
)
SINGLE_TREES = ("DecisionTreeClassifier", "ExtraTreeClassifier")

PoolSize = Annotated[Positive, at_most(100_000, "members")]


class EstimatorSpec(Settings):
    """A scikit-learn estimator, as "package.module:Class" or "file.py:Class"."""

    use: str
    params: dict[str, Any] = Field(default_factory=dict)


class MemberSpec(EstimatorSpec):
    """A classifier. With `steps`, it is the end of a pipeline of those transformers."""

    steps: list[EstimatorSpec] = Field(default_factory=list)


class PoolSpec(Settings):
    """How the members are made.

    Attributes
    ----------
    share : float or None
        subbagging: of the rows; random_subspaces: of the columns; class_switching: of the labels.
    members : list
        For the kind "classifiers": taken in turn, each fitted on a bootstrap sample.
    """

    kind: str = "random_trees"
    size: PoolSize = 100
    share: Annotated[float, Field(gt=0, le=1)] | None = None
    members: list[MemberSpec] = Field(default_factory=list)

    @property
    def references(self) -> list[str]:
        """The code that the members are made of."""
        return [part.use for member in self.members for part in (*member.steps, member)]

    @property
    def has_single_trees(self) -> bool:
        """Whether each member is one tree, so that its size can be set against a forest's."""
        return all(member.use.rpartition(":")[2] in SINGLE_TREES for member in self.members)

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(unknown_name("pool kind", kind, KINDS))
        return kind

    @model_validator(mode="after")
    def _fits_the_kind(self) -> Self:
        if bool(self.members) != (self.kind == "classifiers"):
            raise ValueError("the kind 'classifiers' and the key members go together.")
        if self.share and self.kind not in ("subbagging", "random_subspaces", "class_switching"):
            raise ValueError(f"share has no meaning for the kind {self.kind!r}.")
        return self
