"""Whether a small model answers for the same reasons as the full one.

A column's importance is how far a model's answers move when that column's cell comes from another
row: the permutation importance of Breiman (2001), taken on the answers, so that it needs no labels
and serves any model. All models are asked about the same rows with the same swaps.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from workflow_lib.core.errors import UserError
from workflow_lib.judging.sizes import has_trees
from workflow_lib.shrinking.teachers.members import as_predictor
from workflow_lib.trees.calibrated import innermost, tree_models
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import read, rows_of

ASKED_ROWS = 20_000
"""Each model answers about this many swapped rows, shared among the columns."""

MOST_ROWS_PER_COLUMN = 500
MOST_COLUMNS = 400
CELLS_PER_BATCH = 2_000_000
ROUNDING = 1e-12


@dataclass(frozen=True)
class Reasons:
    """`importances` has a row per column of X and a column per model, which adds up to 1 or 0."""

    importances: pd.DataFrame
    unused_columns: tuple[str | int, ...]

    def agreement(self, name: str) -> float:
        """The share of the importance that this model and the full one give to the same columns."""
        if name not in self.importances or not self.importances["full"].any():
            return np.nan
        return float(np.minimum(self.importances[name], self.importances["full"]).sum())


def compare_reasons(models: Mapping[str, Model], X: Table, classes: np.ndarray | None) -> Reasons:
    """`models` has "full" and "shrunk". A UserError says why they cannot be compared."""
    X = X if hasattr(X, "shape") else np.asarray(X)
    if len(X.shape) != 2:
        raise UserError("X is no table of columns.")
    tests = {name: _tests_of_given_columns(models[name]) for name in ("full", "shrunk")}
    swaps = _Swaps(X, _columns_to_swap(X.shape[1], list(tests.values())))
    moves = pd.DataFrame({name: swaps.moves(model, classes) for name, model in models.items()})
    used = {}
    for name, counts in tests.items():
        if counts is None:
            used[name] = swaps.columns[_uses(models[name], swaps, moves[name].to_numpy())]
        else:
            used[name] = np.flatnonzero(counts)
    names = pd.Index(getattr(X, "columns", range(X.shape[1])))
    importances = (moves / moves.sum()).fillna(0).set_axis(names[swaps.columns])
    unused = names[np.setdiff1d(used["full"], used["shrunk"])]
    return Reasons(importances, tuple(unused.tolist()))


class _Swaps:
    """Some rows of X, again for each of `columns` with that column's cells from other rows."""

    def __init__(self, X: Table, columns: np.ndarray) -> None:
        self._X = X.tocsr() if sparse.issparse(X) else X
        self.columns = columns
        count = min(ASKED_ROWS // len(columns), MOST_ROWS_PER_COLUMN)
        rng = np.random.default_rng(0)  # The same verdict each time.
        self._rows = np.resize(rng.permutation(X.shape[0]), count)
        self._donors = rng.integers(X.shape[0], size=count)

    def moves(self, model: Model, classes: np.ndarray | None) -> np.ndarray:
        """(columns,): the mean distance by which a swap moves the model's answer."""
        predictor = as_predictor(model, self.unswapped(), classes)
        before = predictor.answers(self.unswapped()).reshape(len(self._rows), -1)
        moves = []
        for batch in self.batches():
            after = predictor.answers(batch).reshape(-1, *before.shape)
            moves.append(np.abs(after - before).sum(axis=2).mean(axis=1))
        distances = np.concatenate(moves)
        return np.where(distances > ROUNDING * np.abs(before).max(), distances, 0)

    def unswapped(self) -> Table:
        return self._swapped(np.array([-1]))

    def batches(self) -> Iterator[Table]:
        """Each holds the rows for some of the columns, one column after the other."""
        step = max(CELLS_PER_BATCH // (len(self._rows) * self._X.shape[1]), 1)
        for start in range(0, len(self.columns), step):
            yield self._swapped(self.columns[start : start + step])

    def _swapped(self, columns: np.ndarray) -> Table:
        X = self._X
        every = np.arange(X.shape[1])
        if sparse.issparse(X):
            own, donated = X[self._rows], X[self._donors]
            blocks = [_only(own, every != one) + _only(donated, every == one) for one in columns]
            return sparse.vstack(blocks, format="csr")
        is_swapped = (columns[:, None] == every)[:, None, :]
        sources = np.where(is_swapped, self._donors[:, None], self._rows[:, None])
        sources = sources.reshape(-1, len(every))
        if not isinstance(X, pd.DataFrame):
            return np.asarray(X)[sources, every]
        cells = [X.iloc[sources[:, one], one].reset_index(drop=True) for one in every]
        return pd.concat(cells, axis=1).set_axis(X.columns, axis=1)


def _only(rows: sparse.csr_matrix, columns: np.ndarray) -> sparse.csr_matrix:
    """The rows with only these columns stored; `columns` is (columns,) bool."""
    kept = rows.copy()
    kept.data[~columns[kept.indices]] = 0
    kept.eliminate_zeros()
    return kept


def _columns_to_swap(n_columns: int, tests: list[np.ndarray | None]) -> np.ndarray:
    """All of them, or of a wide table those that the two models' trees test most."""
    if n_columns <= MOST_COLUMNS:
        return np.arange(n_columns)
    shares = [counts / max(counts.sum(), 1) for counts in tests if counts is not None]
    if not shares:
        raise UserError(f"X has more than {MOST_COLUMNS} columns, and they pass through steps.")
    return np.sort(np.argsort(-np.sum(shares, axis=0), kind="stable")[:MOST_COLUMNS])


def _count_tests(model: Model) -> np.ndarray | None:
    """How many splits test each column of `rows_of(model, X)`, or None if we cannot read them."""
    if not has_trees(model):
        return None
    try:
        forms = [read(inner) for inner, _ in tree_models(model)]
    except UserError:
        return None
    tested = np.concatenate([tree.column for form in forms for tree in form.trees])
    return np.bincount(tested.astype(int), minlength=forms[0].n_columns)


def _tests_of_given_columns(model: Model) -> np.ndarray | None:
    """The same, if the trees see the columns of X as they stand."""
    if not has_trees(model):
        return None
    inner, steps = innermost(model)
    # Histogram boosting moves its columns of categories to the front.
    if steps or getattr(inner, "is_categorical_", None) is not None:
        return None
    return _count_tests(model)


def _uses(model: Model, swaps: _Swaps, moves: np.ndarray) -> np.ndarray:
    """(columns,) bool: whether a swap moves an answer, or changes a number that a tree tests."""
    counts = _count_tests(model)
    if counts is None:
        return moves > 0

    def tested(X: Table) -> np.ndarray:
        rows = rows_of(model, X)[:, np.flatnonzero(counts)]
        return np.nan_to_num(rows.toarray() if sparse.issparse(rows) else rows, nan=np.inf)

    before = tested(swaps.unswapped())
    changes = [
        (after.reshape(len(after) // len(before), *before.shape) != before).any(axis=(1, 2))
        for after in map(tested, swaps.batches())
    ]
    return np.concatenate(changes) | (moves > 0)
