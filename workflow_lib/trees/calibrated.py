"""The tree models inside calibrated and thresholded classifiers, and putting others there."""

from collections.abc import Iterator
from copy import copy, deepcopy

from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.validation import check_is_fitted

from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.rows import transformed
from workflow_lib.trees.wrappers import rewrapped, unwrapped

WRAPPERS = (CalibratedClassifierCV, FixedThresholdClassifier, TunedThresholdClassifierCV)


def is_wrapped(model: Model) -> bool:
    return isinstance(unwrapped(model)[0], WRAPPERS)


def tree_models(model: Model, X: Table = None) -> list[tuple[Model, Table]]:
    """Each tree model, perhaps in a pipeline, and `X` as it is given to that."""
    if not is_wrapped(model):
        return [(model, X)]
    wrapper, steps = unwrapped(model)
    X = None if X is None else transformed(steps, X)
    return [found for part in _held(wrapper) for found in tree_models(part, X)]


def innermost(model: Model) -> tuple[Model, tuple[Model, ...]]:
    """The first of the `tree_models`, outside any pipeline, and all the transformers before it."""
    inner, steps = unwrapped(model)
    if not isinstance(inner, WRAPPERS):
        return inner, steps
    inner, more = innermost(_held(inner)[0])
    return inner, (*steps, *more)


def _held(wrapper: Model) -> list[Model]:
    check_is_fitted(wrapper)
    if isinstance(wrapper, CalibratedClassifierCV):
        return [calibrated.estimator for calibrated in wrapper.calibrated_classifiers_]
    return [getattr(wrapper, "estimator_", wrapper.estimator)]


def with_tree_models(model: Model, others: Iterator[Model]) -> Model:
    """A copy with `others` in place of its `tree_models`, and the same calibration or threshold."""
    if not is_wrapped(model):
        return next(others)
    wrapper = copy(unwrapped(model)[0])
    if isinstance(wrapper, CalibratedClassifierCV):
        wrapper.calibrated_classifiers_ = list(map(copy, wrapper.calibrated_classifiers_))
        for calibrated in wrapper.calibrated_classifiers_:
            inner = calibrated.estimator = with_tree_models(calibrated.estimator, others)
    else:
        inner = with_tree_models(getattr(wrapper, "estimator_", wrapper.estimator), others)
        if hasattr(wrapper, "estimator_"):
            wrapper.estimator_ = inner
    try:
        check_is_fitted(wrapper.estimator)
        wrapper.estimator = inner  # The parameter held the full model too.
    except NotFittedError:
        pass
    return rewrapped(model, deepcopy(wrapper))
