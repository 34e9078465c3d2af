"""Clustering by k-means on the members' predictions."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.seeds import draw_seed
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes
from workflow_lib.measures.diversity import agreements
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.search.bits import pack
from workflow_lib.search.subset_votes import SubsetVotes


@dataclass(frozen=True)
class PredictionClusters(Pruner):
    """Cluster the members' predictions, and drop each cluster's weakest while accuracy holds.

    k-means runs on one-hot validation votes, (members, rows). Clusters are thinned from the least
    accurate one on, each until a removal would raise the error; a tied row costs its share, and
    of equally accurate members the highest index goes first. With `size`, that many clusters
    supply their most accurate member.
    """

    source = "Lazarevic and Obradovic, 2001"

    size: Count | None = None
    clusters: Count = 10

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        votes = problem.validation
        labels = cluster_labels(votes, self.size or self.clusters, rng)
        by_accuracy = np.argsort(votes.errors, kind="stable")
        clusters = [by_accuracy[labels[by_accuracy] == label] for label in np.unique(labels)]
        if self.size:  # Identical members leave too few clusters; the most accurate fill up.
            ranked = dict.fromkeys([*(cluster[0] for cluster in clusters), *by_accuracy])
            return Selection(np.sort(list(ranked)[: self.size]))
        scorer, kept = SubsetVotes(votes), np.ones(votes.n_members, dtype=bool)
        error = scorer.errors(pack(kept[None]))[0]
        for cluster in sorted(clusters, key=lambda own: (-votes.errors[own].mean(), own[0])):
            for member in cluster[::-1]:
                kept[member] = False
                without = scorer.errors(pack(kept[None]))[0] if kept.any() else np.inf
                if without > error:
                    kept[member] = True
                    break
                error = without
        return Selection(np.flatnonzero(kept))


def cluster_labels(votes: Votes, clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Each member's k-means cluster, (members,)."""
    from sklearn.cluster import KMeans  # Slow to import, and the Snakefile loads this module.

    # Points with the one-hot votes' inner products have their distances, in far fewer dimensions.
    products = agreements(votes)
    values, vectors = np.linalg.eigh(products)
    points = vectors * np.sqrt(np.maximum(values, 0))
    first_twin = (products == votes.n_rows).argmax(axis=1)
    model = KMeans(min(clusters, len(set(first_twin))), n_init=3, random_state=draw_seed(rng))
    return model.fit_predict(points[first_twin])
