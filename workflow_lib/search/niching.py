"""NSGA-III's survival (Deb and Jain, 2014), for three objectives."""

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.search.survival import pareto_ranks
from workflow_lib.search.variation import below, new_stream


def reference_directions(most: int) -> np.ndarray:
    """The finest even grid on the simplex with at most `most` points (3 at least), as unit rows."""
    steps = max(1, int((np.sqrt(8 * most + 1) - 3) / 2))
    grid = np.array([(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)])
    return grid / np.linalg.norm(grid, axis=1, keepdims=True)


class NichedSurvival:
    """Keep whole fronts, and fill up from the next where reference directions are least used.

    All survivors stand equal, so that mating is random. Ties between niches are drawn at random.
    """

    def __init__(self, population: int, rng: np.random.Generator) -> None:
        self._directions = reference_directions(population)
        self._stream = new_stream(rng)

    def __call__(self, scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        ranks = pareto_ranks(scores)
        last = np.partition(ranks, count - 1)[count - 1]
        candidates = (ranks <= last).nonzero()[0]
        points = normalised(scores.take(candidates, axis=0))
        kept = ranks[candidates] < last
        along = points @ self._directions.T
        _fill(points, along, along.argmax(axis=1), kept, count, self._stream)
        return candidates[kept], np.zeros(count)


@kernel
def normalised(scores: np.ndarray) -> np.ndarray:
    """Move the ideal point to 0, and the plane through the three extreme points to the simplex.

    Where those points span no such plane, each objective is divided by its range.
    """
    points, scale, corner = scores.copy(), np.zeros(3), np.zeros((3, 3))
    for axis in range(3):
        ideal = np.inf
        for point in range(len(points)):
            ideal = min(ideal, points[point, axis])
        for point in range(len(points)):
            points[point, axis] -= ideal
            scale[axis] = max(scale[axis], points[point, axis])
    for axis in range(3):
        nearest = np.inf
        for point in range(len(points)):
            off_axis = max(points[point, axis - 1], points[point, axis - 2])
            reach = max(points[point, axis], 1e6 * off_axis)
            if reach < nearest:
                nearest = reach
                for other in range(3):
                    corner[axis, other] = points[point, other]
    normal, offset = np.empty(3), 0.0
    for axis in range(3):
        one, two = axis - 2, axis - 1
        normal[axis] = (corner[1, one] - corner[0, one]) * (corner[2, two] - corner[0, two])
        normal[axis] -= (corner[1, two] - corner[0, two]) * (corner[2, one] - corner[0, one])
        offset += normal[axis] * corner[0, axis]
    spans = normal[0] * offset > 0 and normal[1] * offset > 0 and normal[2] * offset > 0
    for axis in range(3):
        intercept = offset / normal[axis] if spans else scale[axis]
        for point in range(len(points)):
            points[point, axis] /= max(intercept, 1e-12)
    return points


@kernel
def _fill(
    points: np.ndarray,
    along: np.ndarray,
    niches: np.ndarray,
    kept: np.ndarray,
    count: int,
    stream: np.ndarray,
) -> None:
    n_points, n_niches = along.shape
    used, waiting = np.zeros(n_niches, dtype=np.int64), np.zeros(n_niches, dtype=np.int64)
    queue = np.empty((n_niches, n_points), dtype=np.int64)
    distance = np.empty(n_points)
    for point in range(n_points):
        niche = niches[point]
        distance[point] = points[point, 0] ** 2 + points[point, 1] ** 2 + points[point, 2] ** 2
        distance[point] -= along[point, niche] ** 2
        if kept[point]:
            used[niche] += 1
            count -= 1
        else:
            queue[niche, waiting[niche]] = point
            waiting[niche] += 1
    least_used = np.empty(n_niches, dtype=np.int64)
    level = 0
    while count > 0:
        n_open = 0
        for niche in range(n_niches):
            least_used[n_open] = niche
            n_open += used[niche] == level and waiting[niche] > 0
        while n_open > 0 and count > 0:
            drawn = below(stream, n_open)
            niche, n_open = least_used[drawn], n_open - 1
            least_used[drawn] = least_used[n_open]
            place = below(stream, waiting[niche])
            if level == 0:  # An empty niche takes its nearest point.
                for other in range(waiting[niche]):
                    if distance[queue[niche, other]] < distance[queue[niche, place]]:
                        place = other
            kept[queue[niche, place]] = True
            waiting[niche] -= 1
            queue[niche, place] = queue[niche, waiting[niche]]
            used[niche] += 1
            count -= 1
        level += 1
