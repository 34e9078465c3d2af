"""Rows that the forest has not seen, made from pairs of neighbouring real rows.

Training rows say little about new rows, as the trees have learned them, and held-out rows are few.
The mixing is a variant of MUNGE (Buciluă, Caruana and Niculescu-Mizil, 2006).
"""

from typing import Any

import numpy as np

from workflow_lib.core.chunks import chunks, dense
from workflow_lib.core.compiled import lean_kernel

NEIGHBOURS = 15
CELL_ROWS = 4096
"""Neighbours are sought among at most this many rows, so that the cost is linear in the rows."""

COMPARED_AT_ONCE = 128

MOST_UNMIXED = 0.12
"""Each row also comes once as it is, since new rows may be very near it, up to this share."""

COMPARED_COLUMNS = 256
FEW_VALUES = 10
"""A column with no more values than this is taken for categories, and gets no noise."""

NOISE = 0.85
"""The most that noise moves a value, in units of its two parents' distance in that column."""


def nearest_rows(
    X: Any, importance: np.ndarray, order: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each row's nearest other rows, nearest first, of shape (rows, neighbours).

    Columns are standardised and then stretched a little by their `importance`. `order` lists the
    rows so that similar ones stand together; it is cut into cells. Ties are broken at random.
    """
    columns = np.argsort(-importance, kind="stable")[:COMPARED_COLUMNS]
    points = np.ma.masked_invalid(dense(X[:, columns]).astype(np.float64))
    points = ((points - points.mean(axis=0)) / points.std(axis=0)).filled(0)
    points *= importance[columns] ** 0.25
    points += 1e-5 * rng.random(points.shape)
    count = min(NEIGHBOURS, len(points) - 1)
    nearest = np.empty((len(points), count), dtype=np.intp)
    for cell in np.array_split(order, -(-len(order) // CELL_ROWS)):
        own = points[cell]
        half_norms = (own**2).sum(axis=1) / 2
        near = np.zeros((len(cell), count), dtype=np.intp)
        products = np.empty((COMPARED_AT_ONCE, len(cell)))
        for start in range(0, len(cell) if count else 0, COMPARED_AT_ONCE):
            rows = own[start : start + COMPARED_AT_ONCE]
            np.matmul(rows, own.T, out=products[: len(rows)])
            _keep_nearest(products[: len(rows)], half_norms, start, near, np.empty(count))
        nearest[cell] = cell[near]
    return nearest


@lean_kernel
def _keep_nearest(
    products: np.ndarray, half_norms: np.ndarray, start: int, near: np.ndarray, least: np.ndarray
) -> None:
    """Fill in `near` for the rows from `start` on, given their `products` with all rows."""
    last = len(least) - 1
    for at in range(len(products)):
        row = start + at
        for place in range(len(least)):
            least[place] = np.inf
        worst = np.inf
        for other in range(len(half_norms)):
            distance = half_norms[other] - products[at, other]  # Less a constant for each row.
            if distance >= worst or other == row:
                continue
            place = last
            while place and least[place - 1] > distance:
                least[place] = least[place - 1]
                near[row, place] = near[row, place - 1]
                place -= 1
            least[place] = distance
            near[row, place] = other
            worst = least[last]


def draw_parents(
    nearest: np.ndarray, count: int, rng: np.random.Generator, most_unmixed: float = MOST_UNMIXED
) -> np.ndarray:
    """Pairs of a row and one of its neighbours, or itself, of shape (2, count). Rows take turns."""
    first = np.resize(rng.permutation(len(nearest)), count)
    second = nearest[first, rng.integers(nearest.shape[1], size=count)]
    unmixed = slice(min(len(nearest), int(most_unmixed * count)))
    second[unmixed] = first[unmixed]
    return np.stack([first, second])


@np.errstate(invalid="ignore")  # LightGBM takes infinite cells.
def continuous_columns(X: Any) -> np.ndarray:
    """Which columns have many values, judged on up to 2,000 evenly spaced rows."""
    sample = X[:: -(-X.shape[0] // 2000)]
    steps = [
        (np.diff(np.sort(dense(sample[:, part]), axis=0).astype(float), axis=0) > 0).sum(axis=0)
        for part in chunks(sample.shape[1], sample.shape[0])
    ]
    return np.concatenate(steps) >= FEW_VALUES


def mix(
    first: np.ndarray, second: np.ndarray, continuous: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Take each cell from either parent, missing ones too, and add noise to continuous columns."""
    rows = np.where(rng.integers(2, size=first.shape, dtype=bool), first, second)
    with np.errstate(over="ignore", invalid="ignore"):
        noise = (first - second) * (continuous * np.float32(2 * NOISE))
        noise *= rng.random(first.shape, dtype=np.float32) - 0.5
        return rows + np.where(np.isfinite(noise), noise, 0)
