"""How often the trees of a mean are grown and improved, and on how many of the rows."""

from typing import NamedTuple

from workflow_lib.shrinking.fit.base import Effort

SMALL_TREE = 64
"""Trees with up to this many leaves gain from being grown again, and larger ones hardly."""

MUCH_WORK = 8_000_000
"""In trees times rows."""


class Turn(NamedTuple):
    """Each tree is grown afresh, or else has its splits improved, on this share of the rows."""

    regrows: bool
    share: float = 1.0


GROW = Turn(regrows=True)
IMPROVE = Turn(regrows=False)


def turns_for(effort: Effort, trees_are_small: bool, work: int) -> list[Turn]:
    if effort is Effort.TO_WEIGH:
        return [GROW]
    if effort is Effort.TO_REHEARSE or work > MUCH_WORK:
        return [GROW, IMPROVE] * (2 if trees_are_small else 1)
    if not trees_are_small:
        return [GROW, IMPROVE, IMPROVE]
    # The early turns only share out the work among the trees, which few rows can show.
    early = [Turn(regrows, share) for share in (0.2, 0.2, 0.5) for regrows in (True, False)]
    return [*early, IMPROVE, IMPROVE]
