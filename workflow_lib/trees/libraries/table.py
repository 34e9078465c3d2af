"""The one table of the families of tree models. Importing it imports none of their libraries."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from workflow_lib.core.errors import UserError, unknown_name

if TYPE_CHECKING:
    from workflow_lib.trees.library import Library


@dataclass(frozen=True)
class Family:
    """One kind of tree model, for both tasks.

    Attributes
    ----------
    name : str
        As `into` and the config's `shrink.forest` spell it.
    module, stem : str
        Where its scikit-learn classes are, and their names before "Classifier" or "Regressor".
    library : function
        Imports and gives the class that reads and writes it.
    count, leaves : str
        The parameters for the number of trees or rounds, and for the leaves of each tree.
    tuned : str
        The other parameter that is worth tuning.
    fixed : mapping
        The parameters that let `count` and `leaves` alone decide the size.
    settings : mapping
        What we change of its defaults, when we make such a model ourselves.
    """

    name: str
    module: str
    stem: str
    library: Callable[[], "type[Library]"]
    count: str = "n_estimators"
    leaves: str = "max_leaf_nodes"
    tuned: str = "learning_rate"
    fixed: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    @property
    def is_boosted(self) -> bool:
        return self.tuned == "learning_rate"

    def holds(self, model: object) -> bool:
        """By the names of its classes, so that an optional library is not imported to ask."""
        return any(
            kind.__module__.partition(".")[0] == self.package
            and kind.__name__.startswith((self.stem, "Booster"))
            for kind in type(model).__mro__
        )

    def estimator_class(self, classifies: bool) -> type:
        try:
            module = import_module(self.module)
        except ModuleNotFoundError:
            raise UserError(
                f"{self.package} is not installed. Run `pip install {self.package}`."
            ) from None
        return getattr(module, self.stem + ("Classifier" if classifies else "Regressor"))

    def unfitted(self, classifies: bool, count: int, seed: int) -> Any:
        """A model of `count` trees or rounds, with the library's defaults and our `settings`."""
        kind = self.estimator_class(classifies)
        return kind(random_state=seed, **{self.count: count}, **self.settings)


# These are import statements and not names, so that the fingerprints of results follow them.
def _forest() -> "type[Library]":
    from workflow_lib.trees.libraries.forests import Forest

    return Forest


def _gradient_boosting() -> "type[Library]":
    from workflow_lib.trees.libraries.gradient_boosting import GradientBoosting

    return GradientBoosting


def _histogram_boosting() -> "type[Library]":
    from workflow_lib.trees.libraries.histogram_boosting import HistogramBoosting

    return HistogramBoosting


def _lightgbm() -> "type[Library]":
    from workflow_lib.trees.libraries.lightgbm import LightGBM

    return LightGBM


def _xgboost() -> "type[Library]":
    from workflow_lib.trees.libraries.xgboost import XGBoost

    return XGBoost


_SKLEARN = "sklearn.ensemble"
_FRESH = {"oob_score": False, "warm_start": False}

FAMILIES = {
    family.name: family
    for family in (
        Family(
            "random_forest", _SKLEARN, "RandomForest", _forest, tuned="max_features", fixed=_FRESH
        ),
        Family("extra_trees", _SKLEARN, "ExtraTrees", _forest, tuned="max_features", fixed=_FRESH),
        Family(
            "bagging",
            _SKLEARN,
            "Bagging",
            _forest,
            leaves="estimator__max_leaf_nodes",
            tuned="estimator__max_features",
            fixed=_FRESH,
        ),
        Family(
            "gradient_boosting",
            _SKLEARN,
            "GradientBoosting",
            _gradient_boosting,
            fixed={"max_depth": None, "n_iter_no_change": None, "warm_start": False},
        ),
        Family(
            "hist_gradient_boosting",
            _SKLEARN,
            "HistGradientBoosting",
            _histogram_boosting,
            count="max_iter",
            fixed={"max_depth": None, "early_stopping": False, "warm_start": False},
            settings={"early_stopping": False},
        ),
        Family(
            "lightgbm",
            "lightgbm",
            "LGBM",
            _lightgbm,
            leaves="num_leaves",
            fixed={"max_depth": -1, "verbose": -1},
            settings={"n_jobs": 1, "verbose": -1},
        ),
        Family(
            "xgboost",
            "xgboost",
            "XGB",
            _xgboost,
            leaves="max_leaves",
            fixed={
                "max_depth": 0,
                "grow_policy": "lossguide",
                "tree_method": "hist",  # The exact method cannot grow leaf by leaf.
                "callbacks": None,
            },
            settings={"n_jobs": 1},
        ),
    )
}


def family_of(model: object) -> Family | None:
    """The family of a model that is outside any pipeline or wrapper."""
    return next((family for family in FAMILIES.values() if family.holds(model)), None)


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise UserError(unknown_name("family", name, FAMILIES))
    return FAMILIES[name]


def is_booster(model: object) -> bool:
    """Whether it is LightGBM's or XGBoost's own model, outside their scikit-learn classes."""
    return family_of(model) is not None and not hasattr(model, "get_params")
