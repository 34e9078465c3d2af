"""Margin distance minimisation."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.pruners.base import Share
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.bits import pack, sizes
from workflow_lib.search.greedy import GreedyState


@dataclass(frozen=True)
class MarginDistance(Ordering):
    """Start empty; add the member that brings the mean signature nearest to (p, ..., p).

    A member's signature is +1 on the validation rows that it gets right and -1 on the others,
    (members, rows). Equal distances go to the lowest index.

    Parameters
    ----------
    divisor : "pool" or "chosen"
        What the sum of signatures is divided by: the pool's size, as in the source, or the number
        of members in the sum. "chosen" is weaker, but comes nearer to the DEP paper's errors.
    """

    source = "Martínez-Muñoz and Suárez, 2004"

    p: Share = 0.075
    divisor: Literal["pool", "chosen"] = "pool"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        votes = problem.validation
        right = pack(votes.correct)
        sums = 2 * sizes(right) - votes.n_rows
        overlap = np.zeros(votes.n_members, dtype=np.int64)  # With the chosen members' sum.

        def nearest(state: GreedyState) -> np.ndarray:
            if state.chosen:
                overlap[:] += votes.n_rows - 2 * sizes(right ^ right[state.chosen[-1]])
            count = votes.n_members if self.divisor == "pool" else len(state.chosen) + 1
            # The part of minus the squared distance that depends on the new member.
            return np.round(self.p * count * sums - overlap, 6)

        return self.greedy(problem, nearest, start=())
