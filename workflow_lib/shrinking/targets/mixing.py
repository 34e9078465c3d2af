"""Mixing pairs of rows, dense or sparse, and making gaps in them."""

import numpy as np
from scipy import sparse

from workflow_lib.pools.synthetic import mix
from workflow_lib.trees.form import Table
from workflow_lib.trees.rows import AbsentIsMissing


def mixed(first: Table, second: Table, continuous: np.ndarray, rng: np.random.Generator) -> Table:
    """As `synthetic.mix`. Sparse rows stay sparse, and cost no more than their stored cells."""
    if not sparse.issparse(first):
        return mix(first, second, continuous, rng)
    absent = np.nan if isinstance(first, AbsentIsMissing) else 0.0
    # Each cell that either parent stores, with its place in each as the two parts of a number.
    places = _places(first, 1) + _places(second, 1j)
    cells = (
        np.append(absent, parent.data).astype(parent.dtype)[place.astype(np.intp)]
        for parent, place in ((first, places.data.real), (second, places.data.imag))
    )
    values = mix(next(cells), next(cells), continuous[places.indices], rng)
    return type(first)((values, places.indices, places.indptr), first.shape)


def _places(rows: Table, unit: complex) -> Table:
    counted = unit * np.arange(1, len(rows.data) + 1, dtype=complex)
    return sparse.csr_array((counted, rows.indices, rows.indptr), rows.shape)


def with_gaps(rows: Table, hit: np.ndarray, columns: np.ndarray) -> Table:
    """The rows, in each of which at the positions `hit` one of the `columns` is missing."""
    if not sparse.issparse(rows):
        rows[hit, columns] = np.nan
        return rows
    cells = rows.tocoo()
    values = np.append(cells.data, np.full(len(hit), np.nan, dtype=rows.dtype))
    # A gap on a stored cell is added to it, which leaves a gap.
    return type(rows)(
        (values, (np.append(cells.row, hit), np.append(cells.col, columns))), rows.shape
    )


def columns_with_gaps(rows: Table) -> np.ndarray:
    """(columns,): which of them store a NaN."""
    if sparse.issparse(rows):
        return np.bincount(rows.indices[np.isnan(rows.data)], minlength=rows.shape[1]) > 0
    return np.isnan(rows).any(axis=0)
