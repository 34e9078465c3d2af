"""The checks on entry and on exit: a library must give the answers that our form of it gives."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import numpy as np
from sklearn.exceptions import NotFittedError

from workflow_lib.core.errors import UserError
from workflow_lib.trees.codes import with_own_codes
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.libraries.table import family_of
from workflow_lib.trees.library import Library, Unreadable
from workflow_lib.trees.probes import changed_tables, probe_rows, with_gaps
from workflow_lib.trees.routing import scores

FEW_ROUNDS = 200
"""Past these, a library's rounding may grow with each round that it adds."""


def check_reading(library: Library, form: TreeSum, sample: Table) -> None:
    """Raise `Unreadable` unless `form` answers as the library does, on and around these rows."""
    with warnings.catch_warnings(action="ignore"):  # The real work repeats those that matter.
        where = next(_disagreements(library, form, sample), None)
    if where:
        raise Unreadable(misread(library.model, where))


def check_wrappers(model: Model, library: Library, sample: Table, reached: Table) -> None:
    """Raise `Unreadable` unless what is around a tree model only hands it the `reached` rows."""
    with warnings.catch_warnings(action="ignore"):
        ask = model.predict if library.classes is None else model.predict_proba
        given = np.asarray(ask(sample))
        expected = library.answers(reached)
    if given.shape != expected.shape or not np.allclose(given, expected, rtol=library.precision):
        raise Unreadable(
            f"this {type(model).__name__} does not answer as the {type(library.model).__name__} "
            "inside it does. It may have a predict method of its own."
        )


def check_writing(written: Library, form: TreeSum) -> None:
    """Refuse a model that was written from `form`, unless it answers as that does."""
    if where := next(_disagreements_on_probes(written, form), None):
        raise UserError(misread(written.model, where))


@contextmanager
def known_format(model: Model, error: type[UserError]) -> Iterator[None]:
    """Turn the errors of a reader or a writer that meets a changed format into a message."""
    try:
        yield
    except (UserError, NotFittedError):
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as failure:
        reason = str(failure).partition("\n")[0]
        raise error(
            f"the trees of this {type(model).__name__} are not stored as expected "
            f"({type(failure).__name__}: {reason}). Perhaps {_unknown_version(model)}"
        ) from failure


def _package_of(model: Model) -> str:
    family = family_of(model)
    return family.package if family else "sklearn"


def _unknown_version(model: Model) -> str:
    package = _package_of(model)
    return (
        f"{package} {import_module(package).__version__} stores models in a way that this version "
        "of ensprune does not know."
    )


def misread(model: Model, where: str) -> str:
    """Say that a model answers otherwise than we expect, and what is known of the cause."""
    methods = [getattr(type(model), name, None) for name in ("predict", "predict_proba")]
    if any(method and not method.__module__.startswith(_package_of(model)) for method in methods):
        cause = "Its class has a predict or predict_proba method of its own."
    else:
        cause = f"It may have a setting that changes its answers, or {_unknown_version(model)}"
    return (
        f"this {type(model).__name__} does not predict the sum of its trees as ensprune reads "
        f"them, {where}. {cause}"
    )


def _disagreements(library: Library, form: TreeSum, sample: Table) -> Iterator[str]:
    rows = library.rows(sample)
    try:
        given = library.answers(sample)
    except (TypeError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise UserError(f"this {type(library.model).__name__} cannot take X: {reason}") from None
    if not _alike(given, form, rows, library.precision).all():
        yield "on the given rows"
    coded = np.flatnonzero(form.n_categories).tolist()
    # Without categories a forest gives its trees the cells as they are, which the probes try.
    for where, X in changed_tables(sample, coded) if coded or library.boosted else ():
        try:
            given = library.answers(X)
            rows = library.rows(X)
        except (TypeError, ValueError):  # Not every model takes such rows.
            continue
        if not _alike(given, form, rows, library.precision).all():
            yield where
    yield from _disagreements_on_probes(library, form)


def _disagreements_on_probes(library: Library, form: TreeSum) -> Iterator[str]:
    whole = probe_rows(form)
    rows = np.vstack([whole, with_gaps(whole)]) if library.takes_gaps else whole
    try:
        given = library.answers_on_rows(with_own_codes(rows, form))
    except ValueError:  # Some settings forbid missing values.
        rows = whole
        given = library.answers_on_rows(with_own_codes(rows, form))
    alike = _alike(given, form, rows, library.precision)
    if not alike[: len(whole)].all():
        yield "beside its thresholds"
    if not alike.all():
        yield "on rows with gaps"


def _alike(given: np.ndarray, form: TreeSum, rows: Table, precision: float) -> np.ndarray:
    """Which of the `given` answers are the form's."""
    expected = form.answers(scores(form, rows))
    if given.shape != expected.shape:
        return np.zeros(len(expected), dtype=bool)
    size = np.abs(expected) + np.abs(expected).mean()
    if form.link == "identity":  # The leaves may cancel, but their rounding does not.
        size += np.abs(form.trees[0].values).max() + np.abs(form.base).max()
    size *= max(form.n_rounds / FEW_ROUNDS, 1)
    return np.abs(given - expected) <= precision * size
