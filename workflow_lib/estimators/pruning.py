"""`prune`: from a fitted ensemble and validation rows to a smaller classifier."""

from dataclasses import replace
from typing import Any

import numpy as np

from workflow_lib.core.seeds import as_rng
from workflow_lib.core.selection import Selection
from workflow_lib.pools.adapters import as_pool, checked_rows, class_codes
from workflow_lib.pools.collect import build_problem
from workflow_lib.pools.members import Pool
from workflow_lib.pruners.base import Pruner, run_pruner, wanted_inputs
from workflow_lib.pruners.building import build_pruner
from workflow_lib.pruners.registry import method_reference


class PrunedEnsemble:
    """The kept members, voting by the selection's rule."""

    def __init__(self, pool: Pool, selection: Selection) -> None:
        self.pool_ = replace(pool, members=tuple(pool.members[i] for i in selection.indices))
        self.selected_ = selection.indices
        self.weights_ = np.ones(selection.size) if selection.weights is None else selection.weights
        self.voting_ = selection.voting
        self.diagnostics_ = selection.diagnostics
        self.classes_ = pool.classes

    def predict_proba(self, X: Any) -> np.ndarray:
        rows = checked_rows(self.pool_, X)
        totals = np.zeros((len(rows), len(self.classes_)))
        for member, weight in zip(self.pool_.members, self.weights_, strict=True):
            if self.voting_ == "average":
                totals += weight * member.predict_proba(rows, len(self.classes_))
            else:
                totals[np.arange(len(rows)), member.predict(rows)] += weight
        return totals / self.weights_.sum()

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def prune(
    ensemble: Any,
    X: Any,
    y: Any,
    method: str | Pruner = "auto",
    *,
    train: tuple[Any, Any] | None = None,
    random_state: int | np.random.Generator | None = None,
    **params: Any,
) -> PrunedEnsemble:
    """Keep the members of a fitted ensemble that do best on the validation rows `X`, `y`."""
    pruner = build_pruner(method_reference(method), params) if isinstance(method, str) else method
    pool = as_pool(ensemble)
    validation = checked_rows(pool, X), class_codes(pool, y)
    training = train and (checked_rows(pool, train[0]), class_codes(pool, train[1]))
    problem = build_problem(pool, validation, training, wanted_inputs(pruner))
    return PrunedEnsemble(pool, run_pruner(pruner, problem, as_rng(random_state)))
