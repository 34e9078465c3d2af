"""Leaf values that take a byte or two in C. Rounding keeps the order and the range of leaves."""

from dataclasses import replace

import numpy as np

from workflow_lib.model_files.c.grids import EXACT_BITS
from workflow_lib.model_files.c.leaves import class_bits
from workflow_lib.trees.form import TreeSum

HIGHEST_COUNT = 255
MOST_SHIFT = 8
"""A regression tree's step may be finer than the widest tree's by this power of two."""

LEAST_STRENGTH_BITS = 2


def vote_bytes(n_classes: int) -> int:
    return 1 if class_bits(n_classes) + LEAST_STRENGTH_BITS <= 8 else 2


def nearest_votes(values: np.ndarray) -> np.ndarray:
    """The nearest leaves, (leaves, classes), that favour one class and treat all others alike.

    Such a vote takes a byte. For the same bytes it fitted as well as, or better than, two or three
    votes, a byte for each class, and a table of shared leaves. The probabilities are binary
    fractions whose sums are exact, so Python breaks ties as C does. Ties go to the first class.
    """
    n_classes = values.shape[1]
    levels = min(2 ** (8 * vote_bytes(n_classes) - class_bits(n_classes)) - 1, HIGHEST_COUNT)
    lead = (n_classes * values.max(axis=1) - values.sum(axis=1)) / (n_classes - 1)
    strength = np.round(levels * lead.clip(0, 1)).astype(np.int64)[:, None]
    favoured = np.arange(n_classes) == values.argmax(axis=1)[:, None]
    even = 2**EXACT_BITS // n_classes
    return np.ldexp(even + even // levels * strength * (n_classes * favoured - 1), -EXACT_BITS)


def on_grid(form: TreeSum) -> TreeSum:
    """With each tree's leaves on 256 levels. A forest of many classes has votes already."""
    if form.classes is None:
        return _numbers_on_grid(form)
    if not form.averaged:
        return _scores_on_grid(form)
    if len(form.classes) != 2:
        return form
    levels = HIGHEST_COUNT + 1
    seconds = [np.round(levels * tree.values[:, 1:]).clip(max=HIGHEST_COUNT) for tree in form.trees]
    return _with_values(form, [np.hstack([levels - own, own]) / levels for own in seconds])


def _step_for(span: float) -> float:
    """The least power of two with which so wide a range takes one byte, however it is rounded."""
    return float(np.ldexp(1.0, np.frexp(span / (HIGHEST_COUNT - 1))[1]))


def _numbers_on_grid(form: TreeSum) -> TreeSum:
    """Each tree counts up from its lowest leaf, in its own step, and never past its highest."""
    spans = [float(np.ptp(tree.values)) for tree in form.trees]
    values = []
    for tree, span in zip(form.trees, spans, strict=True):
        step = _step_for(max(span, max(spans) / 2**MOST_SHIFT))
        counts = np.round((tree.values - tree.values.min()) / step).clip(max=span // step)
        values.append(tree.values.min() + step * counts)
    return _with_values(form, values)


def _scores_on_grid(form: TreeSum) -> TreeSum:
    """The bases lie between the steps, each at its own fraction, so no two classes ever tie."""
    step = _step_for(max(np.ptp(tree.values) for tree in form.trees) or 1.0)
    width = len(form.base)
    fractions = np.arange(width) / width if width > 1 else 0.5
    base = step * (np.round(form.base / step + fractions) - fractions)
    values = [step * np.round(tree.values / step) for tree in form.trees]
    return replace(_with_values(form, values), base=base)


def _with_values(form: TreeSum, values: list[np.ndarray]) -> TreeSum:
    pairs = zip(form.trees, values, strict=True)
    return replace(form, trees=[replace(tree, values=own) for tree, own in pairs])
