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
    ranks = pareto_ranks(scores)
    return _lowest(ranks + 1 / (2 + crowding_distances(scores, ranks)), count)


def _lowest(standing: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    kept = standing.argsort(kind="stable")[:count]
    return kept, standing[kept]


def pareto_ranks(scores: np.ndarray) -> np.ndarray:
    """Each point's front, from 0 for the non-dominated. Equal points share a front."""
    return _ranks(scores, np.lexsort(scores.T[::-1]))


def crowding_distances(scores: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The gaps between each point's neighbours in its front, as shares of the front's range.

    The ends of a front get infinity. An objective that is constant in a front adds nothing.
    """
    return _crowding(scores, ranks, np.ascontiguousarray(scores.T).argsort(kind="stable"))


@kernel
def _ranks(scores: np.ndarray, lexical_order: np.ndarray) -> np.ndarray:
    """Efficient non-dominated sort (Zhang et al., 2015): only earlier points can dominate."""
    count, n_objectives = scores.shape
    ranks = np.empty(count, dtype=np.int64)
    latest = np.full(count, -1, dtype=np.int64)  # The newest point of each front ...
    earlier = np.empty(count, dtype=np.int64)  # ... starts a chain through that front.
    previous = -1
    for point in lexical_order:
        repeat = previous >= 0
        for axis in range(n_objectives):
            repeat = repeat and scores[point, axis] == scores[previous, axis]
        if repeat:
            ranks[point] = ranks[previous]
            continue
        front, rival = 0, latest[0]
        while rival >= 0:
            dominated = True
            for axis in range(1, n_objectives):
                dominated &= scores[rival, axis] <= scores[point, axis]
            if dominated:
                front += 1
                rival = latest[front]
            else:
                # With two objectives, the newest point of a front is its strongest rival.
                rival = earlier[rival] if n_objectives > 2 else -1
        ranks[point], earlier[point], latest[front] = front, latest[front], point
        previous = point
    return ranks


@kernel
def _crowding(scores: np.ndarray, ranks: np.ndarray, orders: np.ndarray) -> np.ndarray:
    count = len(scores)
    distances = np.zeros(count)
    lower, upper = np.empty(count), np.empty(count)
    low, high = np.empty(count), np.empty(count)
    for axis in range(scores.shape[1]):
        latest = np.full(count, -1, dtype=np.int64)
        for point in orders[axis]:
            front, value = ranks[point], scores[point, axis]
            if latest[front] < 0:
                low[front], lower[point] = value, -np.inf
            else:
                lower[point], upper[latest[front]] = high[front], value
            high[front], upper[point], latest[front] = value, np.inf, point
        for point in range(count):
            extent = high[ranks[point]] - low[ranks[point]]
            if extent > 0:
                distances[point] += (upper[point] - lower[point]) / extent
    return distances
