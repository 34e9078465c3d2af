"""A method as a Python user may give it: by name, or as an instance, a class or a function."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from workflow_lib.core.errors import UserError
from workflow_lib.core.plugins import load_reference
from workflow_lib.pruners.base import Pruner
from workflow_lib.pruners.building import build_pruner
from workflow_lib.pruners.registry import method_reference

Method = str | Pruner | Callable[..., Any]


def as_pruner(method: Method, params: Mapping[str, Any]) -> Pruner:
    """The pruner that `method` stands for, with these parameters."""
    target = _target(method)
    if not isinstance(target, Pruner):
        return build_pruner(target, params)
    if params:
        name = type(target).__name__
        raise UserError(
            f"this {name} is already built, so it cannot take {', '.join(params)}. "
            f"Pass the class {name} instead, or give the parameters to its constructor."
        )
    return target


def takes_parameter(method: Method, name: str) -> bool:
    """Whether `as_pruner` accepts a parameter of this name for `method`."""
    target = _target(method)
    if isinstance(target, Pruner) or not callable(target):
        return False
    is_criterion = not inspect.isclass(target)
    return (is_criterion and name == "size") or name in inspect.signature(target).parameters


def has_own_metric(method: Method) -> bool:
    """Whether `method` has a parameter `metric`, and does not ask for the problem's."""
    target = _target(method)
    declared = any("metric" in getattr(target, name, ()) for name in ("needs", "uses"))
    if declared or isinstance(target, Pruner) or not callable(target):
        return False
    parameters = inspect.signature(target).parameters.values()
    return any(each.name == "metric" or each.kind is each.VAR_KEYWORD for each in parameters)


def _target(method: Method) -> Any:
    return load_reference(method_reference(method)) if isinstance(method, str) else method
