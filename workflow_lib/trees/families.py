"""How each family of tree models is told its number of trees and their size, for retraining."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from workflow_lib.core.errors import UserError


@dataclass(frozen=True)
class Family:
    """The names of a family's parameters.

    Attributes
    ----------
    count, leaves : str
        The number of trees or rounds, and the leaves of each tree.
    tuned : str
        The other parameter that is worth tuning.
    fixed : mapping
        What makes `count` and `leaves` alone decide the size.
    """

    count: str
    leaves: str
    tuned: str
    fixed: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_boosted(self) -> bool:
        return self.tuned == "learning_rate"


_FRESH = {"oob_score": False, "warm_start": False}
_FOREST = Family("n_estimators", "max_leaf_nodes", "max_features", _FRESH)

# By the start of a class's name, so that LightGBM and XGBoost are known without importing them.
FAMILIES = {
    "RandomForest": _FOREST,
    "ExtraTrees": _FOREST,
    "Bagging": Family(
        "n_estimators", "estimator__max_leaf_nodes", "estimator__max_features", _FRESH
    ),
    "GradientBoosting": Family(
        "n_estimators",
        "max_leaf_nodes",
        "learning_rate",
        {"max_depth": None, "n_iter_no_change": None, "warm_start": False},
    ),
    "HistGradientBoosting": Family(
        "max_iter",
        "max_leaf_nodes",
        "learning_rate",
        {"max_depth": None, "early_stopping": False, "warm_start": False},
    ),
    "LGBM": Family(
        "n_estimators",
        "num_leaves",
        "learning_rate",
        {"max_depth": -1, "early_stopping_round": 0, "verbose": -1},
    ),
    "XGB": Family(
        "n_estimators",
        "max_leaves",
        "learning_rate",
        {"max_depth": 0, "grow_policy": "lossguide", "early_stopping_rounds": None},
    ),
}


def family_of(estimator: object) -> Family | None:
    names = [kind.__name__ for kind in type(estimator).__mro__]
    found = (FAMILIES[start] for name in names for start in FAMILIES if name.startswith(start))
    return next(found, None)


def is_booster(model: object) -> bool:
    """Whether it is LightGBM's or XGBoost's own model, outside their scikit-learn classes."""
    return type(model).__name__ == "Booster"


def estimator_like(model: Any, classifies: bool) -> BaseEstimator:
    """The model itself, or for a booster its library's estimator with default parameters."""
    if not is_booster(model):
        return model
    library = type(model).__module__.partition(".")[0]
    name = ("LGBM" if library == "lightgbm" else "XGB") + (
        "Classifier" if classifies else "Regressor"
    )
    settings = {"enable_categorical": True} if library == "xgboost" else {}
    return getattr(import_module(library), name)(**settings)


def booster_of(estimator: Any) -> Any:
    return estimator.get_booster() if hasattr(estimator, "get_booster") else estimator.booster_


@dataclass(frozen=True)
class Template:
    """An unfitted copy of a model with all its steps and wrappers, to be fitted at any size."""

    model: BaseEstimator
    prefix: str
    family: Family

    @classmethod
    def of(cls, model: BaseEstimator) -> "Template":
        part = model = _unfitted(model)
        prefix = ""
        while (family := family_of(part)) is None:
            if not (hasattr(part, "steps") or hasattr(part, "estimator")):
                raise UserError(f"a {type(part).__name__} cannot be retrained at a smaller size.")
            name, part = part.steps[-1] if hasattr(part, "steps") else ("estimator", part.estimator)
            prefix += f"{name}__"
        if "__" in family.leaves and part.estimator is None:
            tree = DecisionTreeClassifier() if is_classifier(part) else DecisionTreeRegressor()
            part.set_params(estimator=tree)
        part.set_params(**family.fixed)
        return cls(model, prefix, family)

    def get(self, name: str) -> Any:
        """A parameter of the tree model, or None if it has no such parameter."""
        return self.model.get_params().get(self.prefix + name)

    def with_params(self, params: Mapping[str, Any]) -> "Template":
        named = {self.prefix + name: value for name, value in params.items()}
        return Template(clone(self.model).set_params(**named), self.prefix, self.family)

    def fitted(self, X: Any, y: Any, count: int, leaves: int) -> Any:
        sizes = {self.family.count: count, self.family.leaves: leaves}
        return self.with_params(sizes).model.fit(X, y)


def _unfitted(model: BaseEstimator) -> BaseEstimator:
    """A clone in which a frozen tree model can be fitted, and a search is its best estimator."""
    if isinstance(model, FrozenEstimator):
        return _unfitted(model.estimator)
    if hasattr(model, "best_estimator_"):
        return _unfitted(model.best_estimator_)
    copy = clone(model)
    if hasattr(model, "steps"):
        return copy.set_params(**{model.steps[-1][0]: _unfitted(model.steps[-1][1])})
    inner = model.get_params(deep=False).get("estimator")
    if inner is None or family_of(model):
        return copy
    copy.set_params(estimator=_unfitted(inner))
    if isinstance(inner, FrozenEstimator) and hasattr(copy, "ensemble"):
        copy.set_params(ensemble=False)  # It calibrated one model, and so must its rival.
    if getattr(copy, "cv", None) == "prefit":
        copy.set_params(cv=5, **({"refit": True} if hasattr(copy, "refit") else {}))
    return copy
