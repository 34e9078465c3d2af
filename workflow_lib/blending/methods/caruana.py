"""Ensemble selection with replacement (Caruana, Niculescu-Mizil, Crew and Ksikes, 2004)."""

import numpy as np

from workflow_lib.blending.additions import additions_for, single_members
from workflow_lib.blending.mixtures import Mixture
from workflow_lib.blending.pool import BlendPool, Proposal, Tried
from workflow_lib.core.settings import Positive

ROUNDS = 40
TIE = 1e-12
"""Losses that differ by less than this share differ by rounding."""


def caruana(pool: BlendPool, rng: np.random.Generator, rounds: Positive = ROUNDS) -> Proposal:
    """Each round adds the member that gives the mean the lowest loss, and the best round is kept.

    A member may be added again, and its weight is its share of the rounds. Under bounds, a new
    member joins only if it fits. Equal losses go to the member that adds the least cost, then to
    the first; and to the earliest round. The paper's sorted start and bagging are left out.
    """
    additions = additions_for(pool)
    counts = np.zeros(pool.n_members, dtype=int)
    steps: list[Tried] = []
    for count in range(1, rounds + 1):
        losses = additions.losses(counts)
        if count == 1:
            singles = single_members(pool, losses)
        allowed = np.flatnonzero(pool.may_join(np.flatnonzero(counts)))
        tied = allowed[_lowest(losses[allowed])]
        added = tied[np.argmin(np.where(counts[tied], 0, pool.cost[tied]))]
        counts[added] += 1
        steps.append(Tried.on(pool, Mixture(counts / count), losses[added]))
    best = _lowest(np.array([step.loss for step in steps]))[0]
    reason = f"Round {best + 1} of {rounds} of greedy selection had the lowest loss."
    chosen = Tried.on(pool, steps[best].mixture)
    return Proposal(chosen, reason, [one for one in (*singles, *steps) if one.cost < chosen.cost])


def _lowest(losses: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.isclose(losses, losses.min(), rtol=TIE, atol=0))
