"""Keeping some of a forest's own trees, with leaves refitted so that their mean is near targets.

For k trees with leaf values v, the loss is

    sum over rows |k target - sum of the row's k leaf values|² + PRIOR_ROWS |v - original v|²,

and a classifier's leaves hold probabilities, so the forest does too on any input. With the other
trees held fixed, a leaf's best value is the projection of a mean onto the probabilities.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workflow_lib.core.seeds import draw_seed
from workflow_lib.pools.synthetic import MOST_UNMIXED
from workflow_lib.shrinking.fit.averaging import tree_count
from workflow_lib.shrinking.fit.base import Budget
from workflow_lib.shrinking.fit.cutting import cut, merged_where_alike
from workflow_lib.shrinking.fit.kernels import (
    add_leaf_values,
    compact,
    expanded,
    leaf_sums,
    mean_probabilities,
    project,
)
from workflow_lib.shrinking.options import Means, Options
from workflow_lib.shrinking.targets.distillation import MOST_TARGET_CELLS
from workflow_lib.shrinking.targets.parents import Parents
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.shrinking.teachers.tree_teacher import TreeTeacher
from workflow_lib.trees.form import TreeSum
from workflow_lib.trees.routing import route

LEAST_ROWS = 20_000
ROWS_PER_LEAF = 30
MOST_LEAVES_STORED = 300_000_000  # Four bytes each.

PRIOR_ROWS = 3.0
"""A leaf's original value counts as this many synthetic rows."""

SWEEPS = 12
CUTS = 4
REFITS_PER_STEP = 8

MERGE_WITHIN = 0.05
"""Leaves under one node that differ by no more than this in any class become one."""


class OwnTrees:
    """A growing set of trees. The first k chosen do not depend on how many more are asked for.

    Attributes
    ----------
    leaves, targets : (trees, synthetic rows), (synthetic rows, compact outputs)
    """

    def __init__(self, teacher: Teacher, options: Options, rng: np.random.Generator) -> None:
        assert isinstance(teacher, TreeTeacher)
        self._full = teacher.outline
        self._limits = teacher.answer_range or (-np.inf, np.inf)
        trees, width = self._full.trees, len(self._full.base)
        # New leaf values would break a promise of monotonic predictions.
        self.spends_leaves = options.means is Means.REFIT and not self._full.monotonic.any()
        self._refit = self.spends_leaves and (self._full.classes is None or width > 1)
        count = LEAST_ROWS + ROWS_PER_LEAF * teacher.n_leaves // len(trees)
        count = min(count, MOST_LEAVES_STORED // len(trees), MOST_TARGET_CELLS // width)
        parents = Parents(teacher, count, rng)
        pairs = parents.draw(count, MOST_UNMIXED, rng)
        reached = [
            route(teacher.narrow.trees, rows, teacher.threads) for rows in parents.mixed(pairs, rng)
        ]
        self.leaves = np.hstack(reached)
        self.targets = mean_probabilities(trees, self.leaves)
        if parents.advice is not None:
            answers = expanded(self.targets, width)
            self.targets = compact(parents.advice.targets(answers, pairs, np.ones(count, bool)))

        self._rng = np.random.default_rng(draw_seed(rng))
        self._original = [compact(tree.values) for tree in trees]
        self._counts = [
            np.bincount(found, minlength=len(tree.values))[:, None].astype(float)
            for tree, found in zip(trees, self.leaves, strict=True)
        ]
        self._chosen: list[int] = []
        self._values: dict[int, np.ndarray] = {}  # The longest without a refit comes first.
        self._residual = np.zeros_like(self.targets)

    @staticmethod
    def suits(teacher: Teacher, options: Options) -> bool:
        return teacher.outline.averaged

    def within(self, budget: Budget) -> TreeSum:
        whole_trees = budget.rounds and budget.leaves >= budget.rounds * self._mean_leaves - 0.5
        if budget.rounds and (whole_trees or not self.spends_leaves):
            return self._whole_trees(budget.rounds)
        return self._cut_trees(budget)

    @property
    def _mean_leaves(self) -> float:
        return float(np.mean([len(values) for values in self._original]))

    def _whole_trees(self, size: int) -> TreeSum:
        """The trees keep their order."""
        kept = sorted(self.choose(size))
        trees = [self._full.trees[tree] for tree in kept]
        if self._refit:
            width = len(self._full.base)
            pairs = zip(trees, self.leaf_values(kept), strict=True)
            trees = [replace(tree, values=expanded(values, width)) for tree, values in pairs]
            if self._full.classes is not None:
                trees = [merged_where_alike(tree, MERGE_WITHIN) for tree in trees]
        return replace(self._full, trees=trees)

    def _cut_trees(self, budget: Budget) -> TreeSum:
        """The first trees chosen, each cut in turn to the subtrees that gain most, and refitted."""
        whole = self._mean_leaves + budget.tree_cost
        wanted = max(tree_count(budget, False) // 2, np.ceil(budget.leaves / whole))
        count = int(min(budget.rounds or wanted, len(self._original)))
        leaves, trees = max(budget.leaves_of(count), 2 * count), {}
        kept, residual = self.choose(count), np.zeros_like(self.targets)
        added: dict[int, np.ndarray] = {}
        for step in range(CUTS * count):
            slot, tree = step % count, kept[step % count]
            if step < count:
                residual += self.targets
            else:
                add_leaf_values(residual, self.leaves[tree], added[tree])
            sums = self._sums(tree, residual) + PRIOR_ROWS * self._original[tree]
            weights = self._counts[tree][:, 0] + PRIOR_ROWS
            own = replace(self._full.trees[tree], values=sums / weights[:, None], rows=weights)
            trees[tree], merged = cut(own, (leaves + slot) // count, self._full.classes is not None)
            np.clip(trees[tree].values, *self._limits, out=trees[tree].values)
            added[tree] = trees[tree].values[merged]
            add_leaf_values(residual, self.leaves[tree], -added[tree])
        width = len(self._full.base)
        small = [replace(tree, values=expanded(tree.values, width)) for tree in trees.values()]
        return replace(self._full, trees=small)

    def choose(self, size: int) -> list[int]:
        """Add, one by one, the tree that lowers the loss most once its leaves are refitted.

        Later choices matter less, and look at a random part of the trees. Ties go to the first.
        """
        while len(self._chosen) < size:
            self._residual += self.targets
            free = np.setdiff1d(np.arange(len(self._original)), self._chosen)
            looked_at = max(1000 // (len(self._chosen) + 1), 20)
            candidates = np.sort(self._rng.permutation(free)[:looked_at]).tolist()
            best = max(candidates, key=self._gain)
            self._chosen.append(best)
            self._values[best] = self._best_values(best, self._sums(best, self._residual))
            add_leaf_values(self._residual, self.leaves[best], -self._values[best])
            for tree in list(self._values)[:REFITS_PER_STEP] if self._refit else ():
                self._values[tree] = self._improve(tree, self._values.pop(tree), self._residual)
        return self._chosen[:size]

    def leaf_values(self, kept: Sequence[int], sweeps: int = SWEEPS) -> list[np.ndarray]:
        """The compact leaf values for these trees, by block coordinate descent."""
        values = [self._original[tree] for tree in kept]
        residual = len(kept) * self.targets
        for tree, own in zip(kept, values, strict=True):
            add_leaf_values(residual, self.leaves[tree], -own)
        for _ in range(sweeps):
            for slot, tree in enumerate(kept):
                values[slot] = self._improve(tree, values[slot], residual)
        return values

    def _sums(self, tree: int, residual: np.ndarray) -> np.ndarray:
        return leaf_sums(residual, self.leaves[tree], len(self._original[tree]))

    def _best_values(self, tree: int, sums: np.ndarray) -> np.ndarray:
        if not self._refit:
            return self._original[tree]
        values = (sums + PRIOR_ROWS * self._original[tree]) / (self._counts[tree] + PRIOR_ROWS)
        if self._full.classes is not None:
            project(values)
        return values.clip(*self._limits)

    def _gain(self, tree: int) -> float:
        sums = self._sums(tree, self._residual)
        values = self._best_values(tree, sums)
        moved = ((values - self._original[tree]) ** 2).sum()
        return float((values * (2 * sums - self._counts[tree] * values)).sum() - PRIOR_ROWS * moved)

    def _improve(self, tree: int, old: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """Refit a tree that is part of `residual`, and keep that up to date."""
        new = self._best_values(tree, self._sums(tree, residual) + self._counts[tree] * old)
        add_leaf_values(residual, self.leaves[tree], old - new)
        return new
