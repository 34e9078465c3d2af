"""Reduce-error pruning, with and without backfitting."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import GreedyState, best_member, grow
from workflow_lib.search.swaps import backfit


def lowest_error(state: GreedyState) -> np.ndarray:
    return -state.costs_if_added()


class ReduceError(Ordering):
    """Start with the best; add the member that gives the majority the lowest error.

    Validation votes are (members, rows). A tied row costs its share. Equal errors go to the
    lowest index.
    """

    source = "Margineantu and Dietterich, 1997"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        return self.greedy(problem, lowest_error)


@dataclass(frozen=True)
class Backfitting(Pruner):
    """Reduce-error, but after each addition exchange members for outsiders while that helps.

    Validation votes are (members, rows). A tied row costs its share, and equal errors go to the
    lowest index. Without `size`, the smallest of the sets with the lowest error is kept.
    """

    source = ReduceError.source

    size: Count | None = None

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        state = GreedyState(problem.validation, [best_member(problem.validation)])
        lowest, kept = state.costs[-1], state.chosen.copy()
        for size in range(2, (self.size or problem.n_members) + 1):
            state = backfit(grow(state, lowest_error, size))
            if self.size or state.costs[-1] < lowest:
                lowest, kept = state.costs[-1], state.chosen.copy()
        return Selection(np.array(kept))
