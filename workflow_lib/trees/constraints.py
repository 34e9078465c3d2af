"""Monotonic and interaction constraints, as a model's trees really keep them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from workflow_lib.trees.form import Tree, TreeSum
from workflow_lib.trees.probes import probe_rows
from workflow_lib.trees.routing import scores


def kept_directions(trees: Sequence[Tree], n_columns: int) -> np.ndarray:
    """1 for a column in which every split rises, -1 if every split falls, and else 0.

    A split rises if no leaf on its left is above a leaf on its right.
    """
    rises = [True] * n_columns
    falls = [True] * n_columns
    for tree in trees:
        # The leaves stand reversed at the end, where a child's `~number` finds them.
        lowest = [0.0] * len(tree.column) + tree.values[::-1, 0].tolist()
        highest = list(lowest)
        splits = enumerate(zip(tree.column.tolist(), tree.children.tolist(), strict=True))
        for split, (column, (left, right)) in reversed(list(splits)):
            rises[column] &= highest[left] <= lowest[right]
            falls[column] &= lowest[left] >= highest[right]
            lowest[split] = min(lowest[left], lowest[right])
            highest[split] = max(highest[left], highest[right])
        for column in tree.column[np.isnan(tree.threshold)].tolist():
            rises[column] = falls[column] = False
    return np.array(rises, dtype=np.int8) - np.array(falls, dtype=np.int8)


def separate_groups(trees: Sequence[Tree], n_columns: int) -> tuple[frozenset[int], ...] | None:
    """The groups of columns that never meet in one tree, if there are several.

    Stumps keep all columns apart without any constraint, so they give None.
    """
    grown = [tree.column for tree in trees if len(tree.column)]
    if all(len(columns) == 1 for columns in grown):
        return None
    tested = np.concatenate(grown)
    roots = np.repeat([columns[0] for columns in grown], list(map(len, grown)))
    meetings = sparse.coo_array((np.ones(len(tested)), (roots, tested)), (n_columns, n_columns))
    group = connected_components(meetings, directed=False)[1]
    numbers = np.unique(group[tested])
    if len(numbers) == 1:
        return None
    return tuple(frozenset(np.flatnonzero(group == number).tolist()) for number in numbers)


def paths_of(tree: Tree) -> set[frozenset[int]]:
    """The sets of columns that are tested on the way to each split, with its own."""
    above: list[frozenset[int]] = [frozenset()] * len(tree.column)
    for split, (column, children) in enumerate(zip(tree.column, tree.children, strict=True)):
        above[split] |= {int(column)}
        for child in children[children >= 0]:
            above[child] = above[split]
    return set(above)


def keeps_interactions(trees: Sequence[Tree], groups: Sequence[frozenset[int]]) -> bool:
    paths = set().union(*map(paths_of, trees)).difference(groups)
    return all(any(path <= group for group in groups) for path in paths)


def with_kept_constraints(form: TreeSum) -> TreeSum:
    """The form without the constraints that it declares, but breaks.

    A model that was trained in stages declares those of its last stage. Forcing them on the rest
    would change its answers.
    """
    if form.interactions is not None and not keeps_interactions(form.trees, form.interactions):
        form = replace(form, interactions=None)
    if not form.monotonic.any() or len(form.base) > 2:
        return form
    doubted = np.flatnonzero(form.monotonic)
    if not form.averaged:
        proved = kept_directions(form.trees, form.n_columns)
        doubted = doubted[proved[doubted] != form.monotonic[doubted]]
    return replace(form, monotonic=_probed_directions(form, doubted)) if len(doubted) else form


def _probed_directions(form: TreeSum, columns: np.ndarray) -> np.ndarray:
    """`form.monotonic`, with 0 for each of these columns that moves a probe the wrong way."""
    signs = form.monotonic.copy()
    rows = probe_rows(form)
    before = _rising_score(form, rows)
    slack = 1e-6 * np.ptp(before)
    for column in columns:
        moved = rows.copy()
        moved[:, column] = np.roll(rows[:, column], 1)
        expected = signs[column] * np.sign(moved[:, column] - rows[:, column])
        if (expected * (_rising_score(form, moved) - before) < -slack).any():
            signs[column] = 0
    return signs


def _rising_score(form: TreeSum, rows: np.ndarray) -> np.ndarray:
    return scores(form, rows)[:, -1]
