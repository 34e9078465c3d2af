"""Any accepted model, behind one face. Each function takes it alone or in a pipeline.

All but `write` also take it calibrated or thresholded. Of several tree models, they read the first.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor

from workflow_lib.core.errors import UserError
from workflow_lib.trees.calibrated import innermost, is_wrapped, tree_models, with_tree_models
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.library import SEVERAL_OUTPUTS, Library
from workflow_lib.trees.probes import check_alike, probe_rows, with_gaps
from workflow_lib.trees.rows import transformed
from workflow_lib.trees.sklearn_boosting import (
    GRADIENT_BOOSTING,
    HISTOGRAM_BOOSTING,
    GradientBoosting,
    HistogramBoosting,
)
from workflow_lib.trees.sklearn_forests import FORESTS, Forest, subforest
from workflow_lib.trees.wrappers import rewrapped, unwrapped


def library_of(model: Model) -> Library:
    """The reader and writer of the model's last step. What has none is refused by name."""
    inner = innermost(model)[0]
    if isinstance(inner, FORESTS):
        return Forest(inner)
    if isinstance(inner, GRADIENT_BOOSTING):
        return GradientBoosting(inner)
    if isinstance(inner, HISTOGRAM_BOOSTING):
        return HistogramBoosting(inner)
    # By name, so that an optional library is imported only for a model of its own.
    packages = {kind.__module__.partition(".")[0] for kind in type(inner).__mro__}
    if "lightgbm" in packages:
        from workflow_lib.trees.lightgbm_models import LightGBM

        return LightGBM(inner)
    if "xgboost" in packages:
        from workflow_lib.trees.xgboost_models import XGBoost

        return XGBoost(inner)
    if isinstance(inner, MultiOutputClassifier | MultiOutputRegressor):
        raise UserError(f"{type(inner).__name__} {SEVERAL_OUTPUTS}")
    name = f"{type(inner).__name__}{' (CatBoost)' * ('catboost' in packages)}"
    raise UserError(
        f"this {name} cannot be shrunk. Pass scikit-learn's random forest, extra trees, bagged "
        "trees or gradient boosting, a LightGBM or XGBoost model, or a Pipeline that ends in one."
    )


def read(model: Model) -> TreeSum:
    return library_of(model).read()


def write(model: Model, form: TreeSum) -> Model:
    """A model of the class that came in, with the trees and the base of `form`.

    Its library must answer as the form does, on rows with gaps and with cells beside thresholds.
    """
    written = library_of(model).write(form)
    library, rows = library_of(written), probe_rows(form)
    check_alike(library.answers_on_rows(rows), form, rows, written)
    rows = with_gaps(rows)
    try:
        given = library.answers_on_rows(rows)
    except ValueError:  # Not every model takes missing values.
        return rewrapped(model, written)
    check_alike(given, form, rows, written)
    return rewrapped(model, written)


def is_boosted(model: Model) -> bool:
    return library_of(model).boosted


def count_rounds(model: Model) -> int:
    """The trees of a forest, or the rounds that a boosted model predicts with."""
    return library_of(model).n_rounds


def classes_of(model: Model) -> np.ndarray | None:
    """The labels, or None for regression. A booster's labels are 0, 1 and so on."""
    return library_of(model).classes


def first_rounds(model: Model, count: int) -> Model:
    """A copy of the model with only its first trees or rounds, untouched."""
    cut = (rewrapped(one, library_of(one).first_rounds(count)) for one, _ in tree_models(model))
    return with_tree_models(model, cut)


def with_trees(model: Model, kept: Sequence[int]) -> Model:
    """A copy of a forest with only these trees, untouched."""
    cut = (rewrapped(one, subforest(unwrapped(one)[0], kept)) for one, _ in tree_models(model))
    return with_tree_models(model, cut)


def rows_of(model: Model, X: Table) -> Table:
    """`X` as the model's trees see it: checked, and an array or CSR matrix of the form's dtype."""
    if type(X).__module__.startswith(("lightgbm", "xgboost")):
        raise UserError(f"X is a {type(X).__name__}. Give the array or frame that it was made of.")
    return library_of(model).rows(transformed(innermost(model)[1], X))


def answers(model: Model, X: Table) -> np.ndarray:
    """The library's own probabilities, (rows, classes), or for regression predictions, (rows,)."""
    if is_wrapped(model):
        return model.predict_proba(X)
    return library_of(model).answers(transformed(unwrapped(model)[1], X))
