"""Refusing a loaded model whose indices point outside it: the libraries follow them unchecked."""

from collections.abc import Iterable

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.trees.calibrated import tree_models
from workflow_lib.trees.form import NOT_A_TREE, Model
from workflow_lib.trees.library import Library
from workflow_lib.trees.models import library_of
from workflow_lib.trees.sklearn_forests import Forest, member_columns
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
    """Check a model, and any tree among its `parts`, such as one in an earlier step."""
    library = library_of(model)
    for part in parts:
        kind = f"{type(part).__module__}.{type(part).__name__}"
        if kind == TREE:
            check_tree(part, part.n_features)
        elif kind == PREDICTOR:
            splits = np.flatnonzero(part.nodes["is_leaf"] == 0)
            children = np.column_stack([part.nodes["left"], part.nodes["right"]])[splits]
            _check_links(splits, children, len(part.nodes))
            _check_columns(part.nodes["feature_idx"][splits], library.n_columns)
    for one, _ in tree_models(model):
        _check_model(library_of(one))


def _check_model(library: Library) -> None:
    if isinstance(library, Forest):
        for member, columns in zip(
            library.model.estimators_, member_columns(library.model), strict=True
        ):
            check_tree(member.tree_, len(columns))
            _check_columns(columns, library.n_columns)
        return
    form = library.read()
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
