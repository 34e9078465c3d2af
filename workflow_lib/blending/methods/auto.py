"""Our default: calibrated weights, on the members that are worth their cost."""

from dataclasses import replace
from itertools import filterfalse

import numpy as np

from workflow_lib.blending.additions import single_members
from workflow_lib.blending.methods.caruana import caruana
from workflow_lib.blending.methods.subsets import promising_mixtures
from workflow_lib.blending.mixtures import LogPooling, Mixture
from workflow_lib.blending.pool import BlendPool, Proposal, Tried, front_of
from workflow_lib.metrics import METRICS

PRICE = 0.12
"""The dearest blend's whole cost is worth this share of the loss. Chosen on the development tasks
of benchmarks/blending-study.yaml."""

NEGLIGIBLE = 0.002
"""Enough rows tell any two blends apart. A rise of the loss by less than this share is none."""

TILTS = (0.0, 0.25, 0.5, 0.75, 1.0)
BUDGET_SHARES = (1 / 2, 1 / 4, 1 / 8)


def auto(pool: BlendPool, rng: np.random.Generator) -> Proposal:
    """Fit weights to a smooth loss, drop members by their cost, and choose on the front.

    The weights minimise the log loss or the squared error, which overfits less than a search on
    the metric. If `caruana`, which does search on the metric, is still clearly better, its blends
    are taken. With costs and no bound, the choice is the best trade of loss for cost among the
    blends that cannot be told from the best. Otherwise it is the best. Ties go to the cheaper.
    """
    greedy = caruana(pool, rng)
    mixtures = _tilted(promising_mixtures(pool, rng), pool)
    tried = [*(Tried.on(pool, one) for one in mixtures), *single_members(pool)]
    front = front_of(tried)
    if _Yardstick(greedy.chosen, pool).clearly_beats(front[-1]):
        tried = front = _greedy_front(greedy, pool, rng)
        guides = np.array([one.loss for one in front])
        origin = "Greedy selection on the metric did clearly better than fitted weights. "
    else:
        guides = np.array([_smooth_loss(one, pool) for one in front])
        origin = ""
    if pool.is_bounded or not pool.has_costs:
        best = int(np.argmin(guides))
        where = " within the bounds" if pool.is_bounded else ", as no costs were given"
        return Proposal(front[best], f"{origin}It is the best blend found{where}.", front[:best])
    price = PRICE * abs(guides.min()) / (max(one.cost for one in tried) or 1)
    trades = guides + price * np.array([one.cost for one in front])
    in_order = (front[place] for place in np.argsort(trades, kind="stable"))
    chosen = next(filterfalse(_Yardstick(front[-1], pool).clearly_beats, in_order))
    return Proposal(chosen, origin + _trade_in_words(chosen, front[-1]), front)


def _tilted(mixtures: list[Mixture], pool: BlendPool) -> list[Mixture]:
    """A metric of labels, such as F1, may want a rare class named before it is the likeliest."""
    if not mixtures or not isinstance(plain := mixtures[-1].pooling, LogPooling):
        return mixtures
    if pool.metric.needs_probabilities or pool.metric is METRICS["error"]:
        return mixtures
    poolings = [replace(plain, tilt=tilt) for tilt in TILTS]
    losses = [Tried.on(pool, replace(mixtures[-1], pooling=one)).loss for one in poolings]
    return [replace(mixture, pooling=poolings[np.argmin(losses)]) for mixture in mixtures]


def _smooth_loss(one: Tried, pool: BlendPool) -> float:
    smooth = METRICS["rmse" if pool.is_regression else "log_loss"]
    if pool.metric is smooth:
        return one.loss
    mixture = one.mixture
    if isinstance(mixture.pooling, LogPooling):
        mixture = replace(mixture, pooling=replace(mixture.pooling, tilt=0.0))
    return smooth.loss(pool.answers(mixture.predict(pool.predictions)))


def _greedy_front(greedy: Proposal, pool: BlendPool, rng: np.random.Generator) -> list[Tried]:
    proposals = [greedy]
    for share in BUDGET_SHARES if pool.has_costs else ():
        if (budget := share * greedy.chosen.cost) >= pool.cost.min():
            proposals.append(caruana(replace(pool, max_cost=budget), rng))
    return front_of([one for each in proposals for one in (each.chosen, *each.others)])


class _Yardstick:
    """A blend that others are compared with, row by row."""

    def __init__(self, blend: Tried, pool: BlendPool) -> None:
        self._loss = blend.loss
        self._pool = pool
        self._answers = pool.answers(blend.mixture.predict(pool.predictions))

    def clearly_beats(self, other: Tried) -> bool:
        """Whether the 95% interval of the difference shows that `other` is worse."""
        if other.loss <= self._loss + NEGLIGIBLE * abs(self._loss):
            return False
        metric = self._pool.metric
        answers = self._pool.answers(other.mixture.predict(self._pool.predictions))
        return bool(metric.as_loss(np.array(metric.interval(answers, self._answers))).min() > 0)


def _trade_in_words(chosen: Tried, best: Tried) -> str:
    if chosen is best:
        return "It is the best blend found, and no cheaper one is worth what it loses."
    return (
        f"It costs {chosen.cost / best.cost:.0%} as much as the best blend found, whose loss of "
        f"{best.loss:.4g} cannot be told from its own on these rows."
    )
