"""Rows on which two readings of the same trees would part."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy import sparse

from workflow_lib.core.chunks import CELLS_AT_ONCE
from workflow_lib.trees.form import Table, Tree, TreeSum, rounded_down
from workflow_lib.trees.rows import take_rows

SAMPLED_ROWS = 200
GAP_SHARE = 0.2

NEAR_ZERO = 1e-30
"""LightGBM reads anything within 1e-35 of zero as zero, which it may take for missing."""


def probe_rows(form: TreeSum, count: int = 400) -> np.ndarray:
    """Rows of category codes, and of the last values before thresholds or the first past them."""
    rows = beside_thresholds(form.trees, form.n_columns, form.dtype, count)
    coded = np.flatnonzero(form.n_categories)
    rng = np.random.default_rng(1)
    rows[:, coded] = rng.integers(form.n_categories[coded], size=(len(rows), len(coded)))
    return rows


def beside_thresholds(
    trees: Sequence[Tree], n_columns: int, dtype: type[np.floating], count: int
) -> np.ndarray:
    """At most `count` rows, in which each tested cell is just before or just past a threshold."""
    rng = np.random.default_rng(0)
    count = min(count, 16 + CELLS_AT_ONCE // 4 // n_columns)
    columns = np.concatenate([tree.column for tree in trees])
    edges = np.concatenate([tree.threshold for tree in trees])
    finite = np.abs(edges) < np.finfo(np.float32).max / count / n_columns
    edges = edges[finite][np.argsort(columns[finite])]
    counts = np.bincount(columns[finite], minlength=n_columns)
    tested = np.flatnonzero(counts)
    starts = (np.cumsum(counts) - counts)[tested]
    cells = edges[starts + rng.integers(counts[tested], size=(count, len(tested)))]
    cells = rounded_down(cells) if dtype is np.float32 else cells
    tiny = np.abs(cells) < NEAR_ZERO
    before = np.where(tiny, -NEAR_ZERO, cells)
    past = np.where(tiny, NEAR_ZERO, np.nextafter(cells, np.inf))
    rows = np.zeros((count, n_columns), dtype=dtype)
    rows[:, tested] = np.where(rng.random(cells.shape) < 0.5, before, past)
    return rows


def with_gaps(rows: np.ndarray) -> np.ndarray:
    """The rows with a fifth of their cells missing."""
    return np.where(_gaps(rows.shape), np.nan, rows)


def sample_of(X: Table, count: int = SAMPLED_ROWS) -> Table:
    """Evenly spaced rows of a user's table. What is no table is left for others to refuse."""
    shape = (len(X),) if isinstance(X, list | tuple) else np.shape(X)
    if not shape or shape[0] <= count:
        return X
    return take_rows(X, np.linspace(0, shape[0] - 1, count).astype(int))


def changed_tables(X: Table, coded: list[int]) -> Iterator[tuple[str, Table]]:
    """A user's table with gaps, and with unseen values in the `coded` columns, each with its name.

    What its container or its types cannot hold is left out.
    """
    with suppress(TypeError, ValueError):
        yield "on rows with gaps", _table_with_gaps(X)
    if coded:
        with suppress(TypeError, ValueError):
            yield "on unseen categories", _table_with_unseen(X, coded)


def _table_with_gaps(X: Table) -> Table:
    """A user's table with some cells missing, and some numbers zero, which may mean the same."""
    if sparse.issparse(X):
        X = X.tocsr().astype(float)
        X.data[_gaps(X.data.shape)] = 0  # Stored zeros, which are not absent cells.
        return X
    if not isinstance(X, pd.DataFrame):
        X = np.asarray(X)
        gaps = _gaps(X.shape)
        return np.where(gaps, np.nan, np.where(gaps[::-1], 0, X)) if X.dtype.kind in "biuf" else X
    gaps = _gaps(X.shape)
    floats = [at for at, kind in enumerate(X.dtypes) if kind in (np.float32, np.float64)]
    is_boolean = np.array([kind == np.dtype(bool) for kind in X.dtypes])
    X = X.mask(gaps & ~is_boolean)
    if floats:
        X.isetitem(floats, X.iloc[:, floats].mask(gaps[::-1, floats], 0))
    return X


def _table_with_unseen(X: Table, columns: list[int]) -> Table:
    """A user's table with new words in these columns, or codes between and past the known ones."""
    is_frame = isinstance(X, pd.DataFrame)
    frame = pd.DataFrame(X.toarray() if sparse.issparse(X) else X).copy()
    changed = _gaps(frame.shape)
    for column in columns:
        cells = frame.iloc[:, column]
        if isinstance(cells.dtype, pd.CategoricalDtype):
            known = cells.cat.categories
            new = known.max() + 1 if known.dtype.kind in "iuf" else "".join(map(str, known)) + "?"
            cells = cells.cat.add_categories([new])
        elif pd.api.types.is_bool_dtype(cells):
            continue
        else:
            new = cells + 1 if pd.api.types.is_numeric_dtype(cells) else "?"
        frame.isetitem(column, cells.mask(changed[:, column], new))
    return frame if is_frame else frame.to_numpy()


def _gaps(shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(0).random(shape) < GAP_SHARE
