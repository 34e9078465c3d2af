"""The search of `auto`: the best subsets of the members at each cost, with their weights."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from workflow_lib.blending.methods.likelihoods import Likelihood, likelihood_of
from workflow_lib.blending.mixtures import Mixture
from workflow_lib.blending.newton import minimise
from workflow_lib.blending.pool import BlendPool

TOLERANCE = 1e-3
"""Of the summed log likelihood, in which chance alone moves by about 1."""

COST_QUANTILES = (1.0, 0.85, 0.7, 0.55, 0.4, 0.25)
"""A descent starts from the members up to each of these. Cheap members that the best blend has no
use for can stand in for dear ones."""

OVERHEAD = 0.02
"""While dropping, each member costs this share of the whole blend more, so that even a free one
must earn its place."""

ONE_BY_ONE = 20
"""Of more members than this, a tenth are dropped at a time, and none is swapped."""

NEWCOMERS = 3


@dataclass(frozen=True)
class _Fitted:
    """`weights` are for all members, and `hessian` is for those that are `kept`."""

    weights: np.ndarray
    kept: np.ndarray
    value: float
    hessian: np.ndarray


def promising_mixtures(pool: BlendPool, rng: np.random.Generator) -> list[Mixture]:
    """Blends within the bounds, from the cheapest to the best. Empty if no member is of use."""
    likelihood = likelihood_of(pool)
    search = _Search(likelihood.for_search(rng), pool)
    found = search.run()
    if search.likelihood is not likelihood:
        exact = _Search(likelihood, pool)
        found = [exact.fit(one.kept, one.weights) for one in found]
        # All the rows may find a use for members that the sample could not.
        whole = exact.fit(pool.distinct, found[-1].weights if found else None)
        found += [whole] if pool.allows(whole.kept) else []
    return [likelihood.mixture(one.weights) for one in found if len(one.kept)]


class _Search:
    def __init__(self, likelihood: Likelihood, pool: BlendPool) -> None:
        self.likelihood = likelihood
        self._pool = pool
        self._seen: dict[bytes, _Fitted] = {}

    def run(self) -> list[_Fitted]:
        """The subsets that no cheaper one beats, the cheapest first."""
        pool = self._pool
        members = pool.distinct
        for ceiling in np.unique(np.quantile(pool.cost[members], COST_QUANTILES, method="lower")):
            self._descend(members[pool.cost[members] <= ceiling], pool.cost)
        if pool.size is not None and pool.has_costs:
            self._descend(members, np.ones(pool.n_members))
        for member in members:
            self.fit(np.array([member]))
        while pool.is_bounded and (front := self._front()) and len(front[-1].kept) <= ONE_BY_ONE:
            self._try_neighbours(front[-1])
            if self._front()[-1].value > front[-1].value - TOLERANCE:
                break
        return self._front()

    def fit(self, members: np.ndarray, near: np.ndarray | None = None) -> _Fitted:
        """The best weights for these members, in ascending order. Some may get none."""
        key = members.tobytes()
        if key not in self._seen:
            start = np.ones(len(members)) if near is None else near[members]
            start = start / max(start.sum(), 1)
            own, at_best = minimise(partial(self.likelihood.expand, members), start, TOLERANCE)
            weights = np.zeros(self._pool.n_members)
            weights[members] = own
            hessian = at_best.hessian[np.ix_(own > 0, own > 0)]
            self._seen[key] = _Fitted(weights, members[own > 0], at_best.value, hessian)
        return self._seen[key]

    def _descend(self, members: np.ndarray, cost: np.ndarray) -> None:
        """Drop the member that is missed least for its cost, and fit again, down to one.

        A member without weight stays in the running, as it may replace one that is dropped.
        """
        fitted = self.fit(members)
        overhead = OVERHEAD * cost[fitted.kept].sum() or 1.0
        while len(kept := fitted.kept) > 1:
            # The rise of the loss when the others make up for a member, to second order.
            missed = fitted.weights[kept] ** 2 / np.linalg.inv(fitted.hessian).diagonal()
            order = np.argsort(missed / (cost[kept] + overhead), kind="stable")
            dropped = kept[order[: len(kept) // 10 if len(kept) > ONE_BY_ONE else 1]]
            members = np.setdiff1d(members, dropped)
            fitted = self.fit(members, fitted.weights)
            if len(fitted.kept) >= len(kept) and self._pool.size is not None:
                self.fit(np.setdiff1d(kept, dropped), fitted.weights)

    def _try_neighbours(self, best: _Fitted) -> None:
        """Add a member, or swap one, where the bounds allow and the slope promises most."""
        members = self._pool.distinct
        for rest in (best.kept, *(best.kept[best.kept != member] for member in best.kept)):
            weights = self.fit(rest, best.weights).weights if len(rest) else 0 * best.weights
            here = self.likelihood.expand(members, weights[members])
            inside = np.isin(members, rest)
            shared = here.hessian[inside]
            explained = shared * np.linalg.solve(shared[:, inside], shared)
            outside = ~np.isin(members, best.kept) & self._pool.may_join(rest)[members]
            curvature = (here.hessian.diagonal() - explained.sum(axis=0))[outside]
            slopes = here.gradient[outside] / np.sqrt(curvature.clip(TOLERANCE))
            for newcomer in members[outside][np.argsort(slopes, kind="stable")[:NEWCOMERS]]:
                self.fit(np.union1d(rest, [newcomer]), weights)

    def _front(self) -> list[_Fitted]:
        pool = self._pool
        allowed = [one for one in self._seen.values() if len(one.kept) and pool.allows(one.kept)]
        front: list[_Fitted] = []
        for one in sorted(allowed, key=lambda one: (pool.cost[one.kept].sum(), one.value)):
            if not front or one.value < front[-1].value - TOLERANCE:
                front.append(one)
        return front
