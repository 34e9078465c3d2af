"""Choosing trees and refitting their leaves, so that their mean comes near a lesson's targets.

For k trees with leaf values v, the loss is

    sum over rows |k target - sum of the row's k leaf values|² + PRIOR_ROWS |v - original v|²,

and every leaf holds probabilities, so the forest does too on any input. With the other trees held
fixed, a leaf's best value is the projection of a mean onto the probabilities.
"""

from collections.abc import Sequence

import numpy as np

from workflow_lib.shrinking.kernels import add_leaf_values, compact, leaf_sums, project
from workflow_lib.shrinking.lesson import Lesson
from workflow_lib.trees.form import Tree

PRIOR_ROWS = 3.0
"""A leaf's original value counts as this many synthetic rows."""

SWEEPS = 12
REFITS_PER_STEP = 8


class Student:
    """A growing set of trees. The first k chosen do not depend on how many more are asked for."""

    def __init__(
        self, trees: Sequence[Tree], lesson: Lesson, refit: bool, rng: np.random.Generator
    ) -> None:
        self._lesson, self._refit, self._rng = lesson, refit, rng
        self._original = [compact(tree.values) for tree in trees]
        self._counts = [
            np.bincount(found, minlength=len(tree.values))[:, None].astype(float)
            for tree, found in zip(trees, lesson.leaves, strict=True)
        ]
        self._chosen: list[int] = []
        self._values: dict[int, np.ndarray] = {}  # The longest without a refit comes first.
        self._residual = np.zeros_like(lesson.targets)

    def choose(self, size: int) -> list[int]:
        """Add, one by one, the tree that lowers the loss most once its leaves are refitted.

        Later choices matter less, and look at a random part of the trees. Ties go to the first.
        """
        while len(self._chosen) < size:
            self._residual += self._lesson.targets
            free = np.setdiff1d(np.arange(len(self._original)), self._chosen)
            looked_at = max(1000 // (len(self._chosen) + 1), 20)
            candidates = np.sort(self._rng.permutation(free)[:looked_at]).tolist()
            best = max(candidates, key=self._gain)
            self._chosen.append(best)
            self._values[best] = self._best_values(best, self._sums(best, self._residual))
            add_leaf_values(self._residual, self._lesson.leaves[best], -self._values[best])
            for tree in list(self._values)[:REFITS_PER_STEP] if self._refit else ():
                self._values[tree] = self._improve(tree, self._values.pop(tree), self._residual)
        return self._chosen[:size]

    def leaf_values(self, kept: Sequence[int], sweeps: int = SWEEPS) -> list[np.ndarray]:
        """The compact leaf values for these trees, by block coordinate descent."""
        values = [self._original[tree] for tree in kept]
        residual = len(kept) * self._lesson.targets
        for tree, own in zip(kept, values, strict=True):
            add_leaf_values(residual, self._lesson.leaves[tree], -own)
        for _ in range(sweeps):
            for slot, tree in enumerate(kept):
                values[slot] = self._improve(tree, values[slot], residual)
        return values

    def _sums(self, tree: int, residual: np.ndarray) -> np.ndarray:
        return leaf_sums(residual, self._lesson.leaves[tree], len(self._original[tree]))

    def _best_values(self, tree: int, sums: np.ndarray) -> np.ndarray:
        if not self._refit:
            return self._original[tree]
        values = (sums + PRIOR_ROWS * self._original[tree]) / (self._counts[tree] + PRIOR_ROWS)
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
        add_leaf_values(residual, self._lesson.leaves[tree], old - new)
        return new
