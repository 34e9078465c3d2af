"""What a pool's members say about a set of rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

CLASS_CODE = np.int16

ROW_COST = 720_720
"""A wrong row's cost inside a search. Ties of up to 16 classes divide it, so sums are exact."""


@dataclass(frozen=True)
class Probabilities:
    """Each member's class probabilities, stored once per distinct answer.

    A tree gives one answer per leaf, so this is far smaller than members x rows x classes.

    Attributes
    ----------
    table : (answers, classes) float32
    index : (members, rows) int32
        The row of `table` that each member answers with.
    """

    table: np.ndarray
    index: np.ndarray

    @classmethod
    def from_dense(cls, values: np.ndarray) -> "Probabilities":
        """Wrap an array of shape (members, rows, classes)."""
        members, rows, classes = values.shape
        table = np.ascontiguousarray(values, dtype=np.float32).reshape(-1, classes)
        return cls(table, np.arange(members * rows, dtype=np.int32).reshape(members, rows))

    def of(self, member: int) -> np.ndarray:
        """One member's probabilities, (rows, classes)."""
        return self.table.take(self.index[member], axis=0)


@dataclass(frozen=True)
class Votes:
    """Members' predictions on some rows, and those rows' labels, as class codes from 0.

    Attributes
    ----------
    predictions : (members, rows) int16
    y : (rows,) int16
    n_classes : int
    probabilities : Probabilities or None
    out_of_bag : (members, rows) bool or None
        For training rows, where it is known: the member was fitted without this row.
    """

    predictions: np.ndarray
    y: np.ndarray
    n_classes: int
    probabilities: Probabilities | None = None
    out_of_bag: np.ndarray | None = None

    def __post_init__(self) -> None:
        # Kernels are compiled for one layout and check no bounds.
        for name in ("predictions", "y"):
            codes = np.asarray(getattr(self, name))
            if codes.size and not 0 <= codes.min() <= codes.max() < self.n_classes:
                raise ValueError(f"{name} must be class codes from 0 to {self.n_classes - 1}")
            object.__setattr__(self, name, np.require(codes, CLASS_CODE, ["C", "W"]))
        if self.predictions.ndim != 2 or self.y.shape != self.predictions.shape[1:]:
            raise ValueError("predictions must have shape (members, rows), and y shape (rows,)")

    @property
    def n_members(self) -> int:
        return int(self.predictions.shape[0])

    @property
    def n_rows(self) -> int:
        return int(self.predictions.shape[1])

    @cached_property
    def correct(self) -> np.ndarray:
        """(members, rows) bool: the member is right on the row."""
        return self.predictions == self.y

    @cached_property
    def by_row(self) -> np.ndarray:
        """`predictions` as (rows, members), for loops that visit few rows."""
        by_row = np.empty(self.predictions.shape[::-1], dtype=CLASS_CODE)
        for start in range(0, self.n_rows, 2048):  # In blocks that fit the cache.
            by_row[start : start + 2048] = self.predictions[:, start : start + 2048].T
        return by_row

    @cached_property
    def errors(self) -> np.ndarray:
        """(members,) float: each member's error rate."""
        return 1 - np.count_nonzero(self.correct, axis=1) / self.n_rows

    def of_rows(self, rows: np.ndarray) -> "Votes":
        """The votes on these rows. No other row's probabilities come along."""
        soft = self.probabilities
        own = soft and Probabilities.from_dense(soft.table[soft.index[:, rows]])
        return Votes(self.predictions[:, rows], self.y[rows], self.n_classes, own)

    def of_members(self, members: np.ndarray) -> "Votes":
        """The votes of these members only, in this order."""
        soft = self.probabilities
        return Votes(
            self.predictions[members],
            self.y,
            self.n_classes,
            soft and Probabilities(soft.table, soft.index[members]),
            None if self.out_of_bag is None else self.out_of_bag[members],
        )
