"""Minimising a convex function of non-negative weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

MOST_STEPS = 100
SHORTEST_STEP = 1e-6
JITTER = 1e-10
"""Makes a matrix of products invertible, though some members be sums of others."""


@dataclass(frozen=True)
class Expansion:
    """A function's value, gradient (weights,) and Hessian (weights, weights) at one point."""

    value: float
    gradient: np.ndarray
    hessian: np.ndarray


def minimise_quadratic(matrix: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """The w ≥ 0 with the lowest w' matrix w / 2 - linear' w. The diagonal must be positive."""
    scale = np.sqrt(matrix.diagonal())
    root = np.linalg.cholesky(matrix / np.outer(scale, scale) + JITTER * np.eye(len(scale)))
    target = solve_triangular(root, linear / scale, lower=True, check_finite=False)
    return nnls(root.T, target, maxiter=30 * len(scale))[0] / scale


def minimise(
    expand: Callable[[np.ndarray], Expansion], start: np.ndarray, tolerance: float
) -> tuple[np.ndarray, Expansion]:
    """Newton's method within w ≥ 0, until a step promises to gain less than `tolerance`."""
    weights = start
    here = expand(weights)
    for _ in range(MOST_STEPS):
        goal = minimise_quadratic(here.hessian, here.hessian @ weights - here.gradient)
        promised = here.gradient @ (weights - goal)
        # A weight that belongs at 0 must get there, or its member would be run for nothing.
        if promised < tolerance and not weights[goal == 0].any():
            break
        length = 1.0
        there = expand(goal)
        while there.value > here.value + tolerance - length * promised / 10:
            length /= 2
            if length < SHORTEST_STEP:
                return weights, here
            there = expand((1 - length) * weights + length * goal)
        weights = (1 - length) * weights + length * goal
        here = there
    return weights, here
