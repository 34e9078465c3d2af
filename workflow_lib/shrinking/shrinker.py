"""One forest and its training rows, from which a model of any smaller size can be had."""

import warnings
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.seeds import draw_seed
from workflow_lib.shrinking.fitting import Student
from workflow_lib.shrinking.kernels import expanded, mean_probabilities
from workflow_lib.shrinking.lesson import prepare_lesson
from workflow_lib.shrinking.models import forest_of, labelled_forest_rows, with_forest
from workflow_lib.trees.form import Tree
from workflow_lib.trees.routing import route
from workflow_lib.trees.sklearn_forests import flatten, subforest
from workflow_lib.trees.sklearn_trees import set_leaves

MERGE_WITHIN = 0.05
"""Leaves under one node that differ by no more than this in any class become one."""


class Shrinker:
    """Does the work that all sizes share. A size's result does not depend on the others asked."""

    def __init__(self, model: Any, X: Any, y: Any, refit: bool, rng: np.random.Generator) -> None:
        self.model, self.forest = model, forest_of(model)
        self.n_trees = len(self.forest.estimators_)
        self.rows, codes = labelled_forest_rows(model, X, y)
        if len(codes) < 2:
            raise UserError("X has one row. Give the rows that the forest was fitted on.")
        # New leaf values would break a promise of monotonic predictions.
        constrained = np.any(self.forest.estimators_[0].monotonic_cst)
        self._refit = refit and not constrained and len(self.forest.classes_) > 1
        trees = flatten(self.forest)
        if _guesses(trees, self.rows, codes):
            warnings.warn(
                "The forest does no better than chance on the rows that it is shrunk with. Check "
                "the labels, and the order of the columns.",
                stacklevel=3,
            )
        lesson = prepare_lesson(self.forest, trees, self.rows, codes, rng)
        self.out_of_bag = lesson.out_of_bag
        choosing, self.rng = (np.random.default_rng(draw_seed(rng)) for _ in range(2))
        self._student = Student(trees, lesson, self._refit, choosing)

    def of_size(self, size: int) -> Any:
        """A new model of `size` trees, which keep their order. All trees give a plain copy."""
        whole = size == self.n_trees
        kept = list(range(size)) if whole else sorted(self._student.choose(size))
        small = subforest(self.forest, kept)
        if self._refit and not whole:
            fitted = self._student.leaf_values(kept)
            for member, values in zip(small.estimators_, fitted, strict=True):
                set_leaves(member, expanded(values, len(small.classes_)), MERGE_WITHIN)
        return with_forest(self.model, small)


def _guesses(trees: list[Tree], X: Any, codes: np.ndarray) -> bool:
    """Whether the true classes get no more probability than shuffled ones, on a sample of rows."""
    sample = slice(None, None, max(len(codes) // 2000, 1))
    codes, n_classes = codes[sample], trees[0].values.shape[1]
    answers = expanded(mean_probabilities(trees, route(trees, X[sample])), n_classes)
    gains = (answers - answers.mean(axis=0))[np.arange(len(codes)), codes]
    return bool(len(codes) >= 50 and gains.mean() < 2 * gains.std() / len(codes) ** 0.5)
