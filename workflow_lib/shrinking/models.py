"""The forest inside a user's model, and the rows as that forest sees them."""

from collections.abc import Sequence
from copy import copy, deepcopy
from typing import Any

import numpy as np
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from workflow_lib.core.errors import UserError
from workflow_lib.pools.adapters import as_pool, checked_rows, class_codes
from workflow_lib.pools.refusals import unwrapped
from workflow_lib.trees.sklearn_forests import subforest

FORESTS = (RandomForestClassifier, ExtraTreesClassifier, BaggingClassifier)


def forest_of(model: Any) -> Any:
    """The fitted forest that is the model, or its last step. Anything else is refused."""
    forest = unwrapped(model)[0]
    if not isinstance(forest, FORESTS):
        raise UserError(
            f"a {type(forest).__name__} cannot be shrunk. Pass a RandomForestClassifier, an "
            "ExtraTreesClassifier, a BaggingClassifier of trees, or a Pipeline that ends in one."
        )
    as_pool(forest)  # Refuses one that is not fitted, or has several outputs.
    for member in forest.estimators_:
        if not isinstance(member, DecisionTreeClassifier):
            raise UserError(
                f"this {type(forest).__name__} holds {type(member).__name__} models, and only "
                "decision trees can be shrunk. `prune` takes any members."
            )
    return forest


def with_forest(model: Any, forest: Any) -> Any:
    """A copy of the model around another forest. A search gives way to its best estimator."""
    if isinstance(model, Pipeline):
        shell = copy(model)
        shell.steps = model.steps[:-1]
        shell = deepcopy(shell)
        name, last = model.steps[-1]
        shell.steps = [*shell.steps, (name, with_forest(last, forest))]
        return shell
    if isinstance(model, FrozenEstimator):
        return FrozenEstimator(with_forest(model.estimator, forest))
    if hasattr(model, "best_estimator_"):
        return with_forest(model.best_estimator_, forest)
    return forest


def with_trees(model: Any, kept: Sequence[int]) -> Any:
    """A copy of the model with only these trees, untouched."""
    return with_forest(model, subforest(unwrapped(model)[0], kept))


def forest_rows(model: Any, X: Any) -> Any:
    """`X` after the model's own steps: checked, float32, and dense or CSR."""
    return checked_rows(as_pool(model), X).float32


def labelled_forest_rows(model: Any, X: Any, y: Any) -> tuple[Any, np.ndarray]:
    """The `forest_rows` and their class codes."""
    rows, codes = forest_rows(model, X), class_codes(as_pool(model), y)
    if rows.shape[0] != len(codes):
        raise UserError(f"X has {rows.shape[0]} rows, but y has {len(codes)} labels.")
    return rows, codes.astype(np.intp)
