"""Clustering by double fault."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes
from workflow_lib.measures.diversity import shared_errors
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.search.bits import pack
from workflow_lib.search.subset_votes import SubsetVotes


@dataclass(frozen=True)
class DoubleFaultClusters(Pruner):
    """Cluster the members by their shared errors, and keep one of each cluster.

    Complete linkage on 1 - double fault, over validation votes (members, rows). A cluster supplies
    its member farthest on average from all members outside it; ties go to the more accurate, then
    to the lowest index. Without `size`, the cut with the lowest validation error is kept, and of
    those the one with the fewest clusters.
    """

    source = "Giacinto, Roli and Fumera, 2000"

    size: Count | None = None

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        cuts = _representatives(problem.validation)
        size = self.size or SubsetVotes(problem.validation).errors(pack(cuts)).argmin() + 1
        return Selection(np.flatnonzero(cuts[size - 1]))


def _representatives(votes: Votes) -> np.ndarray:
    """Row k - 1 flags the members that stand for the cut with k clusters."""
    n_members = votes.n_members
    cuts = np.ones((n_members, n_members), dtype=bool)
    if n_members == 1:
        return cuts
    distances = votes.n_rows - shared_errors(votes)
    np.fill_diagonal(distances, 0)
    to_outsiders = distances.sum(axis=1)
    clusters = [np.array([member]) for member in range(n_members)]
    for step, merged in enumerate(linkage(squareform(distances), "complete")[:, :2].astype(int)):
        one, other = clusters[merged[0]], clusters[merged[1]]
        between = distances[np.ix_(one, other)]
        to_outsiders[one] -= between.sum(axis=1)
        to_outsiders[other] -= between.sum(axis=0)
        clusters.append(both := np.union1d(one, other))
        cut = cuts[n_members - 2 - step]
        cut[:] = cuts[n_members - 1 - step]
        cut[both] = False
        cut[both[np.lexsort((votes.errors[both], -to_outsiders[both]))[0]]] = True
    return cuts
