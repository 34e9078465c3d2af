"""The loss of a mean after one more member joins it, for every member at once.

A greedy search spends all its time here, so the usual metrics each have a short cut.
"""

from typing import Protocol

import numpy as np

from workflow_lib.blending.mixtures import Mixture
from workflow_lib.blending.pool import BlendPool, Tried
from workflow_lib.core.compiled import kernel
from workflow_lib.metrics import METRICS

TINY = float(np.finfo(float).eps)
"""Where the log loss clips a probability."""

LANES = 64
DEPTH = 16
"""So many factors of at least `TINY` cannot underflow."""

CHUNK_VALUES = 2**20


class Additions(Protocol):
    def losses(self, counts: np.ndarray) -> np.ndarray:
        """(members,): each member's loss, were it added to a mean of `counts`, (members,)."""


def additions_for(pool: BlendPool) -> Additions:
    if pool.metric is METRICS["log_loss"]:
        return _LogLosses(pool)
    if pool.metric is METRICS["rmse"] or pool.metric is METRICS["brier"]:
        return _SquaredErrors(pool)
    if pool.metric is METRICS["roc_auc"] and np.ptp(pool.y):
        return _RankLosses(pool)
    return _AnyLosses(pool)


def single_members(pool: BlendPool, losses: np.ndarray | None = None) -> list[Tried]:
    """Each member that fits the bounds, alone. The best is first; ties go to the cheaper."""
    if losses is None:
        losses = additions_for(pool).losses(np.zeros(pool.n_members, dtype=int))
    allowed = pool.may_join(np.arange(0))
    best, *others = (
        Tried.on(pool, Mixture.of_one(member, pool.n_members), losses[member])
        for member in np.lexsort((pool.cost, losses))
        if allowed[member]
    )
    # A short cut's loss may be off in the eighth digit, and the best one's may be reported.
    return [Tried.on(pool, best.mixture), *others]


def true_class_shares(pool: BlendPool, dtype: type[np.floating] = np.float64) -> np.ndarray:
    """(members, rows): the probability that each member gives to each row's class."""
    n_members, n_rows, n_classes = pool.predictions.shape
    places = np.arange(n_rows) * n_classes + pool.y
    shares = np.empty((n_members, n_rows), dtype=dtype)
    for member, own in enumerate(pool.predictions):
        shares[member] = own.take(places)
    return shares


def error_products(pool: BlendPool) -> np.ndarray:
    """(members, members): for weights w that sum to 1, the mean squared error is w' this w."""
    products = np.zeros((pool.n_members, pool.n_members))
    step = max(CHUNK_VALUES // pool.predictions[:, 0].size, 256)
    for start in range(0, len(pool.y), step):
        part = pool.predictions[:, start : start + step]
        truth = pool.y[start : start + step]
        if not pool.is_regression:
            truth = truth[:, None] == np.arange(part.shape[2])
        errors = (part - truth).reshape(pool.n_members, -1)
        products += errors @ errors.T
    return products / len(pool.y)


class _RunningTotal:
    """The sum of `values`, members first, by counts that change in a few places at a time."""

    def __init__(self, values: np.ndarray) -> None:
        self._values = values
        self._counts = np.zeros(len(values), dtype=int)
        self._total = np.zeros(values.shape[1:])

    def at(self, counts: np.ndarray) -> np.ndarray:
        change = counts - self._counts
        for member in np.flatnonzero(change):
            self._total += change[member] * self._values[member]
        self._counts = counts.copy()
        return self._total


class _AnyLosses:
    def __init__(self, pool: BlendPool) -> None:
        self._pool = pool
        self._total = _RunningTotal(pool.predictions)

    def losses(self, counts: np.ndarray) -> np.ndarray:
        total = self._total.at(counts)
        count = counts.sum() + 1
        return np.array([self._pool.loss_of((total + p) / count) for p in self._pool.predictions])


class _SquaredErrors:
    def __init__(self, pool: BlendPool) -> None:
        self._pool = pool
        self._products = error_products(pool)

    def losses(self, counts: np.ndarray) -> np.ndarray:
        shared = self._products @ counts
        summed = counts @ shared + 2 * shared + self._products.diagonal()
        squares = summed.clip(0) / (counts.sum() + 1) ** 2
        if self._pool.is_regression:
            return np.sqrt(squares)
        return squares / 2 if self._pool.predictions.shape[2] == 2 else squares


class _LogLosses:
    def __init__(self, pool: BlendPool) -> None:
        # A round is as quick as memory can deliver these, so they are held in single precision.
        self._shares = true_class_shares(pool, np.float32)
        self._total = _RunningTotal(self._shares)

    def losses(self, counts: np.ndarray) -> np.ndarray:
        count = counts.sum() + 1
        sums = np.empty(len(counts))
        _sum_logarithms(self._shares, self._total.at(counts), 1 / count, sums)
        return -sums / self._shares.shape[1]


@kernel
def _sum_logarithms(shares: np.ndarray, total: np.ndarray, scale: float, sums: np.ndarray) -> None:
    """For each member, the sum over the rows of log((total + share) * scale), clipped at `TINY`.

    It multiplies the rows and takes few logarithms. Moving the products' binary exponents to a
    counter now and then keeps them in range.
    """
    n_rows = len(total)
    whole = n_rows - n_rows % (LANES * DEPTH)
    products = np.empty(LANES)
    bits = products.view(np.int64)
    for member in range(len(shares)):
        products[:] = 1.0
        exponent = 0
        for block in range(0, whole, LANES * DEPTH):
            for start in range(block, block + LANES * DEPTH, LANES):
                own = shares[member, start : start + LANES]
                others = total[start : start + LANES]
                for lane in range(len(own)):
                    products[lane] *= max((others[lane] + own[lane]) * scale, TINY)
            for lane in range(LANES):
                excess = (bits[lane] >> 52) - 1023
                exponent += excess
                bits[lane] -= excess << 52
        for row in range(whole, n_rows):
            products[row % LANES] *= max((total[row] + shares[member, row]) * scale, TINY)
        summed = exponent * np.log(2.0)
        for lane in range(LANES):
            summed += np.log(products[lane])
        sums[member] = summed


class _RankLosses:
    """One less the ROC AUC. Sorting values is many times quicker than ranking them."""

    def __init__(self, pool: BlendPool) -> None:
        self._classes = []
        for code in pool.answers(pool.predictions[0]).judged_classes:
            in_order = np.argsort(pool.y != code, kind="stable")
            scores = pool.predictions[:, :, code].take(in_order, axis=1)
            self._classes.append((scores, np.count_nonzero(pool.y == code), _RunningTotal(scores)))

    def losses(self, counts: np.ndarray) -> np.ndarray:
        losses = np.zeros(len(counts))
        for scores, n_positive, running in self._classes:
            total = running.at(counts)
            for member, own in enumerate(scores):
                mean = (total + own) / (counts.sum() + 1)
                positives = mean[:n_positive]
                negatives = mean[n_positive:]
                positives.sort()
                negatives.sort()
                losses[member] += 1 - _share_of_ordered_pairs(positives, negatives)
        return losses / len(self._classes)


@kernel
def _share_of_ordered_pairs(positives: np.ndarray, negatives: np.ndarray) -> float:
    """Both are sorted. A tie counts half."""
    below = 0
    not_above = 0
    doubled = 0
    for score in positives:
        while below < len(negatives) and negatives[below] < score:
            below += 1
        not_above = max(not_above, below)
        while not_above < len(negatives) and negatives[not_above] <= score:
            not_above += 1
        doubled += below + not_above
    return doubled / (2 * len(positives) * len(negatives))
