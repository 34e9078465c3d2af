"""Diversity-regularised ensemble pruning."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.pruners.base import Share
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import Criterion, GreedyState

RHO_GRID = tuple(step / 20 for step in range(4, 21))


def lowest_error_among(similarity: Callable[[GreedyState], np.ndarray], rho: float) -> Criterion:
    """Shortlist the share `rho` of the remaining members with the lowest `similarity`.

    The criterion favours the one of them that gives the lowest error.
    """

    def criterion(state: GreedyState) -> np.ndarray:
        remaining = state.remaining.nonzero()[0]
        length = ceil(round(rho * len(remaining), 9))  # 0.55 * 20 is just above 11.
        shortlist = remaining[similarity(state)[remaining].argsort(kind="stable")[: length or 1]]
        scores = np.full(len(state.remaining), -np.inf)
        scores[shortlist] = -state.costs_if_added()[shortlist]
        return scores

    return criterion


@dataclass(frozen=True)
class DREP(Ordering):
    """Start with the best; of the members that agree least with the majority, add the best.

    Validation votes are (members, rows). A tied row costs its share, and its agreement is shared
    between its leaders. Equal scores go to the lowest index. The original stops when the error
    no longer falls, which under this tie rule is at once; here the best prefix is kept.

    Parameters
    ----------
    rho : float or None
        The share of remaining members to shortlist. None tries 0.2, 0.25, ..., 1 and keeps the
        first with the lowest validation error.
    """

    source = "Li, Yu and Zhou, 2012"

    rho: Share | None = None

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        grid = RHO_GRID if self.rho is None else (self.rho,)
        states = (self.greedy(problem, lowest_error_among(_agreement, rho)) for rho in grid)
        return min(states, key=lambda state: state.costs[self.kept_size(state) - 1])


def _agreement(state: GreedyState) -> np.ndarray:
    return state.lead_shares()[0]
