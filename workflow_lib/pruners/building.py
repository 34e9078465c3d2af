"""From a reference and parameters to a checked pruner."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.plugins import load_reference
from workflow_lib.core.settings import explain
from workflow_lib.pruners.base import Pruner
from workflow_lib.pruners.ordering import ByCriterion, Ordering


def build_pruner(method: str | Callable[..., Any], params: Mapping[str, Any]) -> Pruner:
    """Build from a `Pruner` subclass or a greedy criterion, given itself or as "module:Name"."""
    target = load_reference(method) if isinstance(method, str) else method
    if callable(target) and not inspect.isclass(target):
        return _from_criterion(target, params)
    if not (inspect.isclass(target) and issubclass(target, Pruner)):
        raise UserError(f"{method} is neither a subclass of workflow_lib.Pruner nor a function.")
    if inspect.isabstract(target):
        raise UserError(f"{method} must define select(self, problem, rng).")
    checked = checked_parameters(target, params)
    try:
        return target(**checked)
    except (TypeError, ValueError) as error:
        raise UserError(f"{target.__name__} refuses its parameters: {error}") from error


def _from_criterion(criterion: Callable[..., Any], params: Mapping[str, Any]) -> Pruner:
    """`size` goes to the ordering, and the other parameters to the function."""
    size = checked_parameters(Ordering, {"size": params.get("size")})
    own = checked_parameters(criterion, {key: params[key] for key in params if key != "size"})
    try:
        inspect.signature(criterion).bind("state", **own)
    except TypeError as error:
        raise UserError(f"a criterion is called as f(state, **params): {error}.") from None
    return ByCriterion(criterion=partial(criterion, **own), **size)


def checked_parameters(target: Callable[..., Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse unknown names, and check each value against its annotation if it has one."""
    try:
        declared = inspect.signature(target, eval_str=True).parameters
    except NameError:  # Annotations that exist for type checkers only.
        declared = inspect.signature(target).parameters
    open_ended = any(known.kind is known.VAR_KEYWORD for known in declared.values())
    checked = dict(params)
    for name, value in params.items():
        if name in declared:
            checked[name] = _checked_value(declared[name], value)
        elif not open_ended:
            raise UserError(unknown_name("parameter", name, declared))
    return checked


def _checked_value(parameter: inspect.Parameter, value: Any) -> Any:
    if parameter.annotation is parameter.empty or value is parameter.default:
        return value
    try:
        checked = TypeAdapter(parameter.annotation).validate_python(value)
    except PydanticUserError:  # A type that pydantic cannot check.
        return value
    except ValidationError as error:
        raise UserError(f"parameter {parameter.name}: {explain(error)}") from None
    if isinstance(value, bool) and not isinstance(checked, bool):
        raise UserError(f"parameter {parameter.name}: expected a number, but got {value}.")
    return checked
