"""The built-in methods by name, and any method ready to run."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from workflow_lib.blending.methods.auto import auto
from workflow_lib.blending.methods.baselines import mean, single_best
from workflow_lib.blending.methods.caruana import caruana
from workflow_lib.blending.methods.cma_es import cma_es
from workflow_lib.blending.methods.own import own_method
from workflow_lib.blending.methods.stacking import stacking
from workflow_lib.blending.pool import BlendPool, Proposal
from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.plugins import is_reference, load_reference
from workflow_lib.pruners.building import checked_parameters

BlendMethod = Callable[[BlendPool, np.random.Generator], Proposal]
GivenMethod = str | Callable[..., object]

METHODS: dict[str, Callable[..., Proposal]] = {
    "single_best": single_best,
    "mean": mean,
    "caruana": caruana,
    "stacking": stacking,
    "cma_es": cma_es,
    "auto": auto,
}


def method_name(method: GivenMethod) -> str:
    if isinstance(method, str):
        return method.rpartition(":")[2]
    return getattr(method, "__name__", type(method).__name__)


def ready_method(method: GivenMethod, params: Mapping[str, Any]) -> BlendMethod:
    """From a built-in name, a function or "file.py:function". The parameters are checked."""
    if isinstance(method, str) and method in METHODS:
        return _with_parameters(METHODS[method], params)
    function = load_reference(str(method)) if is_reference(method) else method
    if not callable(function):
        fault = unknown_name("blending method", method, METHODS)
        raise UserError(f"{fault} Your own is a function, or 'file.py:function'.")
    return partial(own_method, _with_parameters(function, params), method_name(method))


def _with_parameters(function: Callable[..., Any], params: Mapping[str, Any]) -> Callable[..., Any]:
    signature = inspect.signature(function)
    try:
        signature.bind_partial("pool", "rng")
        checked = checked_parameters(partial(function, "pool", "rng"), params)
        signature.bind("pool", "rng", **checked)
    except TypeError as error:
        raise UserError(
            f"a blending method is called as f(pool, rng, **params): {error}."
        ) from None
    return partial(function, **checked)
