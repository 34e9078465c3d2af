"""Uncertainty-weighted accuracy."""

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.votes import ROW_COST
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import GreedyState


class UncertaintyWeightedAccuracy(Ordering):
    """Start with the best; add the member that is right where the ensemble is least certain.

    With r the share of chosen members that are right on a row, being right earns r where their
    majority is wrong and 1 - r where it is right; being wrong loses as much. A tied row mixes the
    two by its share. Validation votes are (members, rows). Equal scores go to the more accurate
    member, then to the lowest index: while one member is chosen, every score is 0.
    """

    source = "Partalas, Tsoumakas and Vlahavas, 2010"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        return self.greedy(problem, _weighted_accuracy)


def _weighted_accuracy(state: GreedyState) -> np.ndarray:
    right = state.counts[np.arange(state.votes.n_rows), state.votes.y]
    wrong = len(state.chosen) - right
    # Gains minus losses is twice the gains less a constant, so the gains give the same order.
    gains = state.weight_if_right(state.row_costs * right + (ROW_COST - state.row_costs) * wrong)
    return np.where(gains == gains[state.remaining].max(), -state.votes.errors, -np.inf)
