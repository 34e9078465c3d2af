"""Rows that no model was fitted on, for comparing models where there are no held-out ones."""

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.pools import synthetic
from workflow_lib.shrinking.targets.mixing import mixed
from workflow_lib.shrinking.teachers.cells import Cells
from workflow_lib.trees.form import Table


def rows_between(X: Table, count: int, rng: np.random.Generator) -> Table:
    """`count` mixtures of neighbouring rows of `X`. Rows that are no table stay as they are."""
    try:
        cells = Cells(X)
    except UserError:
        return X
    numbers = cells.numbers[rng.permutation(cells.numbers.shape[0])[:count]]
    n_rows, n_columns = numbers.shape
    nearest = synthetic.nearest_rows(numbers, np.ones(n_columns), np.arange(n_rows), rng)
    first, second = (numbers[rows] for rows in synthetic.draw_parents(nearest, count, rng, 0))
    return cells.table(
        mixed(first, second, synthetic.continuous_columns(numbers) & ~cells.coded, rng)
    )
