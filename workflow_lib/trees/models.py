"""Any accepted model, behind one face. Each function takes it alone or in a pipeline.

All but `write` also take it calibrated or thresholded. Of several tree models, they read the first.
"""

from dataclasses import replace

import numpy as np
from sklearn.multioutput import (
    ClassifierChain,
    MultiOutputClassifier,
    MultiOutputRegressor,
    RegressorChain,
)

from workflow_lib.core.errors import UserError
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.core.words import listed
from workflow_lib.trees.calibrated import innermost, is_wrapped, tree_models, with_tree_models
from workflow_lib.trees.checks import check_reading, check_wrappers, check_writing, known_format
from workflow_lib.trees.constraints import with_kept_constraints
from workflow_lib.trees.form import Model, Table, TreeSum, with_rows_in_every_leaf
from workflow_lib.trees.libraries.table import FAMILIES, family_of
from workflow_lib.trees.library import SEVERAL_OUTPUTS, Categories, Library, Unreadable
from workflow_lib.trees.probes import sample_of
from workflow_lib.trees.rows import transformed
from workflow_lib.trees.wrappers import given_labels, has_foreign_wrapper, rewrapped, unwrapped

_OF_SEVERAL_OUTPUTS = (MultiOutputClassifier, MultiOutputRegressor, ClassifierChain, RegressorChain)


def library_of(model: Model) -> Library:
    """The reader and writer of the model's last step. What has none is `Unreadable`."""
    inner = innermost(model)[0]
    if family := family_of(inner):
        with known_format(inner, Unreadable):
            return family.library()(inner, given_labels(tree_models(model)[0][0]))
    if isinstance(inner, _OF_SEVERAL_OUTPUTS):
        raise UserError(f"{type(inner).__name__} {SEVERAL_OUTPUTS}")
    raise Unreadable(
        f"this {type(inner).__name__} is not a tree model that ensprune reads. Those are of the "
        f"families {listed(FAMILIES)}, alone or at the end of a Pipeline."
    )


@usual_float_errors
def read(model: Model) -> TreeSum:
    return _read(library_of(model))


def _read(library: Library) -> TreeSum:
    with known_format(library.model, Unreadable):
        return library.read()


@usual_float_errors
def read_checked(model: Model, X: Table) -> TreeSum:
    """`read`, behind the check on entry, and with only the constraints that the trees keep.

    The library must answer as the form does: on some rows of `X`, on those rows with gaps and with
    unseen categories, and beside thresholds. Otherwise the model is `Unreadable`.
    """
    _refuse_matrices(X)
    library = library_of(model)
    form = _read(library)
    sample = sample_of(X)
    reached = transformed(innermost(model)[1], sample)
    check_reading(library, form, reached)
    if has_foreign_wrapper(model) and not is_wrapped(model):
        check_wrappers(model, library, sample, reached)
    return with_kept_constraints(form)


@usual_float_errors
def write(model: Model, form: TreeSum) -> Model:
    """A model of the class that came in, with the trees and the base of `form`.

    Its library must answer as the form does, on rows with gaps and with cells beside thresholds.
    """
    form = replace(form, trees=[with_rows_in_every_leaf(tree) for tree in form.trees])
    library = library_of(model)
    with known_format(library.model, UserError):
        written = library.write(form)
    check_writing(library_of(written), form)
    return rewrapped(model, written)


def is_boosted(model: Model) -> bool:
    return library_of(model).boosted


def count_rounds(model: Model) -> int:
    """The trees of a forest, or the rounds that a boosted model predicts with."""
    return library_of(model).n_rounds


def classes_of(model: Model) -> np.ndarray | None:
    """The labels, or None for regression. A booster's labels are 0, 1 and so on."""
    return library_of(model).classes


def stored_categories(model: Model) -> Categories:
    """The values that the last step knows for its columns of categories, if it is a tree model."""
    return library_of(model).categories if family_of(innermost(model)[0]) else {}


def first_rounds(model: Model, count: int) -> Model:
    """A copy of the model with only its first trees or rounds, untouched."""
    cut = (rewrapped(one, library_of(one).first_rounds(count)) for one, _ in tree_models(model))
    return with_tree_models(model, cut)


@usual_float_errors
def rows_of(model: Model, X: Table) -> Table:
    """`X` as the model's trees see it: checked, and an array or CSR matrix of the form's dtype."""
    _refuse_matrices(X)
    return library_of(model).rows(transformed(innermost(model)[1], X))


@usual_float_errors
def answers(model: Model, X: Table) -> np.ndarray:
    """The library's own probabilities, (rows, classes), or for regression predictions, (rows,)."""
    if is_wrapped(model):
        return model.predict_proba(X)
    library = library_of(model)
    if has_foreign_wrapper(model):
        return model.predict(X) if library.classes is None else model.predict_proba(X)
    return library.answers(transformed(unwrapped(model)[1], X))


def _refuse_matrices(X: Table) -> None:
    if type(X).__module__.startswith(("lightgbm", "xgboost")):
        raise UserError(f"X is a {type(X).__name__}. Give the array or frame that it was made of.")
