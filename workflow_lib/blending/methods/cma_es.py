"""Weights by the evolution strategy CMA-ES, from the package `cma`.

Purucker and Beel (2023, arXiv 2307.00286) study it for this use.
"""

import warnings

import numpy as np

from workflow_lib.blending.additions import single_members
from workflow_lib.blending.methods.bounding import within_bounds
from workflow_lib.blending.methods.caruana import ROUNDS
from workflow_lib.blending.pool import BlendPool, Proposal
from workflow_lib.core.settings import Positive

FIRST_STEP = 0.2
FEWEST_EVALUATIONS = 400


def cma_es(
    pool: BlendPool, rng: np.random.Generator, evaluations: Positive | None = None
) -> Proposal:
    """Search the weights of a mean for the metric itself, starting from the best single member.

    A negative coordinate is a weight of 0. By default it tries about as many blends as `caruana`.
    Of equal losses, the first found is kept.
    """

    def weigh(own: BlendPool) -> np.ndarray:
        return _search(own, rng, evaluations or max(ROUNDS * own.n_members, FEWEST_EVALUATIONS))

    return within_bounds(weigh, pool, "It had the lowest loss that CMA-ES found.")


def _search(pool: BlendPool, rng: np.random.Generator, evaluations: int) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # It warns of plots that it cannot draw.
        from cma import CMAEvolutionStrategy  # Slow to import.

    start = single_members(pool)[0]
    best = start.mixture.weights
    lowest = start.loss
    if pool.n_members == 1 or np.isinf(lowest):
        return best
    options = {
        "maxfevals": evaluations,
        "randn": lambda *shape: rng.standard_normal(shape),
        "seed": np.nan,  # Leaves NumPy's global generator alone.
        "signals_filename": "",
        "tolfun": 0,  # The loss may have any scale.
        "tolfunhist": 0,
        "verbose": -9,
    }
    strategy = CMAEvolutionStrategy(best, FIRST_STEP, options)
    while not strategy.stop():
        points = strategy.ask()
        weights = [point.clip(0) if point.max() > 0 else point == point.max() for point in points]
        losses = [pool.loss(own) for own in weights]
        strategy.tell(points, np.nan_to_num(losses).tolist())
        if min(losses) < lowest:
            lowest = min(losses)
            best = weights[losses.index(lowest)]
    return np.asarray(best, dtype=float)
