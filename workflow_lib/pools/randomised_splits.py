"""Dietterich's (2000) randomization: a tree in which each split is drawn from the 20 best."""

from collections import deque

import numpy as np
from scipy.special import xlogy

from workflow_lib.core.compiled import kernel
from workflow_lib.trees.form import Tree, linked_tree

BEST_SPLITS = 20


def randomised_tree(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Tree:
    """A full tree on float32 `X`, (rows, features), and `y`, which holds each code from 0.

    Each threshold of each column is a candidate, so several of the 20 may share a column. They are
    ranked by information gain, where C4.5 takes the gain ratio. A tie with the 20th is drawn from
    too. Missing cells go right.
    """
    n_classes = int(y.max()) + 1
    columns, thresholds, children, counts = [], [], [], []
    waiting = deque([np.arange(len(y))])
    while waiting:
        rows = waiting.popleft()
        counts.append(np.bincount(y[rows], minlength=n_classes))
        is_pure = counts[-1].max() == len(rows)
        split = None if is_pure else _drawn_split(X[rows], y[rows], counts[-1], rng)
        column, threshold = split or (0, 0.0)
        columns.append(column)
        thresholds.append(threshold)
        first_child = len(counts) + len(waiting)
        children.append((first_child, first_child + 1) if split else (-1, -1))
        if split:
            goes_left = X[rows, column].astype(float) <= threshold
            waiting += [rows[goes_left], rows[~goes_left]]
    splits, leaves, links = linked_tree(np.array(children))
    in_leaves = np.array(counts)[leaves]
    return Tree(
        column=np.array(columns, dtype=np.uint32)[splits],
        threshold=np.array(thresholds)[splits],
        missing_right=np.ones(len(splits), dtype=bool),
        children=links,
        values=in_leaves / in_leaves.sum(axis=1, keepdims=True),
        rows=in_leaves.sum(axis=1),
    )


def _drawn_split(
    X: np.ndarray, y: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> tuple[int, float] | None:
    """A column and a threshold, or None if the rows are all alike."""
    order = np.argsort(X.T, axis=1)
    values = np.take_along_axis(X.T, order, axis=1)
    values[np.isnan(values)] = np.inf
    is_cut = values[:, :-1] < values[:, 1:]
    if not is_cut.any():
        return None
    sizes = np.arange(len(y) + 1)
    entropies = np.empty(is_cut.shape)
    _entropies_after(np.ascontiguousarray(y[order]), counts, xlogy(sizes, sizes), entropies)
    candidates = entropies[is_cut].round(9)
    last = min(BEST_SPLITS, len(candidates)) - 1
    best = np.flatnonzero(is_cut)[candidates <= np.partition(candidates, last)[last]]
    column, place = divmod(int(best[rng.integers(len(best))]), is_cut.shape[1])
    return column, float(values[column, place : place + 2].mean(dtype=float))


@kernel
def _entropies_after(
    labels: np.ndarray, counts: np.ndarray, n_log_n: np.ndarray, entropies: np.ndarray
) -> None:
    """Both sides' summed entropy, for a cut after each place of `labels`, (columns, rows)."""
    n_columns, n_rows = labels.shape
    for column in range(n_columns):
        right = counts.copy()
        purity = 0.0
        for count in counts:
            purity += n_log_n[count]
        for place in range(n_rows - 1):
            label = labels[column, place]
            on_right = right[label]
            on_left = counts[label] - on_right
            purity += n_log_n[on_left + 1] - n_log_n[on_left]
            purity += n_log_n[on_right - 1] - n_log_n[on_right]
            right[label] -= 1
            entropies[column, place] = n_log_n[place + 1] + n_log_n[n_rows - place - 1] - purity
