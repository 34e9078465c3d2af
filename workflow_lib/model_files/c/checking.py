"""The check that packed tables answer as the Python model does."""

import warnings

import numpy as np

from workflow_lib.core.chunks import CELLS_AT_ONCE, chunks
from workflow_lib.core.errors import UserError
from workflow_lib.model_files.c.folding import odd_rows
from workflow_lib.model_files.c.inputs import Inputs
from workflow_lib.model_files.c.packing import Packed
from workflow_lib.model_files.c.running import run
from workflow_lib.trees.form import Table
from workflow_lib.trees.models import answers
from workflow_lib.trees.probes import with_gaps

BOUND = 1e-5
"""For a probability. For a number, it is this share of the answer plus the answers' mean size."""

TIE = 1e-6
"""Between classes that are this close, a library's threads or its float32 decide the label."""

PROBES = 1000
CHANGED_BY_FLOAT32 = 0.01
"""If float32 changes the model's own answers on more than this share of X, the user is told."""


def check_tables(model: Packed, inputs: Inputs) -> None:
    """On the rows of X, and on rows beside thresholds, with gaps and with unseen categories."""
    changed = 0
    for chunk in chunks(inputs.X.shape[0], max(inputs.count, len(inputs.sources))):
        rows = inputs.encoded(inputs.X[chunk])
        given = _compare(model, inputs, rows, _python_answers(inputs, inputs.decoded(rows)))
        changed += _apart(given, answers(inputs.model, inputs.X[chunk])).sum()
    for rows in _probes(model, inputs):
        try:
            expected = _python_answers(inputs, inputs.decoded(rows))
        except (ValueError, TypeError):  # Not every model takes gaps or unseen categories.
            continue
        _compare(model, inputs, rows, expected)
    if changed > CHANGED_BY_FLOAT32 * inputs.X.shape[0]:
        warnings.warn(
            f"the header takes float32, and rounding X to that changes the model's answers on "
            f"{changed:,} of {inputs.X.shape[0]:,} rows. Fit the model on float32 rows, and "
            "subtract any large constant from a column, such as a time's start.",
            stacklevel=2,
        )


def _python_answers(inputs: Inputs, X: Table) -> tuple[np.ndarray, np.ndarray | None]:
    """The answers, and the labels of a classifier that gives labels. A booster gives none."""
    with odd_rows():
        labelled = hasattr(inputs.model, "predict_proba")
        labels = np.asarray(inputs.model.predict(X) if labelled else None)
        # With two classes and "multi:softprob", XGBoost's `predict` gives a matrix.
        return answers(inputs.model, X), labels if labels.ndim == 1 else None


def _compare(
    model: Packed, inputs: Inputs, rows: np.ndarray, python: tuple[np.ndarray, np.ndarray | None]
) -> np.ndarray:
    """The tables' answers, unless they differ from Python's."""
    expected, labels = python
    given, positions = run(model, rows)
    differ = _apart(given, expected)
    if positions is not None and model.classes is not None:
        labels = model.classes[expected.argmax(axis=1)] if labels is None else labels
        highest = np.sort(expected, axis=1)[:, -2:]
        tied = (np.ptp(highest, axis=1) <= TIE) & (not model.leaves.whole)
        differ |= (model.classes[positions] != labels) & ~tied
    if differ.any():
        raise UserError(
            f"as C, the model answers differently on {differ.sum():,} of {len(differ):,} rows, so "
            "no header was written. Choose another format."
        )
    return given


def _apart(given: np.ndarray, expected: np.ndarray) -> np.ndarray:
    if expected.ndim == 2:
        return ~(np.abs(given - expected) <= BOUND).all(axis=1)
    return ~(np.abs(given - expected) <= BOUND * (np.abs(expected) + np.abs(expected).mean()))


def _probes(model: Packed, inputs: Inputs) -> list[np.ndarray]:
    """Rows of X in which half of the cells are replaced by a threshold or by the float after it."""
    rng = np.random.default_rng(0)
    count = min(PROBES, 16 + CELLS_AT_ONCE // max(inputs.count, len(inputs.sources)))
    real = inputs.encoded(inputs.X[:count])
    rows = real[rng.integers(len(real), size=count)]
    thresholds = model.questions.thresholds
    finite = np.abs(thresholds.threshold) < np.sqrt(np.finfo(np.float32).max)
    for position in np.unique(thresholds.column[finite]):
        edges = rng.choice(thresholds.threshold[finite & (thresholds.column == position)], count)
        beside = np.where(rng.random(count) < 0.5, edges, np.nextafter(edges, np.float32("inf")))
        rows[:, position] = np.where(rng.random(count) < 0.5, beside, rows[:, position])
    unseen = rows.copy()
    for position, entry in inputs.categories.items():
        if entry.known:
            rows[:, position] = rng.choice(entry.numbers, count)
        unseen[rng.random(count) < 0.3, position] = entry.unseen_number
    return [rows, with_gaps(rows).astype(np.float32), *[unseen] * bool(inputs.categories)]
