"""What each member costs, and the bounds on a blend."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from workflow_lib.blending.fitted import FittedMembers, fitted_for, member_answers
from workflow_lib.blending.timing import processor_seconds
from workflow_lib.core.errors import UserError
from workflow_lib.core.words import counted

GivenCosts: TypeAlias = Mapping[Any, float] | pd.Series | Sequence[float] | np.ndarray


def checked_costs(given: GivenCosts, names: list[Hashable]) -> np.ndarray:
    """(members,), from costs by name or in the members' order."""
    if isinstance(given, pd.Series) and isinstance(given.index, pd.RangeIndex):
        given = given if set(names) <= set(given.index) else given.to_numpy()
    if isinstance(given, Mapping | pd.Series):
        costs = [given.get(name) for name in names]
    elif np.ndim(given) != 1:
        raise UserError("cost must be a dict from name to cost, or a cost for each member in turn.")
    elif len(given) != len(names):
        lacking = f": {names[len(given)]!r} has none" if len(given) < len(names) else ""
        raise UserError(
            f"cost has {counted(len(given), 'value')} for {counted(len(names), 'member')}{lacking}."
        )
    else:
        costs = list(given)
    for name, cost in zip(names, costs, strict=True):
        if cost is None:
            raise UserError(f"the member {name!r} has no cost. Give each member one, or none.")
        if not isinstance(cost, Real) or not 0 <= float(cost) < np.inf:
            raise UserError(f"the member {name!r} costs {cost}, but a cost is a number from 0 up.")
    return np.array(costs, dtype=float)


def measured_costs(
    members: FittedMembers, X: Any, names: list[Hashable], classes: np.ndarray | None
) -> np.ndarray:
    """(members,): the processor seconds that each takes to predict `X`."""
    fitted = fitted_for(members, names, names)
    calls = (partial(member_answers, name, fitted[name], X, classes) for name in names)
    return np.array(list(map(processor_seconds, calls)))


def check_bounds(
    size: int | None, max_cost: float | None, costs: np.ndarray, names: list[Hashable]
) -> None:
    if size is not None and (isinstance(size, bool) or not isinstance(size, Integral) or size < 1):
        raise UserError(f"size must be a whole number of members, from 1 up, but is {size!r}.")
    if max_cost is None:
        return
    if not isinstance(max_cost, Real) or np.isnan(max_cost):
        raise UserError(f"max_cost must be a number, but is {max_cost!r}.")
    if max_cost < costs.min():
        raise UserError(
            f"no member fits within max_cost={max_cost:g}. The cheapest, "
            f"{names[costs.argmin()]!r}, costs {costs.min():g}."
        )
