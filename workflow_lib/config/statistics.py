"""The `statistics:` of a config."""

from typing import Annotated

from pydantic import Field

from workflow_lib.core.settings import Settings


class StatisticsSettings(Settings):
    """The method that the others are tested against, and the significance level."""

    reference: str | None = None
    level: Annotated[float, Field(gt=0, lt=1)] = 0.1
