"""What a fit is given, and what it must do."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol, runtime_checkable

import numpy as np

from workflow_lib.shrinking.options import Options
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.trees.form import TreeSum


class Effort(Enum):
    """A fit may hurry if its result is only weighed, is a sketch, or stands for another."""

    TO_WEIGH = auto()
    TO_SKETCH = auto()
    TO_REHEARSE = auto()
    FULL = auto()


@dataclass(frozen=True)
class Budget:
    """The `leaves` of all trees together, less `tree_cost` for each tree.

    Attributes
    ----------
    rounds : int or None
        The number of trees or rounds, if the fit may not choose it.
    largest_tree : int or None
        The most leaves that one boosted tree may have.
    """

    leaves: float
    rounds: int | None = None
    tree_cost: float = 0.0
    effort: Effort = Effort.FULL
    largest_tree: int | None = None

    def leaves_of(self, n_trees: int) -> int:
        """The leaves that this many trees may have together."""
        return int(self.leaves - n_trees * self.tree_cost)

    @property
    def most_trees(self) -> int:
        """How many stumps fit."""
        return int(self.leaves / (2 + self.tree_cost))


class Fit(Protocol):
    """One way to make a student's trees. A result does not depend on the budgets asked before it.

    Attributes
    ----------
    spends_leaves : bool
        Whether it can meet any number of leaves. If not, its budgets fix the `rounds`.
    """

    spends_leaves: bool

    def __init__(self, teacher: Teacher, options: Options, rng: np.random.Generator) -> None:
        """Do the work that all budgets share."""

    @staticmethod
    def suits(teacher: Teacher, options: Options) -> bool:
        """Whether this is the fit to use, unless one before it in the table is."""

    def within(self, budget: Budget) -> TreeSum:
        """The teacher's outline, with trees. Those that it keeps untouched are the same objects."""


@runtime_checkable
class ByteFit(Protocol):
    """A fit that can weigh its own trees in its format, and so needs no search for a budget."""

    def within_bytes(self, most: float) -> TreeSum:
        """The best student within so many bytes, or else the smallest."""
