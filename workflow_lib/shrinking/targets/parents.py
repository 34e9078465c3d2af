"""The real rows that synthetic ones are mixed from, with their neighbours."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from workflow_lib.core.chunks import chunks
from workflow_lib.pools import synthetic
from workflow_lib.shrinking.targets.advice import advice_of
from workflow_lib.shrinking.targets.mixing import mixed
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.trees.form import Table

LEAST_EVEN_SHARE = 0.1
"""Each class that the teacher answers gets at least this part of an even share of the rows."""


class Parents:
    """At most `count` of the teacher's rows. One without weight is left out."""

    def __init__(self, teacher: Teacher, count: int, rng: np.random.Generator) -> None:
        weights = teacher.given.weights
        usable = np.arange(len(teacher.given)) if weights is None else np.flatnonzero(weights)
        sample = np.sort(rng.permutation(usable)[:count])
        self.numbers = teacher.numbers[sample]
        if sparse.issparse(self.numbers):
            self.numbers.sum_duplicates()
        order = np.lexsort((rng.random(len(sample)), teacher.groups(self.numbers)))
        self._nearest = synthetic.nearest_rows(self.numbers, teacher.importance, order, rng)
        self._continuous = synthetic.continuous_columns(self.numbers) & ~teacher.coded
        parts = (teacher.reply(self.numbers[chunk]) for chunk in self._chunks(len(sample)))
        answers = np.concatenate([part.answers for part in parts])
        self.advice = advice_of(teacher, sample, self._nearest, answers)

        # Halfway to the weights, so that light rows are still answered well.
        chances = np.ones(len(sample)) if weights is None else np.sqrt(weights[sample])
        boosts = _rare_class_boosts(answers.argmax(axis=1), chances)
        self._chances = chances * boosts / (chances @ boosts)
        if self.advice is not None:  # A row that comes more often must not count its label more.
            self.advice = replace(self.advice, shares=self.advice.shares / boosts)

    def draw(self, count: int, unmixed: float, rng: np.random.Generator) -> np.ndarray:
        """Pairs of a row and a neighbour, (2, count), in random order.

        Each row comes as often as its chance says, give or take one. Up to the share `unmixed` of
        the pairs are a row and itself, since new rows may be very near it.
        """
        n_rows, n_neighbours = self._nearest.shape
        order = rng.permutation(n_rows)
        spots = (np.arange(count) + rng.random()) / count
        drawn = np.searchsorted(np.cumsum(self._chances[order]), spots).clip(max=n_rows - 1)
        first = rng.permutation(order[drawn])
        second = self._nearest[first, rng.integers(n_neighbours, size=count)]
        alone = rng.random(count) < min(unmixed, n_rows / count)
        return np.stack([first, np.where(alone, first, second)])

    def mixed(self, pairs: np.ndarray, rng: np.random.Generator) -> Iterator[Table]:
        """A synthetic row for each of the (2, rows) pairs, a chunk at a time."""
        for chunk in self._chunks(pairs.shape[1]):
            first, second = pairs[:, chunk]
            yield mixed(self.numbers[first], self.numbers[second], self._continuous, rng)

    def _chunks(self, n_rows: int) -> Iterator[slice]:
        return chunks(n_rows, self.cells_per_row)

    @property
    def cells_per_row(self) -> int:
        n_rows, n_columns = self.numbers.shape
        return 1 + 4 * self.numbers.nnz // n_rows if sparse.issparse(self.numbers) else n_columns


def _rare_class_boosts(codes: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """For each row, by how much its class must be drawn more often to have its least share."""
    shares = np.bincount(codes, chances) / chances.sum()
    return np.maximum(LEAST_EVEN_SHARE / np.count_nonzero(shares) / shares[codes], 1)
