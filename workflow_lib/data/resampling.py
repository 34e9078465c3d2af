"""How a config divides each data set into splits."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from workflow_lib.core.settings import Positive, Settings

LabelNoise = Annotated[float, Field(ge=0, lt=1)]


class Shares(Settings):
    """The relative sizes of a split's parts. They need not sum to 1."""

    train: Annotated[float, Field(gt=0)] = 1
    validation: Annotated[float, Field(ge=0)] = 1
    test: Annotated[float, Field(gt=0)] = 1


class Resampling(Settings):
    """Independent random splits, or repeated stratified k-fold cross-validation."""

    kind: Literal["random", "cross_validation"] = "random"
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Positive = 1

    @property
    def splits(self) -> int | None:
        """How many splits the folds make; None for random splits."""
        return None if self.kind == "random" else self.folds * self.repeats

    @model_validator(mode="after")
    def _folds_need_their_kind(self) -> Self:
        if self.kind == "random" and self.model_fields_set - {"kind"}:
            raise ValueError("folds and repeats go with `kind: cross_validation`.")
        return self


@dataclass(frozen=True)
class Splitting:
    """All that decides one data set's splits. `folds` is None for random splits."""

    seed: int
    shares: Shares
    sample: int | None = None
    folds: int | None = None
    label_noise: float = 0


@dataclass(frozen=True)
class Design:
    """What a test over one data set's splits must know of them.

    Attributes
    ----------
    test_ratio : float
        The test rows over all other rows.
    folds : int or None
        The folds of one repeat, or None for random splits.
    """

    test_ratio: float
    folds: int | None = None
    repeats: int = 1
