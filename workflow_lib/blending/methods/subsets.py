"""The search of `auto`: the best subsets of the members at each cost, with their weights."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from workflow_lib.blending.methods.likelihoods import Likelihood, likelihood_of
from workflow_lib.blending.mixtures import Mixture
from workflow_lib.blending.newton import minimise
from workflow_lib.blending.pool import BlendPool

TOLERANCE = 1e-2
"""Of the summed log likelihood, in which chance alone moves by about 1."""

COST_QUANTILES = (1.0, 0.85, 0.7, 0.55, 0.4, 0.25)
"""A descent starts from the members up to each of these. Cheap members that the best blend has no
use for can stand in for dear ones."""

OVERHEAD = 0.02
"""While dropping, each member costs this share of the whole blend more, so that even a free one
must earn its place."""

ONE_BY_ONE = 20
"""Of more members than this, a sixth are dropped at a time, and none is swapped."""

SPARES = 15
"""A descent keeps so many members without weight in the running, to replace those it drops."""

NEWCOMERS = 3
MOST_BLENDS = 20
"""Of a longer front, only so many are scored on all rows."""


@dataclass(frozen=True)
class _Fitted:
    """`weights` are for all members, and `hessian` is for those that are `kept`.

    `spares` were offered and got no weight. The one that came nearest to it is first.
    """

    weights: np.ndarray
    kept: np.ndarray
    spares: np.ndarray
    value: float
    hessian: np.ndarray

    def least_missed(self, cost: np.ndarray) -> np.ndarray:
        """The kept members, by how much the loss would rise without each, for its `cost`."""
        rises = self.weights[self.kept] ** 2 / np.linalg.inv(self.hessian).diagonal()
        return self.kept[np.argsort(rises / cost[self.kept], kind="stable")]


def promising_mixtures(pool: BlendPool, rng: np.random.Generator) -> list[Mixture]:
    """Blends within the bounds, from the cheapest to the best. Empty if no member is of use."""
    likelihood = likelihood_of(pool)
    search = _Search(likelihood.for_search(rng), pool)
    found = _thinned(search.run(), pool.cost)
    if search.likelihood is not likelihood:
        exact = _Search(likelihood, pool)
        found = [exact.fit(one.kept, one.weights) for one in found]
        # All the rows may find a use for members that the sample could not.
        whole = exact.fit(pool.distinct, found[-1].weights if found else None)
        found += [whole] if pool.allows(whole.kept) else []
    return [likelihood.mixture(one.weights) for one in found if len(one.kept)]


def _thinned(front: list[_Fitted], cost: np.ndarray) -> list[_Fitted]:
    """Drop the blends whose two neighbours are closest in cost. The two ends stay."""
    while len(front) > MOST_BLENDS:
        costs = np.array([cost[one.kept].sum() for one in front])
        del front[1 + np.argmax(costs[:-2] / costs[2:])]
    return front


def _with_overhead(cost: np.ndarray, fitted: _Fitted) -> np.ndarray:
    return cost + (OVERHEAD * cost[fitted.kept].sum() or 1.0)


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
            start = np.full(len(members), 1 / len(members))
            if near is not None and near[members].any():
                start = near[members] * near.sum() / near[members].sum()
            own, at_best = minimise(partial(self.likelihood.expand, members), start, TOLERANCE)
            weights = np.zeros(self._pool.n_members)
            weights[members] = own
            hessian = at_best.hessian[np.ix_(own > 0, own > 0)]
            slopes = at_best.gradient / np.sqrt(at_best.hessian.diagonal())
            spares = members[own == 0][np.argsort(slopes[own == 0], kind="stable")]
            self._seen[key] = _Fitted(weights, members[own > 0], spares, at_best.value, hessian)
        return self._seen[key]

    def _descend(self, members: np.ndarray, cost: np.ndarray) -> None:
        """Drop the member that is missed least for its cost, and fit again, down to one."""
        fitted = self.fit(members)
        cost = _with_overhead(cost, fitted)
        while (count := len(fitted.kept)) > 1:
            dropped = fitted.least_missed(cost)[: count // 6 if count > ONE_BY_ONE else 1]
            members = np.union1d(np.setdiff1d(fitted.kept, dropped), fitted.spares[:SPARES])
            fitted = self.fit(members, fitted.weights)

    def _try_neighbours(self, best: _Fitted) -> None:
        """Trade one member for one, one for several, and several for one, within the bounds."""
        pool = self._pool
        outside = np.setdiff1d(pool.distinct, best.kept)
        for rest in (best.kept, *(best.kept[best.kept != member] for member in best.kept)):
            weights = self.fit(rest, best.weights).weights if len(rest) else 0 * best.weights
            wanted = self._newcomers(rest, weights, outside)
            for newcomer in wanted[pool.may_join(rest)[wanted]][:NEWCOMERS]:
                self._fill(self.fit(np.union1d(rest, [newcomer]), weights), outside)
        for newcomer in self._newcomers(best.kept, best.weights, outside)[:NEWCOMERS]:
            for cost in (pool.cost, np.ones(pool.n_members)):
                self._make_room(best, newcomer, cost)

    def _newcomers(self, kept: np.ndarray, weights: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """Those of `outside` that would help the `kept`, the most promising first."""
        members = np.concatenate([kept, np.setdiff1d(outside, kept)])
        here = self.likelihood.expand(members, weights[members])
        inside = len(kept)
        shared = here.hessian[:inside]
        explained = shared * np.linalg.solve(shared[:, :inside], shared)
        curvature = (here.hessian.diagonal() - explained.sum(axis=0)).clip(TOLERANCE)
        slopes = (here.gradient / np.sqrt(curvature))[inside:]
        return members[inside:][np.argsort(slopes, kind="stable")[: np.count_nonzero(slopes < 0)]]

    def _fill(self, fitted: _Fitted, outside: np.ndarray) -> None:
        """Add the most helpful of `outside` while the bounds allow."""
        while len(outside := outside[self._pool.may_join(fitted.kept)[outside]]):
            if not len(wanted := self._newcomers(fitted.kept, fitted.weights, outside)):
                return
            fitted = self.fit(np.union1d(fitted.kept, wanted[:1]), fitted.weights)
            outside = wanted[1:]

    def _make_room(self, fitted: _Fitted, newcomer: int, cost: np.ndarray) -> None:
        """Add it, and drop the others that are missed least until the bounds hold."""
        cost = _with_overhead(cost, fitted)
        fitted = self.fit(np.union1d(fitted.kept, [newcomer]), fitted.weights)
        while not self._pool.allows(fitted.kept):
            order = fitted.least_missed(cost)
            fitted = self.fit(
                np.sort(np.append(order[order != newcomer][1:], newcomer)), fitted.weights
            )

    def _front(self) -> list[_Fitted]:
        pool = self._pool
        allowed = [one for one in self._seen.values() if len(one.kept) and pool.allows(one.kept)]
        front: list[_Fitted] = []
        for one in sorted(allowed, key=lambda one: (pool.cost[one.kept].sum(), one.value)):
            if not front or one.value < front[-1].value - TOLERANCE:
                front.append(one)
        return front
