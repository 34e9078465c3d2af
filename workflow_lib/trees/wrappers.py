"""Pipelines, frozen estimators and searches: taking a model out of them, and putting one back."""

from copy import copy, deepcopy

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from workflow_lib.trees.form import Model


def unwrapped(model: Model) -> tuple[Model, tuple[Model, ...]]:
    """What is inside frozen estimators, pipelines and searches, and the transformers before it."""
    if isinstance(model, FrozenEstimator):
        return unwrapped(model.estimator)
    if isinstance(model, Pipeline):
        *before, last = (step for _, step in model.steps)
        inner, steps = unwrapped(last)
        # "passthrough" and resamplers have no transform, and do nothing at prediction time.
        return inner, (*(step for step in before if hasattr(step, "transform")), *steps)
    if hasattr(model, "best_estimator_"):
        return unwrapped(model.best_estimator_)
    return model, ()


def rewrapped(model: Model, inner: Model) -> Model:
    """A copy of the model around another last step. A search gives way to its best estimator."""
    if isinstance(model, Pipeline):
        shell = copy(model)
        shell.steps = model.steps[:-1]
        shell = deepcopy(shell)
        name, last = model.steps[-1]
        shell.steps = [*shell.steps, (name, rewrapped(last, inner))]
        return shell
    if isinstance(model, FrozenEstimator):
        return FrozenEstimator(rewrapped(model.estimator, inner))
    if hasattr(model, "best_estimator_"):
        return rewrapped(model.best_estimator_, inner)
    return inner
