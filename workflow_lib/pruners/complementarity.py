"""Complementarity pruning."""

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import GreedyState


class Complementarity(Ordering):
    """Start with the best; add the member that is right on most rows that the majority gets wrong.

    Validation votes are (members, rows). A tied row counts by its share of an error. Equal scores
    go to the lowest index.
    """

    source = "Martínez-Muñoz and Suárez, 2004"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        return self.greedy(problem, lambda state: state.weight_if_right(state.row_costs))
