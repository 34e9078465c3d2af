"""What a pruner answers."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

VotingRule = Literal["majority", "average"]


@dataclass(frozen=True)
class Selection:
    """The members to keep, and how they vote.

    Attributes
    ----------
    indices : (size,) int
        Distinct positions in the pool, in the order in which they were chosen.
    weights : (size,) positive float or None
        None gives every member the same say.
    voting : "majority" or "average"
        Count predicted labels, or average probabilities. Ties go to the first class.
    diagnostics : dict
        Numbers, text and arrays about the search. The report reads "evaluations" (a count) and
        "order" (members from first to last, for the error-against-size curves).
    """

    indices: np.ndarray
    weights: np.ndarray | None = None
    voting: VotingRule = "majority"
    diagnostics: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "indices", np.asarray(self.indices))
        if self.weights is not None:
            object.__setattr__(self, "weights", np.asarray(self.weights, dtype=float))

    @property
    def size(self) -> int:
        return len(self.indices)
