"""Training a user's model again, with its steps and wrappers: as it is, or at another size."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from workflow_lib.core.errors import UserError
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.trees.calibrated import WRAPPERS
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.libraries.table import Family, family_of, is_booster
from workflow_lib.trees.models import library_of
from workflow_lib.trees.wrappers import is_labelled


class CannotRetrain(UserError):
    """The model does not say how it was trained, or its training fails on these rows."""


@dataclass(frozen=True)
class Template:
    """An unfitted copy of a model with all its steps and wrappers.

    Attributes
    ----------
    prefix : str
        What stands before the names of the tree model's parameters.
    fit_prefix : str or None
        The same for the arguments of its `fit`. None where a wrapper passes none on.
    """

    model: Model
    family: Family
    prefix: str = ""
    fit_prefix: str | None = ""

    @classmethod
    def of(cls, model: Model) -> "Template":
        """The template in which the count and the leaves alone decide the size."""
        template = _template(model)
        if "__" in template.family.leaves and template.get("estimator") is None:
            tree = DecisionTreeClassifier() if is_classifier(model) else DecisionTreeRegressor()
            template = template.with_params({"estimator": tree})
        return template.with_params(template.family.fixed)

    def get(self, name: str) -> Any:
        """A parameter of the tree model, or None if it has no such parameter."""
        return self.model.get_params().get(self.prefix + name)

    def with_params(self, params: Mapping[str, Any]) -> "Template":
        named = {self.prefix + name: value for name, value in params.items()}
        return replace(self, model=clone(self.model).set_params(**named))

    @usual_float_errors
    def fitted(
        self, X: Table, y: Table, count: int, leaves: int, sample_weight: np.ndarray | None = None
    ) -> Model:
        sized = self.with_params({self.family.count: count, self.family.leaves: leaves})
        return _fit(sized, X, y, sample_weight, {})


@usual_float_errors
def fitted_copy(
    model: Model, X: Table, y: Table, sample_weight: np.ndarray | None, seed: int
) -> Model:
    """The model fitted again with all its parameters. `seed` serves if it has no seed of its own.

    A model that stopped early on rows of its own gets the rounds that it stopped at.
    """
    template = _template(model)
    library = library_of(model)
    parameters = library.copy_parameters()
    if not isinstance(template.get("random_state"), Integral):
        parameters["random_state"] = seed
    try:
        copy = template.with_params(parameters)
        return _fit(copy, X, y, sample_weight, library.copy_fit_arguments())
    except (CannotRetrain, MemoryError):
        raise
    except Exception as error:  # The user's steps and the libraries each fail in their own way.
        reason = str(error).partition("\n")[0]
        raise CannotRetrain(
            f"this {type(model).__name__} could not be trained again: {reason}"
        ) from error


def estimator_like(model: Model, classifies: bool) -> Model:
    """The model itself, or for a booster its library's estimator with default parameters."""
    family = family_of(model)
    if family is None or not is_booster(model):
        return model
    estimator = family.estimator_class(classifies)()
    if "enable_categorical" in estimator.get_params():
        estimator.set_params(enable_categorical=True)
    return estimator


def booster_of(estimator: Model) -> Model:
    """The booster inside a fitted LightGBM or XGBoost estimator."""
    return estimator.get_booster() if hasattr(estimator, "get_booster") else estimator.booster_


def _fit(
    template: Template,
    X: Table,
    y: Table,
    sample_weight: np.ndarray | None,
    remembered: Mapping[str, Any],
) -> Model:
    """Fit the template's own model. What the tree model `remembered` goes to it where it can."""
    route = template.fit_prefix
    if route is None and sample_weight is not None:
        raise CannotRetrain(f"a {type(template.model).__name__} passes no weights on to its trees.")
    arguments = {} if route is None else {route + name: own for name, own in remembered.items()}
    if sample_weight is not None:
        arguments[f"{route}sample_weight"] = sample_weight
    with config_context(enable_metadata_routing=False):
        return template.model.fit(X, y, **arguments)


def _template(model: Model) -> Template:
    """A clone in which a frozen tree model can be fitted, and a search is its best estimator."""
    if isinstance(model, FrozenEstimator):
        return _template(model.estimator)
    if hasattr(model, "best_estimator_"):
        return _template(model.best_estimator_)
    if (family := family_of(model)) and not is_booster(model):
        return Template(family.library().unfitted(model), family)
    if hasattr(model, "steps"):
        name, last = model.steps[-1]
        return _around(model, name, _template(last), f"{name}__")
    if is_labelled(model):
        name, member = model.estimators[0]
        return _around(model, name, _template(member), "")
    if isinstance(model, WRAPPERS):
        return _around_wrapper(model)
    if hasattr(model, "param_grid") or hasattr(model, "param_distributions"):
        return _template(model.estimator)  # A search that a wrapper has fitted only as a clone.
    raise CannotRetrain(f"a {type(model).__name__} cannot be trained again.")


def _around(model: Model, name: str, inner: Template, fit_prefix: str | None) -> Template:
    """The template of a model that holds `inner` as its parameter `name`."""
    has_route = fit_prefix is not None and inner.fit_prefix is not None
    return Template(
        model=clone(model).set_params(**{name: inner.model}),
        family=inner.family,
        prefix=f"{name}__{inner.prefix}",
        fit_prefix=f"{fit_prefix}{inner.fit_prefix}" if has_route else None,
    )


def _around_wrapper(model: Model) -> Template:
    fit_prefix = "" if isinstance(model, CalibratedClassifierCV) else None
    template = _around(model, "estimator", _template(model.estimator), fit_prefix)
    copy = template.model
    if isinstance(model.estimator, FrozenEstimator) and hasattr(copy, "ensemble"):
        copy.set_params(ensemble=False)  # It calibrated one model, and so must its copy.
    if getattr(copy, "cv", None) == "prefit":
        copy.set_params(cv=5, **({"refit": True} if hasattr(copy, "refit") else {}))
    return template
