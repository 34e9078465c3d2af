"""Folding a pipeline's steps into the trees, by asking the steps themselves.

No step's arithmetic is repeated here, so the result is exact whatever a version of it computes.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context

from workflow_lib.core.chunks import chunks
from workflow_lib.model_files.c.inputs import Inputs
from workflow_lib.trees.form import rounded_down
from workflow_lib.trees.models import rows_of
from workflow_lib.trees.rows import transformed

LARGEST_RANK = int(np.finfo(np.float32).max.view(np.int32))
"""Floats in order have consecutive ranks. Zero has rank 0, and the largest finite float this."""


@contextmanager
def odd_rows() -> Iterator[None]:
    """Steps warn of unseen categories and of overflow, which made-up rows have on purpose."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def cells_for(
    inputs: Inputs, position: int, numbers: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """What the trees see in `columns` when one input takes each number: (numbers, columns)."""
    parts = []
    for chunk in chunks(len(numbers), max(inputs.count, len(inputs.sources))):
        rows = _ordinary_rows(inputs, len(numbers[chunk]))
        rows[:, position] = numbers[chunk]
        parts.append(_seen_by_trees(inputs, rows)[:, columns])
    return np.vstack(parts)


def category_cells(inputs: Inputs, position: int, columns: np.ndarray) -> np.ndarray:
    """The same for each known category, an unseen one and a gap: (categories + 2, columns).

    What the model refuses to answer counts as missing.
    """
    entry = inputs.categories[position]
    cells = np.full((len(entry.known) + 2, len(columns)), np.nan)
    if entry.known:
        cells[:-2] = cells_for(inputs, position, entry.numbers, columns)
    for row, number in ((-1, np.nan), (-2, entry.unseen_number)):
        cells[row] = cells[-1]
        with suppress(ValueError, TypeError):
            cells[row] = cells_for(inputs, position, np.array([number]), columns)[0]
    return cells


def gap_cells(inputs: Inputs) -> np.ndarray:
    """What each column of the trees holds when its input, a number, is missing."""
    cells = np.full(len(inputs.sources), np.nan)
    if inputs.steps:
        rows = _ordinary_rows(inputs, 1)
        rows[:, [i for i in range(inputs.count) if i not in inputs.categories]] = np.nan
        with config_context(assume_finite=True):
            cells[:] = _seen_by_trees(inputs, rows)[0]
    return cells


def input_thresholds(
    inputs: Inputs, columns: np.ndarray, thresholds: np.ndarray, dtype: type[np.floating]
) -> np.ndarray:
    """For each threshold on a column of the trees, the largest float32 input that stays below."""
    found = rounded_down(thresholds)
    rescaled = np.array([source.rescaled for source in inputs.sources])[columns]
    if rescaled.any():
        found[rescaled] = _bisected(inputs, columns[rescaled], thresholds[rescaled], dtype)
    return found


def _bisected(
    inputs: Inputs, columns: np.ndarray, thresholds: np.ndarray, dtype: type[np.floating]
) -> np.ndarray:
    """Each threshold has a cell of its own in one table, so all are searched at once."""
    positions = np.array([source.position for source in inputs.sources])[columns]
    own_row = pd.Series(positions).groupby(positions).cumcount().to_numpy()
    wanted, own_column = np.unique(columns, return_inverse=True)
    rows = _ordinary_rows(inputs, own_row.max() + 1)
    below = np.full(len(columns), -LARGEST_RANK - 1)
    above = np.full(len(columns), LARGEST_RANK + 1)
    while (open_ := above - below > 1).any():
        middle = np.where(open_, (below + above) // 2, 0)
        rows[own_row, positions] = _float_of_rank(middle)
        exceeds = _after_steps(inputs, rows, wanted, dtype)[own_row, own_column] > thresholds
        above = np.where(open_ & exceeds, middle, above)
        below = np.where(open_ & ~exceeds, middle, below)
    return _float_of_rank(below)


def _float_of_rank(ranks: np.ndarray) -> np.ndarray:
    sizes = np.abs(ranks).astype(np.int32).view(np.float32)
    return np.where(ranks < 0, -sizes, sizes)


def _after_steps(
    inputs: Inputs, rows: np.ndarray, columns: np.ndarray, dtype: type[np.floating]
) -> np.ndarray:
    """Before the library has a say, since it refuses what has overflowed."""
    with odd_rows(), config_context(assume_finite=True):
        table = transformed(inputs.steps, inputs.decoded(rows))
        if sparse.issparse(table):
            return table.tocsr()[:, columns].toarray().astype(dtype)
        return pd.DataFrame(table).iloc[:, columns].to_numpy(dtype)


def _seen_by_trees(inputs: Inputs, rows: np.ndarray) -> np.ndarray:
    with odd_rows():
        table = rows_of(inputs.model, inputs.decoded(rows))
    return table.toarray() if sparse.issparse(table) else table


def _ordinary_rows(inputs: Inputs, count: int) -> np.ndarray:
    """Copies of a row that the model is known to take."""
    return np.repeat(inputs.encoded(inputs.X[:1]), count, axis=0)
