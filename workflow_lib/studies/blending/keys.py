"""The `blending:` of a config."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from workflow_lib.config.schema import Config, MetricName
from workflow_lib.core.settings import OneOrMany, Positive, Settings, at_most
from workflow_lib.studies.blending.member_spec import BlendMember

DEFAULT_METHODS = ("single_best", "mean", "caruana", "stacking", "cma_es", "auto")
MOST_FOLDS = 100

Cost = Annotated[float, Field(ge=0)]


class BlendMethodSpec(Settings):
    """A blending method. Without `use`, its key under `methods` is its built-in name.

    Attributes
    ----------
    size, max_cost
        Its own bounds, in place of the study's.
    costs : bool
        Whether it is told the members' costs. The report gives the true cost in any case.
    cross_validate : bool
        Whether to estimate its loss on folds, which takes a run for each.
    """

    use: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    display_name: str | None = None
    size: Positive | None = None
    max_cost: Cost | None = None
    costs: bool = True
    cross_validate: bool = True

    @model_validator(mode="after")
    def _bound_needs_costs(self) -> Self:
        if self.max_cost is not None and not self.costs:
            raise ValueError("max_cost needs the costs. Remove it, or `costs: false`.")
        return self


class MadeElsewhere(Settings):
    """For a data set whose columns are members' predictions: their costs, and a test table."""

    cost: dict[str, Cost] | None = None
    test: str | None = None


class BlendingSettings(Settings):
    """The members and the methods.

    Attributes
    ----------
    folds : int
        For the members' out-of-fold predictions, and for the methods' cross-validated loss.
    members : dict or None
        Each data set gets the classifiers or the regressors among them. None is a mixed set.
    predictions : dict
        The data sets that hold predictions, for which no member is trained.
    also_for : metrics
        Every method blends once more for each of these.
    """

    folds: Annotated[int, Field(ge=2), at_most(MOST_FOLDS, "folds")] = 5
    members: Annotated[dict[str, BlendMember], Field(min_length=1)] | None = None
    predictions: dict[str, MadeElsewhere] = Field(default_factory=dict)
    methods: Annotated[dict[str, BlendMethodSpec], Field(min_length=1)] = Field(
        default_factory=lambda: dict.fromkeys(DEFAULT_METHODS, BlendMethodSpec())
    )
    size: Positive | None = None
    max_cost: Cost | None = None
    also_for: Annotated[list[MetricName], OneOrMany] = Field(default_factory=list)

    @field_validator("methods", "predictions", mode="before")
    @classmethod
    def _list_of_names(cls, entries: Any) -> Any:
        names = [entries] if isinstance(entries, str) else entries
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            return {name: {} for name in names}
        return entries


class BlendingKeys(Config):
    blending: BlendingSettings = BlendingSettings()
