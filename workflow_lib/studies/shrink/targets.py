"""How small the study's models are made, and the names of its methods."""

from dataclasses import dataclass
from enum import StrEnum

FULL = "full_forest"
"""The full model's name in scores.csv, whatever its kind."""


class Rival(StrEnum):
    """What a user could do instead of shrinking. The study adds those that apply."""

    RETRAINED = "retrained"
    BOOSTED = "boosted"
    FIRST = "first"


class BuiltIn(StrEnum):
    """The methods that need no `use`. Each is the function of its name in compressors.py."""

    SHRINK = "shrink"
    UNLABELLED = "unlabelled"
    OWN_SPLITS = "own_splits"


@dataclass(frozen=True)
class Target:
    """One of: a `size` in trees or rounds, a `share` of the full model's bytes, or `max_bytes`."""

    size: int | None = None
    share: float | None = None
    max_bytes: int | None = None

    def __str__(self) -> str:
        if self.share is not None:
            return f"{100 * self.share:.10g}%"
        if self.max_bytes is None:
            return str(self.size)
        units = {"MB": 10**6, "kB": 10**3, "KiB": 2**10, "B": 1}
        unit = next(unit for unit, size in units.items() if self.max_bytes % size == 0)
        return f"{self.max_bytes // units[unit]}{unit}"

    def method(self, kind: str) -> str:
        """The name in scores.csv of one kind of small model, such as "shrink_1%"."""
        return f"{kind}_{self}"
