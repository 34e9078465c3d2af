"""What a blending method is given, and what it gives back."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from workflow_lib.blending.mixtures import Mixture
from workflow_lib.core.metric import Answers, Metric
from workflow_lib.metrics import METRICS

COST_ROUNDING = 1e-12
"""Costs of 0.1 and 0.2 fit within 0.3."""


def loss_of(metric: Metric, score: float) -> float:
    """Lower is better. Our own scores are at best 1 and count down from it; others are negated."""
    is_ours = METRICS.get(metric.name) is metric
    return float(1 - score if metric.higher_is_better and is_ours else metric.as_loss(score))


def loss_name(metric: Metric) -> str:
    if not metric.higher_is_better:
        return metric.label
    return f"1 - {metric.label}" if loss_of(metric, 0) else f"negated {metric.label}"


def answers_of(predicted: np.ndarray, y: np.ndarray, positive: int) -> Answers:
    """From probabilities, (rows, classes), or numbers, (rows,). Ties go to the first class."""
    if predicted.ndim == 1:
        return Answers(y, predicted)
    return Answers(y, predicted.argmax(axis=1), predicted, positive)


@dataclass(frozen=True, eq=False)
class BlendPool:
    """Checked predictions on rows that the members were not fitted on. It holds no test rows.

    Attributes
    ----------
    predictions : (members, rows, classes), or (members, rows) for numbers
    y : (rows,)
        Class codes from 0, or numbers.
    cost : (members,)
        All 1 unless `has_costs`.
    size, max_cost
        The bounds on the kept members, or None.
    positive : int
        The code of the class that a metric of two classes looks for.
    """

    names: list[Hashable]
    predictions: np.ndarray
    y: np.ndarray
    metric: Metric
    cost: np.ndarray
    has_costs: bool = False
    size: int | None = None
    max_cost: float | None = None
    positive: int = 1

    def __post_init__(self) -> None:
        for array in (self.predictions, self.y, self.cost):
            array.setflags(write=False)

    @property
    def n_members(self) -> int:
        return len(self.names)

    @property
    def is_regression(self) -> bool:
        return self.predictions.ndim == 2

    @property
    def is_bounded(self) -> bool:
        return self.size is not None or self.max_cost is not None

    def allows(self, members: Sequence[int] | np.ndarray) -> bool:
        """Whether the members at these positions are within the bounds."""
        return self._fits(len(members), self.cost[members].sum()).item()

    def may_join(self, kept: np.ndarray) -> np.ndarray:
        """(members,) bool: those that are among `kept`, or that the bounds let join them."""
        allowed = self._fits(len(kept) + 1, self.cost[kept].sum() + self.cost)
        allowed[kept] = True
        return allowed

    def _fits(self, count: int, cost: np.ndarray) -> np.ndarray:
        most = np.inf if self.max_cost is None else self.max_cost * (1 + COST_ROUNDING)
        return np.asarray((cost <= most) & (count <= (self.size or count)))

    def loss(self, weights: np.ndarray) -> float:
        """The loss of the mean with these weights, (members,), which need not sum to 1."""
        weights = np.asarray(weights, dtype=float)
        return self.loss_of(np.tensordot(weights / weights.sum(), self.predictions, 1))

    def loss_of(self, predicted: np.ndarray) -> float:
        """The loss of one prediction for these rows. It is infinite where it is undefined."""
        score = (self.metric.quick or self.metric.function)(self.answers(predicted))
        return np.inf if np.isnan(score) else loss_of(self.metric, score)

    def answers(self, predicted: np.ndarray) -> Answers:
        return answers_of(predicted, self.y, self.positive)

    def of_rows(self, rows: np.ndarray) -> "BlendPool":
        return replace(self, predictions=self.predictions.take(rows, axis=1), y=self.y[rows])

    def of_members(self, members: np.ndarray) -> "BlendPool":
        return replace(
            self,
            names=[self.names[member] for member in members],
            predictions=self.predictions[members],
            cost=self.cost[members],
        )

    @cached_property
    def distinct(self) -> np.ndarray:
        """The positions of the members that fit the bounds, with only the cheapest of equals."""
        by_sum: dict[float, list[int]] = {}
        allowed = self.may_join(np.arange(0))
        for member in np.argsort(self.cost, kind="stable"):
            own = self.predictions[member]
            alike = by_sum.setdefault(float(np.square(own).sum()), [])
            if allowed[member] and not any(np.array_equal(own, self.predictions[m]) for m in alike):
                alike.append(int(member))
        return np.sort([member for alike in by_sum.values() for member in alike])


@dataclass(frozen=True)
class Tried:
    """A blend, with its loss on the pool's rows and its members' summed cost."""

    mixture: Mixture
    loss: float
    cost: float

    @classmethod
    def on(cls, pool: BlendPool, mixture: Mixture, loss: float | None = None) -> "Tried":
        if loss is None:
            loss = pool.loss_of(mixture.predict(pool.predictions))
        return cls(mixture, float(loss), float(pool.cost[mixture.kept].sum()))


@dataclass(frozen=True)
class Proposal:
    """A method's blend, why it is that one, and the others that it met within the bounds."""

    chosen: Tried
    reason: str
    others: list[Tried] = field(default_factory=list)


def front_of(blends: Sequence[Tried]) -> list[Tried]:
    """Those that no other beats or equals in both cost and loss, the cheapest first.

    Of two that are equal in both, up to rounding, the first stays.
    """

    def rounded(one: Tried) -> float:
        return float(f"{one.loss:.12g}")

    front: list[Tried] = []
    for one in sorted(blends, key=lambda one: (one.cost, rounded(one))):
        if not front or rounded(one) < rounded(front[-1]):
            front.append(one)
    return front
