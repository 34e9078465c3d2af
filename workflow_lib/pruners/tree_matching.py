"""Selection by tree matching diversity."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.measures.tree_matching import tree_matching_distances
from workflow_lib.pruners.base import Count, Share
from workflow_lib.pruners.drep import lowest_error_among
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import GreedyState


@dataclass(frozen=True)
class TreeMatching(Ordering):
    """Start with the best; of the trees built least like those chosen, add the best.

    The source gives the distance; the search around it is DREP's. Validation votes are (members,
    rows), and a tied row costs its share. Equal scores go to the lowest index.

    Parameters
    ----------
    rho : float
        The share of remaining trees to shortlist, by their summed distance to those chosen.
    depth : int or None
        The levels of splits to compare. None compares whole trees, at a cost that grows faster
        than the square of their size.
    """

    needs = ("trees",)
    source = "Sun and Zhou, 2018"

    rho: Share = 0.5
    depth: Count | None = 5

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        assert problem.trees is not None
        distances = tree_matching_distances(problem.trees, self.depth)

        def similarity(state: GreedyState) -> np.ndarray:
            return -distances[state.chosen].sum(axis=0)

        return self.greedy(problem, lowest_error_among(similarity, self.rho))
