"""Asking fitted members, of which blending knows only that they predict."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from workflow_lib.blending.class_columns import column_classes
from workflow_lib.blending.predictions import RowOrder, as_held, checked_predictions
from workflow_lib.core.errors import UserError, about
from workflow_lib.core.words import quoted

FittedMembers: TypeAlias = Mapping[Any, Any] | Sequence[Any]
"""Models by name, or in the order of the predictions. A member may be a list of its folds."""


def fitted_for(
    members: FittedMembers, wanted: list[Hashable], names: list[Hashable]
) -> dict[Hashable, Any]:
    """The `wanted` among the models, or among their predictions. `names` are all the members'."""
    if not isinstance(members, Mapping):
        if len(members) not in (len(wanted), len(names)):
            raise UserError(
                f"there are {len(members)} members here, without names. Give all {len(names)} or "
                f"the {len(wanted)} kept ones, in their order, or a dict by name."
            )
        in_order = names if len(members) == len(names) else wanted
        members = dict(zip(in_order, members, strict=True))
    if lacking := [name for name in wanted if name not in members]:
        raise UserError(f"the blend needs the member {quoted(lacking)}, which is not given.")
    return {name: members[name] for name in wanted}


def folds_of(member: Any) -> list[Any]:
    return list(member) if isinstance(member, list | tuple) else [member]


def check_can_answer(name: Hashable, member: Any, classes: np.ndarray | None) -> None:
    with about(f"the member {name!r}"):
        for model in folds_of(member) or [None]:
            if not hasattr(model, "predict") and not hasattr(model, "predict_proba"):
                raise UserError(f"it must be a fitted model, but is a {type(model).__name__}.")
            if not hasattr(model, "classes_"):
                continue
            if classes is None:
                raise UserError("it is a classifier, but the blend predicts numbers.")
            if not hasattr(model, "predict_proba"):
                raise UserError("it has no predict_proba. Wrap it in CalibratedClassifierCV.")
            column_classes(model.classes_, classes)


def member_answers(name: Hashable, member: Any, X: Any, classes: np.ndarray | None) -> np.ndarray:
    """(rows, classes) in the order of `classes`, or (rows,). A member's folds are averaged."""
    return np.mean([_answers(name, model, X, classes) for model in folds_of(member)], axis=0)


def _answers(name: Hashable, model: Any, X: Any, classes: np.ndarray | None) -> np.ndarray:
    # A booster's `predict` gives probabilities.
    has_shares = classes is not None and hasattr(model, "predict_proba")
    held = as_held(name, model.predict_proba(X) if has_shares else model.predict(X))
    if isinstance(held, np.ndarray) and classes is not None and hasattr(model, "classes_"):
        with about(f"the member {name!r}"):
            if not np.array_equal(model.classes_, classes):
                held = held[:, np.argsort(column_classes(model.classes_, classes))]
    return checked_predictions(name, held, RowOrder(len(held), None, "X"), classes)
