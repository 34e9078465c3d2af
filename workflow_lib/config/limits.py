"""The largest study that a config may ask for. More is almost surely a slip of the keyboard."""

from typing import Annotated

from workflow_lib.core.settings import Positive, at_most

MOST_JOBS = 200_000
MOST_SPLITS = 10_000
MOST_VARIANTS = 1000

Splits = Annotated[Positive, at_most(MOST_SPLITS, "splits")]
