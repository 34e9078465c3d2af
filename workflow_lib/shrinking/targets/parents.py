"""The real rows that synthetic ones are mixed from, with their neighbours."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from workflow_lib.core.chunks import chunks
from workflow_lib.pools import synthetic
from workflow_lib.shrinking.targets.advice import advice_of
from workflow_lib.shrinking.teachers.base import Teacher


class Parents:
    """At most `count` of the teacher's rows. One without weight is left out."""

    def __init__(self, teacher: Teacher, count: int, rng: np.random.Generator) -> None:
        weights = teacher.given.weights
        usable = np.arange(len(teacher.given)) if weights is None else np.flatnonzero(weights)
        sample = np.sort(rng.permutation(usable)[:count])
        self.numbers = teacher.numbers[sample]
        order = np.lexsort((rng.random(len(sample)), teacher.groups(self.numbers)))
        self.nearest = synthetic.nearest_rows(self.numbers, teacher.importance, order, rng)
        self.continuous = synthetic.continuous_columns(self.numbers) & ~teacher.coded
        self.advice = advice_of(teacher, sample, self.nearest)

    def mixed(self, pairs: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """A synthetic row for each of the (2, rows) pairs, a chunk at a time."""
        for chunk in chunks(pairs.shape[1], self.numbers.shape[1]):
            first, second = (self.numbers[rows] for rows in pairs[:, chunk])
            if sparse.issparse(first):
                first, second = first.toarray(), second.toarray()
            yield synthetic.mix(first, second, self.continuous, rng)
