"""The votes of an ensemble that grows on demand."""

from collections.abc import Iterator
from itertools import count

import numpy as np

NO_VOTE = -1
"""Stands for the vote of a member on a row that it was fitted on."""


class VoteLog:
    """Remembers the votes that it has drawn from an endless `source`, a byte each.

    `source` yields one member's class codes at a time, (rows,), with `NO_VOTE` where it abstains.
    """

    def __init__(self, source: Iterator[np.ndarray], n_classes: int) -> None:
        self._source, self._n_classes = source, n_classes
        self._code = np.min_scalar_type(-n_classes)
        self._votes: list[np.ndarray] = []

    def __len__(self) -> int:
        return len(self._votes)

    def member(self, position: int) -> np.ndarray:
        """One member's votes."""
        while len(self._votes) <= position:
            self._votes.append(next(self._source).astype(self._code))
        return self._votes[position]

    def running_counts(self, rows: slice = slice(None)) -> Iterator[np.ndarray]:
        """Votes per class, (rows, classes), of the first 1, 2, ... members. One array is reused."""
        every_row = np.arange(len(self.member(0)[rows]))
        counts = np.zeros((len(every_row), self._n_classes + 1), dtype=np.int32)
        for position in count():
            counts[every_row, self.member(position)[rows]] += 1  # NO_VOTE is the spare column.
            yield counts[:, :-1]
