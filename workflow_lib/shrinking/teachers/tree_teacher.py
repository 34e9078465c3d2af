"""The teacher whose trees we have read, and whose student is of its own class."""

from dataclasses import replace

import numpy as np
from joblib import effective_n_jobs

from workflow_lib.shrinking.labels import GivenRows
from workflow_lib.shrinking.teachers.base import Reply
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.models import read_checked, rows_of
from workflow_lib.trees.nodes import nodes_of
from workflow_lib.trees.routing import route, scores
from workflow_lib.trees.wrappers import unwrapped

WEIGHED_ROUNDS = 30

ASKED_TREES = 64
"""Each block of rows asks the next so many of a forest's trees. A leaf learns from many blocks."""


class TreeTeacher:
    """A `Teacher` that answers by its own form. Rows are mixed after a pipeline's steps.

    Columns that no tree tests are left out, which makes wide rows affordable.

    Attributes
    ----------
    forest : model or None
        The last step, if that is a forest.
    narrow : TreeSum
        The form, renumbered for `columns`.
    """

    takes_any_gap = True

    def __init__(self, model: Model, given: GivenRows, n_jobs: int | None) -> None:
        inner = unwrapped(model)[0]
        full = read_checked(model, given.X)
        self.given = given
        self.shell = model
        self.outline = full
        self.forest = inner if full.averaged else None
        self.answer_range = forest_range(full)
        self.rows = rows_of(model, given.X)
        self.columns = np.unique(np.concatenate([[0], *(tree.column for tree in full.trees)]))
        self.narrow = _renumbered(full, self.columns)
        uses_all = len(self.columns) == full.n_columns
        self.numbers = self.rows if uses_all else self.rows[:, self.columns]
        self.coded = full.n_categories[self.columns] > 0
        self.importance = _importance(full)[self.columns]
        self.n_rounds = full.n_rounds
        self.n_leaves = sum(len(tree.values) for tree in full.trees)
        self.threads = effective_n_jobs(n_jobs or getattr(inner, "n_jobs", None) or 1)

    def reply(self, numbers: Table, block: int | None = None) -> Reply:
        form = self.narrow
        if block is not None and form.averaged and len(form.trees) > ASKED_TREES:
            # Trees may differ by their place, as after a warm start.
            order = np.random.default_rng(0).permutation(len(form.trees))
            asked = order.take(block * ASKED_TREES + np.arange(ASKED_TREES), mode="wrap")
            form = replace(form, trees=[form.trees[tree] for tree in asked])
        answers = form.answers(scores(form, numbers))
        return Reply(numbers, answers.reshape(numbers.shape[0], -1))

    def groups(self, numbers: Table) -> np.ndarray:
        return route(self.narrow.trees[:1], numbers)[0]

    def leaves_of(self, size: int) -> float:
        average = size * self.n_leaves / self.n_rounds
        if self.outline.averaged:
            return average
        # The first rounds are often the largest.
        first = self.outline.trees[: size * len(self.outline.base)]
        return max(average, sum(len(tree.values) for tree in first))


def forest_range(form: TreeSum) -> tuple[float, float] | None:
    """What a regression forest's answers stay within, on any row."""
    if not form.averaged or form.classes is not None:
        return None
    lowest = np.mean([tree.values.min() for tree in form.trees])
    highest = np.mean([tree.values.max() for tree in form.trees])
    return float(lowest + form.base[0]), float(highest + form.base[0])


def _renumbered(full: TreeSum, columns: np.ndarray) -> TreeSum:
    if len(columns) == full.n_columns:
        return full
    trees = [
        replace(tree, column=np.searchsorted(columns, tree.column).astype(np.uint32))
        for tree in full.trees
    ]
    return replace(full, trees=trees)


def _importance(full: TreeSum) -> np.ndarray:
    """Each column's share of what the first rounds' splits gain."""
    total = np.zeros(full.n_columns)
    for tree in full.trees[: WEIGHED_ROUNDS * (1 if full.averaged else len(full.base))]:
        np.add.at(total, tree.column, nodes_of(tree).gain)
    return total / max(total.sum(), 1e-300)
