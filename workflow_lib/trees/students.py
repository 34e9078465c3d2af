"""Blank models: the shell of any family, for a table and its classes, ready to be given trees."""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context
from sklearn.pipeline import Pipeline

from workflow_lib.core.errors import UserError
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.trees.calibrated import innermost
from workflow_lib.trees.columns import Columns
from workflow_lib.trees.encoders import encoding_for
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.libraries.table import FAMILIES, Family, family_named, family_of, is_booster
from workflow_lib.trees.models import library_of, read_checked
from workflow_lib.trees.rows import take_rows
from workflow_lib.trees.wrappers import labelled

FAMILY_NAMES = tuple(FAMILIES)


def family_name(model: Model) -> str | None:
    """The family of the model's last step, whether or not its trees can be read."""
    family = family_of(innermost(model)[0])
    return family.name if family else None


@usual_float_errors
def blank_model(
    family: str,
    X: Table,
    classes: np.ndarray | None,
    like: Model | None = None,
    answers: np.ndarray | None = None,
) -> Model:
    """A fitted model of one meaningless round that takes `X` as it is. `write` gives it trees.

    It is the family's scikit-learn class, in a Pipeline only where the table needs steps. XGBoost's
    classes are always 0, 1 and so on, so for other labels it stands in a VotingClassifier of one.

    Parameters
    ----------
    classes : (classes,) or None
        The labels in ascending order, or None for regression.
    like : model or None
        If it is of this family, the result has its class and its link, where that can be done.
    answers : (rows,) or (rows, classes) or None
        The teacher's on `X`. They give the order in which an encoder numbers texts.
    """
    entry = family_named(family)
    plain = entry.estimator_class(classes is not None)
    if classes is not None:
        classes = np.asarray(classes)
        _check_classes(classes)
    inner = None if like is None else innermost(like)[0]
    if not entry.holds(inner):
        return _blank(entry, plain(), X, classes, answers)
    parameters = library_of(inner).student_parameters() if classes is None else {}
    if type(inner) is not plain and not is_booster(inner):
        try:
            blank = _blank(entry, type(inner)(**parameters), X, classes, answers)
            read_checked(blank, X)
            return blank
        except Exception:  # A subclass may need arguments, or predict in a way of its own.
            pass
    blank = _blank(entry, plain(**parameters), X, classes, answers)
    return _as_booster(blank) if is_booster(inner) else blank


def _check_classes(classes: np.ndarray) -> None:
    if len(classes) < 2:
        raise UserError("the model knows only one class, so there is nothing to learn from it.")
    if not np.array_equal(np.unique(classes), classes):
        raise ValueError("the classes of a blank model must be distinct, and in ascending order")


def _blank(
    family: Family,
    estimator: Model,
    X: Table,
    classes: np.ndarray | None,
    answers: np.ndarray | None,
) -> Model:
    library = family.library()
    columns = Columns.of(X)
    encoding = encoding_for(library, columns, answers)
    settings = {name: own for name, own in family.settings.items() if name != "n_jobs"}
    estimator.set_params(random_state=0, **{family.count: 1}, **settings)
    needs_labels = classes is not None and not library.takes_labels and not _are_codes(classes)
    labels = np.arange(2.0) + 1 if classes is None else classes
    labels = np.arange(len(labels)) if needs_labels else labels
    with warnings.catch_warnings(action="ignore"), config_context(transform_output="default"):
        X = X if hasattr(X, "shape") else np.asarray(X)
        for _, step in encoding.steps:
            X = step.fit_transform(X)
        sample = _sample(X, encoding.coded, 2 * len(labels))
        blank = library.blank(estimator, sample, np.resize(labels, sample.shape[0]), encoding.coded)
    if classes is not None and needs_labels:
        blank = labelled(blank, classes)
    return Pipeline([*encoding.steps, (family.name, blank)]) if encoding.steps else blank


def _are_codes(classes: np.ndarray) -> bool:
    return classes.dtype.kind != "b" and classes.tolist() == list(range(len(classes)))


def _sample(X: Table, coded: list[int], fewest: int) -> Table:
    """At least `fewest` rows, among which is the first of each category."""
    cells = pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X) if coded else None
    firsts = [np.flatnonzero(~cells.iloc[:, at].duplicated()) for at in coded if cells is not None]
    positions = np.unique(np.concatenate([[0], *firsts]))
    sample = take_rows(X, np.resize(positions, max(len(positions), fewest)))
    return sample.astype(float) if sparse.issparse(sample) else sample


def _as_booster(blank: Model) -> Model:
    """The booster inside a bare wrapper, if it has the same classes and takes the same table."""
    if family_of(blank) is None:
        return blank
    library = library_of(blank)
    is_same = np.isnan(library.missing) and (library.classes is None or _are_codes(library.classes))
    return getattr(library, "booster", blank) if is_same else blank
