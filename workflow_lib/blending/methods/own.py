"""A user's own method: a function from a pool to weights."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from workflow_lib.blending.methods.bounding import within_bounds
from workflow_lib.blending.pool import BlendPool, Proposal
from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted


def own_method(
    function: Callable[..., object], name: str, pool: BlendPool, rng: np.random.Generator
) -> Proposal:
    def weigh(own: BlendPool) -> np.ndarray:
        return _checked_weights(function(own, rng), own, name)

    return within_bounds(weigh, pool, f"The function {name} gave these weights.")


def _checked_weights(given: object, pool: BlendPool, name: str) -> np.ndarray:
    if isinstance(given, Mapping | pd.Series):
        by_name = dict(given)
        if unknown := [key for key in by_name if key not in pool.names]:
            raise UserError(f"the method {name} weighs {quoted(unknown)}, which is no member.")
        given = [by_name.get(member, 0) for member in pool.names]
    try:
        weights = np.array(given, dtype=float)
    except (TypeError, ValueError):
        weights = np.empty(0)
    if weights.shape != (pool.n_members,):
        raise UserError(
            f"the method {name} must return a weight for each of the {pool.n_members} members, or "
            f"a dict from name to weight, but gave {str(given)[:60]}."
        )
    for member in np.flatnonzero(~np.isfinite(weights) | (weights < 0)):
        raise UserError(
            f"the method {name} gives {pool.names[member]!r} the weight {weights[member]:g}. "
            "Weights must be 0 or more."
        )
    if not weights.any():
        raise UserError(f"the method {name} gives every member the weight 0.")
    return weights
