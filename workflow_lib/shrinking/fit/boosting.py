"""A few rounds of new trees whose sum comes near the targets.

The loss is the one that belongs to the link: cross-entropy for probabilities, Poisson deviance
behind an exponential, and otherwise squared error. It needs no objective, since the teacher's
answers already hold its quantile, class weights and the like.
"""

from dataclasses import dataclass, replace

import numpy as np

from workflow_lib.shrinking.fit.base import Budget, Effort
from workflow_lib.shrinking.fit.binned_tree import BinnedTree
from workflow_lib.shrinking.fit.growing import LeafRules, TreeGrower
from workflow_lib.shrinking.fit.link_loss import TINY, LinkLoss
from workflow_lib.shrinking.progress import progress
from workflow_lib.shrinking.targets.distillation import Targets
from workflow_lib.trees.form import Tree, TreeSum

LEAST_TURNS = 3
MOST_TURNS = 8
GROWN_TREES = 90
"""How often all trees are grown: more often if they are few, until that many have been grown."""

HURRIED_TURNS = {Effort.TO_WEIGH: 1, Effort.TO_REHEARSE: LEAST_TURNS}

SWEEPS = 2
"""How often all leaves are refitted after each turn."""

PRIOR = 1.0
"""The weight that holds a leaf at its present value."""

SIZE_POWER = 0.4
"""A tree's share of the leaves grows with this power of the variance that it last explained."""

ROUNDS = 0.7
"""The rounds are this many times the root of each output's leaves."""


@dataclass(frozen=True)
class Boosting:
    outline: TreeSum

    def fitted(self, targets: Targets, budget: Budget) -> TreeSum:
        """Each tree in turn is grown afresh, by a Newton step on what the others leave over."""
        width = len(self.outline.base)
        most = max(min(budget.most_trees // width, self.outline.n_rounds or np.inf), 1)
        rounds = budget.rounds or int(np.clip(ROUNDS * (budget.leaves / width) ** 0.5, 1, most))
        count = rounds * width
        spare = max(budget.leaves_of(count) - 2 * count, 0)
        n_turns = min(max(GROWN_TREES // count, LEAST_TURNS), MOST_TURNS)
        n_turns = HURRIED_TURNS.get(budget.effort, n_turns)
        total = _Sum(self.outline, targets)
        worth = np.ones(count)
        sweeps = 0 if budget.effort is Effort.TO_WEIGH else SWEEPS
        for step in progress(range(n_turns * count), "Growing trees"):
            if step % count == 0:
                sizes = _sizes(worth, spare, budget.largest_tree)
            total.regrow(step % count, sizes[step % count], step)
            for _ in range(sweeps if (step + 1) % count == 0 else 0):
                worth = np.array([total.refit(slot) for slot in range(count)])
        return replace(self.outline, trees=total.trees(), base=total.loss.base)


def _sizes(worth: np.ndarray, spare: int, largest: int | None) -> np.ndarray:
    """Each tree's leaves: two, and a share of the `spare` ones."""
    shares = (worth + TINY) ** SIZE_POWER
    for _ in range(20 if largest else 0):  # What a full tree cannot take goes to the others.
        shares = shares.clip(max=shares.sum() * max((largest or 0) - 4, 1) / max(spare, 1))
    ends = np.cumsum([0, *shares])
    sizes = 2 + np.diff(np.floor(spare * (ends / ends[-1]))).astype(int)
    return np.minimum(sizes, largest) if largest else sizes


class _Sum:
    """The trees so far. Slots go through the outputs, round after round."""

    def __init__(self, outline: TreeSum, targets: Targets) -> None:
        self.loss = LinkLoss(outline, targets)
        self._outline = outline
        self._rows = targets.rows
        self._width = len(outline.base)
        self._grower = TreeGrower(targets.rows, outline)
        self._grown: dict[int, BinnedTree] = {}

    def regrow(self, slot: int, n_leaves: int, draw: int) -> None:
        output, old = slot % self._width, self._grown.get(slot)
        aims, weights = self.loss.newton(output, old, draw)
        tree = self._grower.grow(aims, weights, n_leaves, LeafRules(prior=PRIOR))
        if old is not None:
            self.loss.add(output, -old.values[:, 0], old.leaves)
        self.loss.add(output, tree.values[:, 0].copy(), tree.leaves)
        self._grown[slot] = tree

    def refit(self, slot: int) -> float:
        """Take a Newton step on each leaf of a tree, within its monotonic bounds.

        Returns the sum of squares that the tree explains.
        """
        tree, output = self._grown[slot], slot % self._width
        values = tree.values[:, 0]
        pull, weights = self.loss.newton_by_leaf(output, tree)
        new = np.clip(values + pull / (weights + PRIOR), tree.bounds[:, 0], tree.bounds[:, 1])
        self.loss.add(output, new - values, tree.leaves)
        values[:] = new
        return weights @ (new - weights @ new / weights.sum()) ** 2

    def trees(self) -> list[Tree]:
        bins, n_categories = self._rows.bins, self._outline.n_categories
        return [
            replace(
                grown.as_tree(bins, n_categories),
                values=self.loss.unit * grown.values,
                output=slot % self._width,
            )
            for slot, grown in self._grown.items()
        ]
