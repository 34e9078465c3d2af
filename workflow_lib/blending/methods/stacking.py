"""Stacking with non-negative weights (Breiman, 1996), which here also sum to 1."""

import numpy as np

from workflow_lib.blending.additions import TINY, error_products, true_class_shares
from workflow_lib.blending.methods.bounding import within_bounds
from workflow_lib.blending.newton import Expansion, minimise, minimise_quadratic
from workflow_lib.blending.pool import BlendPool, Proposal
from workflow_lib.metrics import METRICS

TOLERANCE = 1e-10
SMOOTHING = 1e-9
"""Added to each probability, so that the log loss has a slope where members give exactly 0."""


def stacking(pool: BlendPool, rng: np.random.Generator) -> Proposal:
    """The weighted mean with the lowest log loss, whatever the metric.

    For numbers and for the Brier score, it is the one with the lowest squared error. Of equal
    members, the cheapest gets the weight.
    """
    is_squared = pool.is_regression or pool.metric is METRICS["brier"]

    def weigh(own: BlendPool) -> np.ndarray:
        members = own.distinct
        weights = np.zeros(own.n_members)
        if is_squared:
            weights[members] = _least_squares(error_products(own)[np.ix_(members, members)])
        else:
            weights[members] = _most_likely(true_class_shares(own)[members] + SMOOTHING)
        return weights

    loss = "squared error" if is_squared else "log loss"
    return within_bounds(weigh, pool, f"No other weighted mean has a lower {loss}.")


def _least_squares(products: np.ndarray) -> np.ndarray:
    """Up to their sum, these are the weights of sum 1 with the lowest w' products w."""
    errors = products.diagonal()
    if errors.min() <= TINY * errors.max():
        return (np.arange(len(errors)) == errors.argmin()).astype(float)
    return minimise_quadratic(products / errors.min(), np.ones(len(errors)))


def _most_likely(shares: np.ndarray) -> np.ndarray:
    """The log loss plus the weights' sum is lowest where that sum is 1. Members come first."""

    def expand(weights: np.ndarray) -> Expansion:
        mixed = np.maximum(weights @ shares, TINY)
        ratios = shares / mixed
        return Expansion(
            weights.sum() - np.log(mixed).mean(),
            1 - ratios.mean(axis=1),
            ratios @ ratios.T / len(mixed),
        )

    return minimise(expand, np.full(len(shares), 1 / len(shares)), TOLERANCE)[0]
