"""Bounds for the methods that know none."""

from collections.abc import Callable

import numpy as np

from workflow_lib.blending.additions import single_members
from workflow_lib.blending.mixtures import Mixture
from workflow_lib.blending.pool import BlendPool, Proposal, Tried


def within_bounds(
    weigh: Callable[[BlendPool], np.ndarray], pool: BlendPool, reason: str
) -> Proposal:
    """The mean with the weights of `weigh`, which are (members,) and need not sum to 1.

    If that breaks a bound, the members join in the order of their weight while they fit, and
    `weigh` is called again on those alone. Equal weights go to the first member.
    """
    singles = single_members(pool)
    weights = weigh(pool)
    if not pool.allows(weighed := np.flatnonzero(weights)):
        kept: list[int] = []
        for member in weighed[np.argsort(-weights[weighed], kind="stable")]:
            if pool.allows([*kept, member]):
                kept.append(member)
        members = np.sort(kept) if kept else singles[0].mixture.kept
        weights = np.zeros(pool.n_members)
        weights[members] = weigh(pool.of_members(members))
        reason += " The heaviest members that fit the bounds were then weighed again."
    return Proposal(Tried.on(pool, Mixture(weights / weights.sum())), reason, singles)
