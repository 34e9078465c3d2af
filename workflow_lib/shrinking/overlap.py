"""Keeping the rows that a model was fitted on out of its judgement."""

from typing import Any

import numpy as np
from scipy import sparse

from workflow_lib.core.errors import UserError

DEVIATIONS = 4
SHORTEST_RUN = 20


def fresh_rows(rows: Any, fitted: Any, name: str) -> tuple[np.ndarray, str]:
    """The positions of the `rows` that may judge a model fitted on `fitted`, and a note or "".

    Data with few distinct values repeats itself by chance, and such rows are fair. So copies of
    fitted rows stay only if they are about as common as copies among the fitted rows themselves.
    """
    new, known = _fingerprints(rows), _fingerprints(fitted)
    copies = np.isin(new, known)
    if not copies.any():
        return np.arange(len(new)), ""
    counts = np.unique(known, return_counts=True)[1]
    usual = counts[counts > 1].sum() / len(known)
    spread = np.sqrt(usual * (1 - usual) * (1 / len(new) + 2 / len(known)))
    found = f"{copies.sum():,} of the {len(new):,} {name} rows equal rows that were fitted on"
    if copies.mean() <= usual + DEVIATIONS * spread and not _one_holds_the_other(new, known):
        note = f"{found}. They are kept, as {usual:.0%} of the fitted rows repeat each other too."
        return np.arange(len(new)), note
    if copies.mean() > 0.9:
        raise UserError(f"{found}, so they cannot judge the model. Give rows that were held out.")
    return np.flatnonzero(~copies), f"{found}, and are left out."


def _one_holds_the_other(first: np.ndarray, second: np.ndarray) -> bool:
    short, long = sorted((first, second), key=len)
    return len(short) >= SHORTEST_RUN and short.tobytes() in long.tobytes()


def _fingerprints(X: Any) -> np.ndarray:
    """A number for each float32 row, the same whether it is stored dense or sparse."""
    table = sparse.csr_array(X, dtype=np.float32, copy=True)
    table.sum_duplicates()
    table.eliminate_zeros()
    values = np.where(np.isnan(table.data), np.float32("nan"), table.data).view(np.int32)
    cells = np.column_stack([table.indices, values]).astype(np.int32)
    return np.array([hash(row.tobytes()) for row in np.split(cells, table.indptr[1:-1])])
