"""Rows on which two readings of the same trees would part, and the check that they do not."""

import numpy as np

from workflow_lib.core.chunks import CELLS_AT_ONCE
from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Model, Table, TreeSum, rounded_down
from workflow_lib.trees.routing import scores

TOLERANCE = 1e-4
"""Relative to the answers' size. XGBoost and ONNX add thousands of leaves in float32."""

NEAR_ZERO = 1e-30
"""LightGBM reads anything within 1e-35 of zero as zero, which it may take for missing."""


def probe_rows(form: TreeSum, count: int = 400) -> np.ndarray:
    """Rows of category codes, and of the last values before thresholds or the first past them."""
    rng, count = np.random.default_rng(0), min(count, 16 + CELLS_AT_ONCE // form.n_columns)
    columns = np.concatenate([tree.column for tree in form.trees])
    edges = np.concatenate([tree.threshold for tree in form.trees])
    finite = np.abs(edges) < np.finfo(np.float32).max / count / form.n_columns
    order = np.argsort(columns[finite])
    edges = (rounded_down(edges) if form.dtype is np.float32 else edges)[finite][order]
    tested, starts, counts = np.unique(
        columns[finite][order], return_index=True, return_counts=True
    )
    cells = edges[starts + rng.integers(counts, size=(count, len(tested)))]
    rows = np.zeros((count, form.n_columns), dtype=form.dtype)
    tiny = np.abs(cells) < NEAR_ZERO
    past = np.where(tiny, NEAR_ZERO, np.nextafter(cells, np.inf))
    rows[:, tested] = np.where(
        rng.random(cells.shape) < 0.5, np.where(tiny, -NEAR_ZERO, cells), past
    )
    coded = np.flatnonzero(form.n_categories)
    rows[:, coded] = rng.integers(form.n_categories[coded], size=(count, len(coded)))
    return rows


def with_gaps(rows: np.ndarray) -> np.ndarray:
    """The rows with a fifth of their cells missing."""
    return np.where(np.random.default_rng(0).random(rows.shape) < 0.2, np.nan, rows)


def check_alike(given: np.ndarray, form: TreeSum, rows: Table, model: Model) -> None:
    """Refuse a model whose answers on `rows`, which are `given`, are not those of its form."""
    expected = form.answers(scores(form, rows))
    size = np.abs(expected) + np.abs(expected).mean()
    if given.shape != expected.shape or not (np.abs(given - expected) <= TOLERANCE * size).all():
        raise UserError(
            f"this {type(model).__name__} does not predict the sum of its trees as ensprune reads "
            "them, so it cannot be shrunk. It may have a predict method of its own, or come from "
            "a version of its library that stores models differently."
        )
