"""A config's data sets and splits."""

from typing import Annotated

from pydantic import Field

from workflow_lib.core.settings import Settings

Positive = Annotated[int, Field(ge=1)]


class Shares(Settings):
    """The relative sizes of a split's parts. They need not sum to 1."""

    train: Annotated[float, Field(gt=0)] = 1
    validation: Annotated[float, Field(ge=0)] = 1
    test: Annotated[float, Field(gt=0)] = 1


class DatasetSpec(Settings):
    """Where a data set comes from, and how to read it.

    Attributes
    ----------
    splits, shares
        Replace the study's, for this data set.
    sample : int or None
        Each split is made from this many rows, drawn afresh.
    rows : int or None
        How many rows a generator makes.
    """

    path: str | None = None
    url: str | None = None
    sha256: str | None = None
    openml: int | None = None
    parent: str | None = Field(None, alias="from")
    generator: str | None = None
    rows: Positive | None = None
    label: int | str | None = None
    drop: list[int | str] = Field(default_factory=list)
    categorical: list[int | str] = Field(default_factory=list)
    group: int | str | None = None
    classes: dict[str, list[str]] | None = None
    credit: str | None = None
    splits: Positive | None = None
    shares: Shares | None = None
    sample: Positive | None = None
