"""Finding whether a model's leaves are small multiples of one step, and so whole numbers in C.

Nothing is rounded to make them so. A model that is off the grid by more than its library's own
rounding, or whose labels that rounding could change, is stored in floating point.
"""

from dataclasses import dataclass

import numpy as np

from workflow_lib.trees.form import TreeSum

EXACT_BITS = 44
"""Probabilities of so many binary places add up exactly in float64, over as many as 512 trees."""

MOST_LEVELS = 2**16
LARGEST_SUM = 2**30
ROUNDINGS = 4
"""A leaf may be off by this many units in its last place, as libraries store it rescaled."""


@dataclass(frozen=True)
class LeafGrid:
    """The score of an output is `step * (start + the sum of its counts) + offset`.

    The first highest of the sums in brackets is the model's label. With two classes there is one
    sum, which is above 0 for the second class.

    Attributes
    ----------
    counts : list of (leaves, width) int
        For each tree, from 0.
    start : (outputs,) int
    offset : (outputs,)
    """

    counts: list[np.ndarray]
    step: float
    start: np.ndarray
    offset: np.ndarray


def grid_of(form: TreeSum, adds_in: type[np.floating]) -> LeafGrid | None:
    if form.averaged and form.classes is not None:
        return _of_probabilities(form)
    return _of_scores(form, float(np.finfo(adds_in).eps))


def _of_probabilities(form: TreeSum) -> LeafGrid | None:
    """A leaf counts what each class has above the leaf's least. Two classes count the second."""
    values = np.vstack([tree.values for tree in form.trees])
    scaled = np.ldexp(values, EXACT_BITS)
    if (scaled != scaled.round()).any() or form.base.any():
        return None
    whole = scaled.astype(np.int64)
    n_trees, width = len(form.trees), len(form.base)
    finest = int(np.gcd.reduce(whole, axis=None, initial=2**EXACT_BITS))
    surplus = np.abs(values.sum(axis=1) - 1).max()
    if n_trees * 2**EXACT_BITS // finest > 2**53 or surplus > (0 if width == 2 else 1e-9):
        return None
    whole = whole[:, 1:] if width == 2 else whole - whole.min(axis=1, keepdims=True)
    unit = int(np.gcd.reduce(whole, axis=None)) or 1
    counts = whole // unit
    if counts.max() >= MOST_LEVELS or n_trees * counts.max() >= LARGEST_SUM:
        return None
    step = unit / 2**EXACT_BITS / n_trees
    by_tree = np.split(counts, np.cumsum([len(tree.values) for tree in form.trees])[:-1])
    if width != 2:
        return LeafGrid(by_tree, step, np.zeros(width, dtype=int), np.zeros(width))
    tie = min(n_trees * 2 ** (EXACT_BITS - 1) // unit, LARGEST_SUM)
    return LeafGrid(by_tree, step, np.array([-tie]), np.array([tie * step]))


def _of_scores(form: TreeSum, eps: float) -> LeafGrid | None:
    """Each tree's least value goes to its output's offset. The step is a power of two."""
    steps = []
    for tree in form.trees:
        if (own := _step_of(tree.values, eps)) is None:
            return None
        steps.append(own)
    step = min(steps) if min(steps) < np.inf else 1.0
    if sum(np.ptp(tree.values) for tree in form.trees) >= LARGEST_SUM * step:
        return None
    counts = [np.rint((tree.values - tree.values.min()) / step).astype(int) for tree in form.trees]
    scale = 1 / len(form.trees) if form.averaged else 1
    offset = form.base.astype(float)
    reach = np.abs(offset)
    noise = np.zeros(len(offset))
    for tree in form.trees:
        offset[tree.output] += scale * tree.values.min()
        reach[tree.output] += np.abs(tree.values).max()
        noise[tree.output] += eps * (reach[tree.output] / 2 + ROUNDINGS * np.abs(tree.values).max())
    if form.classes is None:
        return LeafGrid(counts, scale * step, np.zeros(1, dtype=int), offset)
    # The link rounds once more.
    start = _start_without_ties(offset / step, 2 * (noise.max() + ROUNDINGS * eps) / step)
    return None if start is None else LeafGrid(counts, step, start, offset - start * step)


def _step_of(values: np.ndarray, eps: float) -> float | None:
    """The largest power of two of which the values' differences are multiples."""
    above = values.ravel() - values.min()
    if not above.any():
        return np.inf
    steps = np.ldexp(1.0, np.frexp(above.max())[1] - np.arange(MOST_LEVELS.bit_length()))
    off = np.abs(above - np.rint(above / steps[:, None]) * steps[:, None]).max(axis=1)
    fitting = steps[off <= ROUNDINGS * eps * np.abs(values).max()]
    return float(fitting[0]) if len(fitting) else None


def _start_without_ties(offset: np.ndarray, noise: float) -> np.ndarray | None:
    """The whole part of each offset, in steps, if its fraction favours the earlier class.

    Equal sums then mean the earlier class, in Python too, by more than any rounding.
    """
    several = len(offset) > 1
    relative = offset - offset[0] if several else np.array([0, offset[0]])
    start = np.ceil(relative)
    margins = -np.diff([*(relative - start), -1])
    if margins.min() <= noise or np.abs(start).max() >= LARGEST_SUM:
        return None
    return start.astype(int) if several else start[1:].astype(int)
