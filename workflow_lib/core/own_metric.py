"""A user's function as a metric. A config names it as "file.py:function"."""

import inspect
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.metric import Answers, Metric
from workflow_lib.core.plugins import load_reference
from workflow_lib.core.words import listed

ARGUMENTS = [field.name for field in fields(Answers)]
TRIAL_ROWS = 40


def own_metric(reference: str) -> Metric:
    """The function gets those fields of `Answers` that its parameters name.

    Its attributes `higher_is_better`, `for_regression` and `label` are read if it has them.
    """
    function = load_reference(reference)
    if not callable(function) or inspect.isclass(function):
        raise UserError(f"{reference} is no function.")
    return _as_metric(function, reference)


@cache
def _as_metric(function: Callable[..., float], reference: str) -> Metric:
    name = reference.rpartition(":")[2]
    wanted = _wanted_arguments(function, reference)

    def score(answers: Answers) -> float:
        # Copies, as the other metrics read the same arrays afterwards.
        given = {key: _copy(getattr(answers, key)) for key in wanted}
        try:
            value = float(function(**given))
        except Exception as error:
            fault = f"{type(error).__name__}: {error}"
            raise UserError(f"the metric {reference} failed with {fault}") from error
        return value if np.isfinite(value) else np.nan

    metric = Metric(
        name,
        str(getattr(function, "label", name)),
        score,
        needs_probabilities="probabilities" in wanted,
        for_regression=bool(getattr(function, "for_regression", False)),
        reference=reference,
    )
    declared = getattr(function, "higher_is_better", None)
    if declared not in (None, True, False):
        raise UserError(f"{reference}: higher_is_better is {declared!r}. Give True or False.")
    is_gain = _rewards_right_answers(metric) if declared is None else bool(declared)
    return replace(metric, higher_is_better=is_gain)


def _wanted_arguments(function: Callable[..., float], reference: str) -> list[str]:
    parameters = inspect.signature(function).parameters
    for name, parameter in parameters.items():
        is_optional = parameter.default is not parameter.empty or parameter.kind in (
            parameter.VAR_POSITIONAL,
            parameter.VAR_KEYWORD,
        )
        if name not in ARGUMENTS and not is_optional:
            raise UserError(
                f"{reference} takes {name!r}. A metric's parameters are named from "
                f"{listed(ARGUMENTS)}, as in f(y, probabilities) or f(y, predicted)."
            )
    return [name for name in ARGUMENTS if name in parameters]


def _copy(value: object) -> object:
    return value.copy() if isinstance(value, np.ndarray) else value


def _rewards_right_answers(metric: Metric) -> bool:
    """Whether right answers score higher than mostly wrong ones, on a few made-up rows."""
    y = np.arange(TRIAL_ROWS) % 2
    poor = np.where(np.arange(TRIAL_ROWS) < TRIAL_ROWS // 4, y, 1 - y)
    trials = [Answers(y, said, np.where(np.eye(2)[said], 0.9, 0.1)) for said in (y, poor)]
    if metric.for_regression:
        trials = [Answers(y + 1.0, said + 1.0) for said in (y, poor)]
    try:
        right, wrong = map(metric.score, trials)
    except UserError as error:
        raise UserError(
            f"{error}\nIt was tried on made-up rows, to learn its direction. To say that "
            f"yourself, write `{metric.name}.higher_is_better = False` (or True) below it."
        ) from None
    return right > wrong
