"""The labels of the rows: whether they are classes or numbers, and their codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.blending.class_columns import spelled
from workflow_lib.blending.predictions import Held, width_of
from workflow_lib.core.errors import UserError
from workflow_lib.core.metric import Metric
from workflow_lib.core.plugins import is_reference
from workflow_lib.core.words import quoted
from workflow_lib.metrics import METRICS, metric_named
from workflow_lib.scorers import GivenMetric


def as_target(y: Any) -> np.ndarray | pd.Series:
    """One label for each row, with its index if it has one."""
    target = y if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y)
    if target.ndim == 2 and target.shape[1] == 1:
        target = target.iloc[:, 0] if isinstance(target, pd.DataFrame) else target[:, 0]
    if target.ndim != 1:
        raise UserError(f"y must have one label for each row, but its shape is {target.shape}.")
    if len(target) < 2:
        raise UserError(f"blending needs at least 2 rows, but y has {len(target)}.")
    if lacking := np.count_nonzero(pd.isna(target)):
        raise UserError(f"y is missing in {lacking:,} of its rows. Leave those rows out.")
    return target


def is_regression(y: np.ndarray, members: list[Held], metric: GivenMetric | None) -> bool:
    """Our own metrics say so. Otherwise: if y has over two numbers, and each member one column."""
    if isinstance(metric, str) and (metric in METRICS or is_reference(metric)):
        metric = metric_named(metric)
    if isinstance(metric, Metric):
        return metric.for_regression
    is_numeric = pd.api.types.is_numeric_dtype(pd.Series(y).infer_objects())
    labels = pd.unique(y)
    if not is_numeric or min(map(width_of, members)) > 1 or len(labels) == 2:
        return False
    if metric is None and all(np.isin(held, labels).all() for held in members):
        raise UserError(
            "every prediction is one of the labels in y. For classes, give each member's "
            "probabilities (predict_proba). If y is a quantity, say metric='rmse'."
        )
    return len(labels) > 2


def as_numbers(y: np.ndarray) -> np.ndarray:
    try:
        numbers = y.astype(float)
    except (TypeError, ValueError):
        raise UserError(
            f"the metric is for numbers, but y holds {quoted(pd.unique(y).tolist(), most=3)}. For "
            "classes, use a metric such as log_loss."
        ) from None
    if not np.isfinite(numbers).all():
        raise UserError("y holds infinite values. Leave those rows out.")
    return numbers


def as_classes(
    y: np.ndarray, members: list[Held], given: Sequence[Any] | None
) -> tuple[np.ndarray, np.ndarray]:
    """The classes, sorted as scikit-learn does unless they are `given`, and each row's code."""
    try:
        present, codes = np.unique(y, return_inverse=True)
    except TypeError:
        raise UserError("y mixes numbers and texts. Write all its labels alike.") from None
    if len(present) < 2:
        raise UserError(f"y has only the class {quoted(present.tolist())}. Blending needs two.")
    classes = _with_absent(present, members) if given is None else np.asarray(given)
    code_of = {name: code for code, name in enumerate(spelled(classes))}
    if given is None and classes is present:
        return present, codes
    if len(code_of) < len(classes):
        raise UserError(f"classes names a class twice: {quoted(classes.tolist())}.")
    if unknown := [name for name in spelled(present) if name not in code_of]:
        raise UserError(f"y holds {quoted(unknown)}, but classes is {quoted(classes.tolist())}.")
    return classes, np.array([code_of[name] for name in spelled(present)])[codes]


def _with_absent(present: np.ndarray, members: list[Held]) -> np.ndarray:
    """Where every member has more columns than y has classes, a frame's names tell the others.

    So do labels that count from 0. Labels from 1 might as well lack the last class as the first.
    """
    width = min(map(width_of, members))
    if width <= len(present):
        return present
    for frame in (held for held in members if isinstance(held, pd.DataFrame)):
        if set(spelled(present)) <= set(spelled(frame.columns)):
            try:
                return np.sort(np.array(spelled(frame.columns)).astype(_kind_of(present)))
            except ValueError:  # A column that is no class, which the member's check will name.
                return present
    counts_from_0 = present.dtype.kind in "iuf" and present[0] == 0
    return np.arange(width) if counts_from_0 and np.isin(present, range(width)).all() else present


def _kind_of(labels: np.ndarray) -> np.dtype:
    return labels.dtype if labels.dtype.kind in "iuf" else np.dtype(object)
