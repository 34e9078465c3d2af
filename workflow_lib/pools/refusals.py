"""What is not a pool of classifiers, said by name. Fitted or not makes no difference here."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier

from workflow_lib.core.errors import UserError
from workflow_lib.trees.library import SEVERAL_OUTPUTS

ENSEMBLES = (RandomForestClassifier, ExtraTreesClassifier, BaggingClassifier, VotingClassifier)

SUPPORTED = (
    "Pass a random forest, extra trees, a BaggingClassifier, a VotingClassifier, a Pipeline that "
    "ends in one of these, or a list of classifiers."
)


def refuse_unsupported(ensemble: Any) -> None:
    """Raise `UserError` unless this is a kind of ensemble whose members vote as equals."""
    if isinstance(ensemble, list | tuple):
        _refuse_members(ensemble)
    elif not isinstance(ensemble, ENSEMBLES):
        raise UserError(f"{type(ensemble).__name__} {_why_not(ensemble)}")
    elif getattr(ensemble, "n_outputs_", 1) > 1:
        raise UserError(f"{type(ensemble).__name__} {SEVERAL_OUTPUTS}")
    elif isinstance(ensemble, VotingClassifier) and ensemble.weights is not None:
        pairs = zip(ensemble.estimators, ensemble.weights, strict=False)
        if len({weight for (_, model), weight in pairs if model != "drop"}) > 1:
            raise UserError(
                f"this VotingClassifier has the weights {np.asarray(ensemble.weights).tolist()}, "
                "but members are judged as equals. To give up the weights, call "
                "set_params(weights=None) on it; it needs no refit."
            )


def _why_not(model: Any) -> str:
    if isinstance(model, type):
        return f"{model.__name__} is a class. Pass an instance of it."
    if hasattr(model, "__sklearn_tags__") and is_regressor(model):
        return "is a regressor, and only ensembles of classifiers are supported. Try `shrink`."
    # By name, so that XGBoost, LightGBM and CatBoost are known without importing them.
    names = " ".join(f"{kind.__module__}.{kind.__name__}" for kind in type(model).__mro__).lower()
    if "boost" in names or "lightgbm" in names:
        return (
            "is a boosting model, which is not supported: each of its members corrects those "
            "before it, so they cannot vote alone. `shrink` takes boosted trees."
        )
    if isinstance(model, MultiOutputClassifier | ClassifierChain):
        return SEVERAL_OUTPUTS
    if isinstance(model, StackingClassifier):
        return "is a stacking model, which is not supported: its last stage needs every member."
    return f"is not an ensemble of voting classifiers. {SUPPORTED}"


def _refuse_members(models: list[Any] | tuple[Any, ...]) -> None:
    if not models:
        raise UserError("the list of classifiers is empty.")
    for position, model in enumerate(models):
        name = f"member {position} ({type(model).__name__})"
        tagged = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
        if tagged and is_regressor(model):
            raise UserError(f"{name} is a regressor, and only classifiers are supported.")
        classes = getattr(model, "classes_", None)
        if not hasattr(model, "predict") or not (
            classes is not None or (tagged and is_classifier(model))
        ):
            raise UserError(f"{name} is not a classifier: it needs predict() and classes_.")
        if isinstance(classes, list) and any(np.ndim(entry) for entry in classes):
            raise UserError(f"{name} {SEVERAL_OUTPUTS}")
