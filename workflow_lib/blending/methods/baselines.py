"""The two blends that fit nothing."""

import numpy as np

from workflow_lib.blending.additions import single_members
from workflow_lib.blending.mixtures import Mixture
from workflow_lib.blending.pool import BlendPool, Proposal, Tried


def single_best(pool: BlendPool, rng: np.random.Generator) -> Proposal:
    """The member with the lowest loss within the bounds. Ties go to the cheaper, then the first."""
    singles = single_members(pool)
    return Proposal(singles[0], "No other member alone has a lower loss.", singles)


def mean(pool: BlendPool, rng: np.random.Generator) -> Proposal:
    """Every member alike. Under bounds, the members join in the order of `single_best`."""
    singles = single_members(pool)
    kept: list[int] = []
    for single in singles:
        if pool.allows([*kept, *single.mixture.kept]):
            kept.extend(single.mixture.kept)
    weights = np.bincount(kept, minlength=pool.n_members) / len(kept)
    reason = "The best members that fit count alike." if pool.is_bounded else "All count alike."
    return Proposal(Tried.on(pool, Mixture(weights)), reason, singles)
