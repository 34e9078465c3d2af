"""Refusing a loaded model whose indices point outside it: the libraries follow them unchecked."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import NOT_A_TREE, Model, TreeSum
from workflow_lib.trees.libraries.table import family_of, is_booster
from workflow_lib.trees.library import Unreadable
from workflow_lib.trees.sklearn_forests import member_columns
from workflow_lib.trees.sklearn_trees import LEAF

TREE = "sklearn.tree._tree.Tree"
PREDICTOR = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
CHECKED_TYPES = (
    TREE,
    PREDICTOR,
    "sklearn.compose._column_transformer._RemainderColsList",
    *(f"sklearn.calibration._{name}" for name in ("CalibratedClassifier", "SigmoidCalibration")),
    "sklearn.calibration._TemperatureScaling",
    *(f"lightgbm.sklearn.LGBM{task}" for task in ("Classifier", "Regressor")),
    *(f"xgboost.sklearn.XGB{task}" for task in ("Classifier", "Regressor")),
    "lightgbm.basic.Booster",
    "xgboost.core.Booster",
)


def check_indices(model: Model, parts: Iterable[Model]) -> None:
    """Check every tree and every tree model among a model's `parts`, however deep it lies."""
    parts = [model, *(part for part in parts if part is not model)]
    for part in parts:
        kind = f"{type(part).__module__}.{type(part).__name__}"
        if kind == TREE:
            check_tree(part, part.n_features)
        elif kind == PREDICTOR:
            splits = np.flatnonzero(part.nodes["is_leaf"] == 0)
            children = np.column_stack([part.nodes["left"], part.nodes["right"]])[splits]
            _check_links(splits, children, len(part.nodes))
    for part in parts:
        if hasattr(part, "__dict__") and not isinstance(part, type):
            _check_model(part)


def _check_model(model: Model) -> None:
    """A tree must test only the columns that the model around it will give it."""
    held = vars(model)
    if "tree_" in held and hasattr(model.tree_, "children_left"):
        check_tree(model.tree_, model.n_features_in_)
    family = family_of(model)
    if family is None:
        return
    if "estimators_" in held:
        members = model.estimators_
        for member, columns in zip(members, member_columns(model), strict=True):
            _check_columns(columns, model.n_features_in_)
            for tree in member if isinstance(member, np.ndarray) else [member]:
                if hasattr(tree, "tree_"):
                    check_tree(tree.tree_, len(columns))
    for predictors in held.get("_predictors", ()):
        for nodes in (predictor.nodes for predictor in predictors):
            _check_columns(nodes["feature_idx"][nodes["is_leaf"] == 0], model.n_features_in_)
    if "_predictors" in held or is_booster(model):
        with suppress(Unreadable):
            _check_form(family.library()(model).read())


def _check_form(form: TreeSum) -> None:
    for tree in form.trees:
        _check_links(np.arange(len(tree.column)), tree.child_nodes, tree.n_nodes)
        _check_columns(tree.column, form.n_columns)
        if not form.n_categories[tree.column[np.isnan(tree.threshold)]].all():
            raise UserError("a tree is damaged: it looks for categories in a column of numbers.")


def check_tree(tree: Model, n_columns: int) -> None:
    """Check the `tree_` of a scikit-learn decision tree."""
    if not 0 < tree.node_count == tree.capacity:
        raise UserError("a tree is damaged: it miscounts its nodes.")
    splits = np.flatnonzero(tree.children_left != LEAF)
    children = np.column_stack([tree.children_left, tree.children_right])[splits]
    _check_links(splits, children, tree.node_count)
    _check_columns(tree.feature[splits], n_columns)


def _check_links(splits: np.ndarray, children: np.ndarray, n_nodes: int) -> None:
    """Each node but the root must be the child of one split, which comes before it."""
    once = n_nodes > 0 and np.array_equal(np.sort(children, axis=None), np.arange(1, n_nodes))
    if not once or (children <= splits[:, None]).any():
        raise UserError(NOT_A_TREE)


def _check_columns(columns: np.ndarray, n_columns: int) -> None:
    if ((columns < 0) | (columns >= n_columns)).any():
        raise UserError("a tree is damaged: it tests a column that the model does not have.")
