"""Training any teacher again on other rows, where that can be done faithfully."""

import warnings

from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator

from workflow_lib.shrinking.labels import GivenRows
from workflow_lib.shrinking.teachers.members import as_predictor, members_of, own_columns
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.retraining import CannotRetrain, fitted_copy
from workflow_lib.trees.students import family_name
from workflow_lib.trees.wrappers import unwrapped


def trained_again(model: Model, given: GivenRows, seed: int) -> Model:
    """A copy with all the model's parameters, or a list of them. Raises `CannotRetrain`."""
    copies = []
    for position, member in enumerate(members_of(model)):
        X = own_columns(as_predictor(member, given.X, given.y).column_names, given.X)
        if family_name(member) is None:
            copies.append(_cloned(member, X, given))
        else:
            copies.append(fitted_copy(member, X, given.y, given.weights, seed + position))
    return copies if len(copies) > 1 else copies[0]


def _cloned(model: Model, X: Table, given: GivenRows) -> Model:
    """Only for scikit-learn's own classes. Another's `fit` may search for hours, or write files."""
    model = getattr(model, "best_estimator_", model)
    inner = unwrapped(model)[0]
    if not (isinstance(model, BaseEstimator) and type(inner).__module__.startswith("sklearn.")):
        raise CannotRetrain(f"a {type(inner).__name__} is not trained again.")
    parts = [model, *model.get_params().values()]
    if any(isinstance(one, FrozenEstimator) or _is_prefit(one) for one in parts):
        raise CannotRetrain("its frozen parts have seen the rows that would be held out.")
    key = f"{model.steps[-1][0]}__sample_weight" if hasattr(model, "steps") else "sample_weight"
    weights = {} if given.weights is None else {key: given.weights}
    try:
        with warnings.catch_warnings(action="ignore"):  # The user has had them from the model.
            return clone(model).fit(X, given.y, **weights)
    except MemoryError:
        raise
    except Exception as error:  # Its parts can fail in any way.
        raise CannotRetrain(f"a {type(model).__name__} could not be trained again.") from error


def _is_prefit(parameter: object) -> bool:
    return isinstance(parameter, str) and parameter == "prefit"
