"""Orientation ordering."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.votes import Votes
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import GreedyState


@dataclass(frozen=True)
class Orientation(Ordering):
    """Order by the angle between a member's signature and a reference direction.

    A signature is +1 on the validation rows that the member gets right and -1 on the others,
    (members, rows). The reference is the part of (1, ..., 1) that is perpendicular to the pool's
    mean signature, or (1, ..., 1) itself where that part is zero. Equal angles go to the lowest
    index.

    Parameters
    ----------
    cut : "mean_angle", "right_angle" or "validation"
        Without `size`, keep the angles below 90 degrees; of those, the ones up to their mean; or
        the best prefix. At least one member is kept.
    """

    source = "Martínez-Muñoz and Suárez, 2006"

    cut: Literal["right_angle", "mean_angle", "validation"] = "right_angle"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        return self.ranked(problem, _cosines(problem.validation))

    def kept_size(self, state: GreedyState) -> int:
        if self.size or self.cut == "validation":
            return super().kept_size(state)
        cosines = _cosines(state.votes)
        angles = np.arccos(cosines[cosines > 0])
        if self.cut == "mean_angle" and len(angles):
            angles = angles[angles <= angles.mean() + 1e-12]
        return max(1, len(angles))


def _cosines(votes: Votes) -> np.ndarray:
    total = 2.0 * np.count_nonzero(votes.correct, axis=0) - votes.n_members
    reference = total @ total - total * total.sum()  # Scaled to whole numbers, so 0 is exact.
    if not reference.any():
        reference = np.ones(votes.n_rows)
    along = np.array([2 * (right @ reference) for right in votes.correct]) - reference.sum()
    return np.round(along / np.sqrt(votes.n_rows * (reference @ reference)), 12)
