"""The form in which ensprune holds every tree, whichever library made it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Tree:
    """A tree as arrays, in the model's own columns and outputs.

    Splits and leaves are numbered apart. Split 0 is the root, and a split comes before its
    children. A tree without splits is its one leaf.

    Attributes
    ----------
    column : (splits,) uint32
    threshold : (splits,) float64
        A row goes right if its value exceeds this.
    missing_right : (splits,) bool
    children : (splits, 2) int32
        The left and the right child: a split's number, or `~number` for a leaf.
    values : (leaves, outputs) float64
    rows : (leaves,) int
        How many distinct rows each leaf was fitted on.
    """

    column: np.ndarray
    threshold: np.ndarray
    missing_right: np.ndarray
    children: np.ndarray
    values: np.ndarray
    rows: np.ndarray


def rounded_down(threshold: np.ndarray) -> np.ndarray:
    """The largest float32 at or below each threshold, which splits float32 values as it does."""
    nearest = threshold.astype(np.float32)
    return np.where(nearest > threshold, np.nextafter(nearest, np.float32("-inf")), nearest)
