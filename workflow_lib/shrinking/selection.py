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
from workflow_lib.pools.synthetic import draw_parents
from workflow_lib.shrinking.cutting import cut
from workflow_lib.shrinking.distillation import MOST_TARGET_CELLS, Budget, Parents
from workflow_lib.shrinking.kernels import (
    add_leaf_values,
    compact,
    expanded,
    leaf_sums,
    mean_probabilities,
    project,
)
from workflow_lib.shrinking.regrowing import tree_count
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.models import write
from workflow_lib.trees.routing import route
from workflow_lib.trees.sklearn_forests import member_columns, subforest
from workflow_lib.trees.sklearn_trees import set_leaves
from workflow_lib.trees.wrappers import rewrapped, unwrapped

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


class Selector:
    """A growing set of trees. The first k chosen do not depend on how many more are asked for.

    Attributes
    ----------
    leaves, targets : (trees, synthetic rows), (synthetic rows, compact outputs)
    """

    def __init__(
        self,
        model: Model,
        full: TreeSum,
        X: Table,
        y: np.ndarray | None,
        refit: bool,
        rng: np.random.Generator,
        threads: int = 1,
    ) -> None:
        self._model, self._forest, self._full = model, unwrapped(model)[0], full
        trees, width = full.trees, len(full.base)
        # New leaf values would break a promise of monotonic predictions.
        constrained = np.any(self._forest.estimators_[0].monotonic_cst)
        self._refit = refit and not constrained and (full.classes is None or width > 1)
        count = LEAST_ROWS + ROWS_PER_LEAF * sum(len(tree.values) for tree in trees) // len(trees)
        count = min(count, MOST_LEAVES_STORED // len(trees), MOST_TARGET_CELLS // width)
        parents = Parents(self._forest, full, X, y, _importance(self._forest), count, rng)
        pairs = draw_parents(parents.nearest, count, rng)
        self.leaves, done = np.empty((len(trees), count), dtype=np.uint32), 0
        for rows in parents.mixed(pairs, rng):
            self.leaves[:, done : done + len(rows)] = route(parents.form.trees, rows, threads)
            done += len(rows)
        self.targets = (1 - parents.label_share) * mean_probabilities(trees, self.leaves)
        if parents.labels is not None:
            for rows in pairs:
                self.targets += parents.label_share / 2 * compact(parents.labels)[rows]

        self._rng = np.random.default_rng(draw_seed(rng))
        self._original = [compact(tree.values) for tree in trees]
        self._counts = [
            np.bincount(found, minlength=len(tree.values))[:, None].astype(float)
            for tree, found in zip(trees, self.leaves, strict=True)
        ]
        self._chosen: list[int] = []
        self._values: dict[int, np.ndarray] = {}  # The longest without a refit comes first.
        self._residual = np.zeros_like(self.targets)

    def of_size(self, size: int) -> Model:
        """A new model of `size` trees, which keep their order."""
        kept = sorted(self.choose(size))
        small = subforest(self._forest, kept)
        fitted = self.leaf_values(kept) if self._refit else []
        if fitted and self._full.classes is None:
            trees = [
                replace(self._full.trees[t], values=v) for t, v in zip(kept, fitted, strict=True)
            ]
            return write(self._model, replace(self._full, trees=trees))
        for member, values in zip(small.estimators_, fitted, strict=False):
            set_leaves(member, expanded(values, len(small.classes_)), MERGE_WITHIN)
        return rewrapped(self._model, small)

    def within(self, budget: Budget) -> Model:
        """The first trees chosen, each cut in turn to the subtrees that gain most, and refitted."""
        whole = np.mean([len(values) for values in self._original]) + budget.tree_cost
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
            added[tree] = trees[tree].values[merged]
            add_leaf_values(residual, self.leaves[tree], -added[tree])
        width = len(self._full.base)
        small = [replace(tree, values=expanded(tree.values, width)) for tree in trees.values()]
        return write(self._model, replace(self._full, trees=small))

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
        return values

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


def _importance(forest: Model) -> np.ndarray:
    total = np.zeros(forest.n_features_in_)
    for member, columns in zip(forest.estimators_, member_columns(forest), strict=True):
        np.add.at(total, columns, member.feature_importances_)
    return np.maximum(total, 0) / len(forest.estimators_)
