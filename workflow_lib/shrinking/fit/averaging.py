"""Regrowing a forest: a few new trees whose mean comes near the targets.

The trees are improved in turn, each on what the others leave unexplained. A classifier's leaves
hold probabilities, so the forest does too on any input. Its loss is the squared distance to the
targets, plus a term that is steep where two classes nearly tie. Both are least at the targets.
"""

from dataclasses import replace

import numpy as np

from workflow_lib.core.compiled import helper, kernel
from workflow_lib.shrinking.fit.base import Budget
from workflow_lib.shrinking.fit.growing import Grown, grow
from workflow_lib.shrinking.fit.kernels import (
    add_leaf_values,
    compact,
    expanded,
    leaf_sums,
    project,
)
from workflow_lib.shrinking.fit.resplitting import resplit
from workflow_lib.shrinking.progress import progress
from workflow_lib.shrinking.targets.distillation import Targets
from workflow_lib.trees.form import TreeSum

PLANS = {1_500_000: "gsgsgsss", 5_000_000: "gsgs", np.inf: "gs"}
"""The turns, by trees times rows: `g` grows each tree afresh, and `s` improves its splits."""

FOCUS, SHARPNESS = 3.0, 5.0
"""The weight of the loss at a tie, and how fast that fades with the margin."""

REACH = 0.2
"""How far a row's value in a tree is expected to move when the splits are improved."""

FIRST_STEP = 0.5
"""The share of what is unexplained that a regression tree takes in the first turn."""

VALUE_BITS = 10


def averaged(
    full: TreeSum,
    targets: Targets,
    budget: Budget,
    focus: float,
    limits: tuple[float, float] | None,
) -> TreeSum:
    """The trees have equal shares of the leaves. With `focus` 0, all probabilities count alike."""
    count = budget.rounds or tree_count(budget, full.classes is None)
    leaves, fit = max(budget.leaves_of(count), 2 * count), _Fit(full, targets, count, focus)
    fit.limits = limits or (-np.inf, np.inf)
    plan = next(plan for most, plan in PLANS.items() if count * len(targets.codes) <= most)
    steps = [(turn, slot) for turn in plan for slot in range(count)]
    for turn, slot in progress(steps, "Growing trees"):
        fit.improve(slot, (leaves + slot) // count if turn == "g" else None)
    spread = None if full.classes is not None else fit.wanted.std()
    trees = [
        replace(
            grown.tree,
            values=expanded(_rounded(grown.tree.values, spread).clip(*fit.limits), len(full.base)),
        )
        for grown in fit.grown.values()
    ]
    return replace(full, trees=trees, base=0 * full.base)


def tree_count(budget: Budget, regression: bool) -> int:
    """Five trees for a hundred leaves, and slowly more. Free leaves can use twice as many."""
    count = (1 + regression) * min(5 * (budget.leaves / 100) ** 0.4, 16)
    return max(min(round(count), int(budget.leaves / (3 + 2 * budget.tree_cost))), 1)


class _Fit:
    """The trees so far, and for each row the `total` of their values."""

    def __init__(self, full: TreeSum, targets: Targets, count: int, focus: float) -> None:
        self.targets, self.count, self.monotonic = targets, count, full.monotonic
        self.classifies = full.classes is not None
        self.focus = focus if len(full.base) > 1 else 0.0
        self.wanted = compact(targets.answers)
        self.limits = (-np.inf, np.inf)
        self.grown: dict[int, Grown] = {}
        self.total = np.zeros_like(self.wanted)

    def improve(self, slot: int, n_leaves: int | None) -> None:
        """Grow a tree of `n_leaves`, or with None improve the splits and leaves that it has."""
        own, old = np.zeros_like(self.total), self.grown.pop(slot, None)
        if old:
            add_leaf_values(own, old.leaves, old.tree.values)
            self.total -= own
        count, weights = len(self.grown) + 1, self.targets.weights.copy()
        aims = count * self.wanted - self.total
        if count < self.count and not self.classifies:  # Boosting, with the mean in later trees.
            mean = self.wanted.mean()
            aims = mean + FIRST_STEP * (aims - mean + (self.count - count) * (self.wanted - mean))
        if self.focus:
            reach = 1.0 if n_leaves else REACH
            add_focus(aims, weights, self.wanted, self.total, own, count, self.focus, reach)
        rows = self.targets.bins, self.targets.codes, aims, weights
        if n_leaves:
            new = grow(
                *rows,
                n_leaves,
                probabilities=self.classifies,
                monotonic=self.monotonic,
                limits=self.limits,
            )
        else:
            assert old
            # A moved split would void the bounds that keep a tree monotonic.
            new = old if self.monotonic.any() else Grown(*resplit(old.tree, *rows), old.bounds)
            new = self._refitted(new, aims, weights)
        self.grown[slot] = new
        add_leaf_values(self.total, new.leaves, new.tree.values)

    def _refitted(self, grown: Grown, aims: np.ndarray, weights: np.ndarray) -> Grown:
        """A leaf's present value counts as one row, so an empty leaf keeps it."""
        values, weights = grown.tree.values, weights[:, None]
        sums = leaf_sums(aims * weights, grown.leaves, len(values))
        values = (sums + values) / (leaf_sums(weights, grown.leaves, len(values)) + 1)
        if self.classifies:
            project(values)
        values[:, 0] = np.clip(values[:, 0], grown.bounds[:, 0], grown.bounds[:, 1])
        return replace(grown, tree=replace(grown.tree, values=values))


def _rounded(values: np.ndarray, spread: float | None) -> np.ndarray:
    """Short binary fractions, which compress: of the targets' `spread`, or with None of 1."""
    step = np.ldexp(1.0, np.frexp(0.5 if spread is None else spread)[1] - VALUE_BITS)
    # Rounding the running sums keeps a leaf's probabilities adding up to 1.
    return np.diff(np.round(np.cumsum(values, axis=1) / step) * step, axis=1, prepend=0)


@kernel
def add_focus(
    aims: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
    others: np.ndarray,
    own: np.ndarray,
    count: int,
    focus: float,
    reach: float,
) -> None:
    """Add the loss at ties to one tree's least-squares problem, in place.

    A margin is half the lead of the row's wanted class over its nearest rival. The loss's slope is
    `focus` times `_squashed(margin) - _squashed(wanted margin)`. That is taken as straight over the
    margins within `reach` of the tree's `own`. `others` sums the other `count - 1` trees.
    """
    for row in range(len(aims)):
        first = second = 0
        if aims.shape[1] == 1:
            goal, now = wanted[row, 0] - 0.5, own[row, 0] - 0.5
            held = others[row, 0] - (count - 1) / 2
        else:
            first, best = wanted[row].argmax(), -1.0
            for code in range(aims.shape[1]):
                rival = others[row, code] + own[row, code] + wanted[row, code]
                if code != first and rival > best:
                    second, best = code, rival
            goal = (wanted[row, first] - wanted[row, second]) / 2
            held = (others[row, first] - others[row, second]) / 2
            now = (own[row, first] - own[row, second]) / 2
        low, high = (held + max(now - reach, -0.5)) / count, (held + min(now + reach, 0.5)) / count
        slope = (_squashed(high) - _squashed(low)) / (high - low)
        bend = _squashed(goal) - _squashed(low) - slope * (goal - low)
        shift = count * focus * bend / (1 + focus * slope)
        weights[row] *= 1 + focus * slope
        aims[row, first] += shift
        if aims.shape[1] > 1:
            aims[row, second] -= shift


@helper
def _squashed(margin: float) -> float:
    return 0.5 * SHARPNESS * margin / np.sqrt(1 + (SHARPNESS * margin) ** 2)
