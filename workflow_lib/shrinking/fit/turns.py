"""How often the trees of a mean are grown and improved, and on how many of the rows."""

from typing import NamedTuple

from workflow_lib.shrinking.fit.base import Effort

MUCH_WORK = 8_000_000
"""In trees times rows."""


class Turn(NamedTuple):
    """Each tree is grown afresh, or else has its splits improved, on this share of the rows."""

    regrows: bool
    share: float = 1.0


GROW = Turn(regrows=True)
IMPROVE = Turn(regrows=False)

FOR_LARGE_TREES = (GROW, IMPROVE, IMPROVE)
"""They gain more from rows than from being grown again."""

FOR_SMALL_TREES = (
    *(Turn(regrows, share) for share in (0.2, 0.2, 0.5) for regrows in (True, False)),
    IMPROVE,
    IMPROVE,
)
"""The early turns only share out the work among the trees, which few rows can show."""

FOR_COARSE_LEAVES = (*(GROW, IMPROVE) * 3, IMPROVE, IMPROVE)
"""Each tree must make up for the others' rounding, which takes all rows and several turns."""


def turns_for(usual: tuple[Turn, ...], effort: Effort, work: int) -> tuple[Turn, ...]:
    """The `usual` turns, or fewer for a fit that hurries or would take long."""
    if effort is Effort.TO_WEIGH:
        return (GROW,)
    if work > MUCH_WORK:
        return GROW, IMPROVE
    if effort is Effort.TO_REHEARSE:
        return (GROW, IMPROVE) * (1 if usual is FOR_LARGE_TREES else 2)
    return usual
