"""Choosing survivors by fitness, or by Pareto rank and crowding. All objectives are minimised.

A survival rule takes scores of shape (strings, objectives) and a count. It returns the
survivors' positions and their standing in the next tournaments, where lower is better.
"""

import numpy as np

from workflow_lib.core.compiled import kernel


def fittest(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Keep the lowest first objective. Ties go to the earlier string, so to parents."""
    return _lowest(scores[:, 0], count)


def least_crowded(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """NSGA-II (Deb et al., 2002): by front, then by crowding distance, then by position."""
    places = _places(scores)
    ranks, crowding = _fronts(places), np.zeros(len(scores))
    # NumPy sorts the narrowest integers by radix, several times as fast as it sorts the scores.
    orders = places.astype(np.min_scalar_type(len(scores))).argsort(kind="stable")
    _add_crowding(scores, ranks, orders, np.empty((4, len(scores))), crowding)
    return _lowest(ranks + 1 / (2 + crowding), count)


def _lowest(standing: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    kept = standing.argsort(kind="stable")[:count]
    return kept, standing[kept]


def pareto_ranks(scores: np.ndarray) -> np.ndarray:
    """Each point's front, from 0 for the non-dominated. Equal points share a front."""
    return _fronts(_places(scores))


def _places(scores: np.ndarray) -> np.ndarray:
    """(objectives, points): how many points have a lower score. It orders them as the scores do."""
    places = np.empty(scores.shape[::-1], dtype=np.int32)
    _count_lower(np.ascontiguousarray(scores.T), places)
    return places


def _fronts(places: np.ndarray) -> np.ndarray:
    totals = places.sum(axis=0, dtype=np.int32)
    ranks = np.zeros(len(totals), dtype=np.int32)
    _rank(places, totals, totals.argsort(), np.empty_like(ranks), ranks)
    return ranks


@kernel
def _count_lower(columns: np.ndarray, places: np.ndarray) -> None:
    for axis in range(len(columns)):
        for point in range(columns.shape[1]):
            lower = 0
            for other in range(columns.shape[1]):
                lower += columns[axis, other] < columns[axis, point]
            places[axis, point] = lower


@kernel
def _rank(
    places: np.ndarray, totals: np.ndarray, order: np.ndarray, least: np.ndarray, ranks: np.ndarray
) -> None:
    """Each point puts those that it dominates behind its own front.

    They have higher `totals`, so in that `order` a point's front is final when its turn comes.
    Comparing all pairs as vectors is faster, for a population, than a sort that branches.
    """
    for point in order:
        behind, total = np.int32(ranks[point] + 1), totals[point]
        for other in range(len(ranks)):
            least[other] = behind * (totals[other] > total)
        for axis in range(len(places)):
            place = places[axis, point]
            for other in range(len(ranks)):
                least[other] *= places[axis, other] >= place
        for other in range(len(ranks)):
            ranks[other] = np.maximum(ranks[other], least[other])


@kernel
def _add_crowding(
    scores: np.ndarray, ranks: np.ndarray, orders: np.ndarray, work: np.ndarray, sums: np.ndarray
) -> None:
    """The gaps between each point's neighbours in its front, as shares of the front's range.

    The ends of a front get infinity. An objective that is constant in a front adds nothing.
    """
    lower, low, high, upper = work[0], work[1], work[2], work[3]
    for axis in range(len(orders)):
        for front in range(len(ranks)):
            low[front], high[front], upper[front] = np.inf, -np.inf, np.inf
        for point in orders[axis]:
            front = ranks[point]
            lower[point], high[front] = high[front], scores[point, axis]
            low[front] = np.minimum(low[front], high[front])
        for place in range(len(ranks) - 1, -1, -1):
            point = orders[axis, place]
            front = ranks[point]
            if high[front] > low[front]:
                sums[point] += (upper[front] - lower[point]) / (high[front] - low[front])
            upper[front] = scores[point, axis]
