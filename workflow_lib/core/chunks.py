"""Working through wide or sparse rows a piece at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

CELLS_AT_ONCE = 2**21


def chunks(n_rows: int, n_columns: int) -> Iterator[slice]:
    """Runs of rows that are small enough to be held dense."""
    step = max(CELLS_AT_ONCE // max(n_columns, 1), 1)
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def dense(X: Any) -> np.ndarray:
    return np.require(X.toarray() if sparse.issparse(X) else X, np.float32, ["C", "W"])
