"""What the rest of shrinking may know of a teacher."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from workflow_lib.shrinking.labels import GivenRows
from workflow_lib.trees.form import Model, Table, TreeSum


@dataclass(frozen=True)
class Reply:
    """Synthetic `rows` as the student's trees see them, and the teacher's `answers` on them.

    `rows` has the teacher's `columns`. `answers` is (rows, classes), or (rows, 1) for numbers.
    """

    rows: Table
    answers: np.ndarray


class Teacher(Protocol):
    """A model, the rows that it came with, and the likeness in which its student is written.

    Attributes
    ----------
    shell : model
        The student takes its class and its steps.
    outline : TreeSum
        The student's link, classes and constraints. Its trees are the teacher's own if the student
        may have them, and else there are none.
    answer_range : (lowest, highest) or None
        What a forest's numbers stay within, and the student's must.
    rows : (rows, the student's columns)
        The given rows as the student's trees see them.
    columns : (columns,)
        Those of the student's columns that the teacher's answers may depend on.
    numbers : (rows, mixed columns)
        The given rows in the form in which they are mixed, as an array or a CSR matrix.
    coded, importance : (mixed columns,)
        Which of those hold categories, and each one's share in the answers.
    takes_any_gap : bool
        Whether it may be asked about a gap in a column that has none.
    n_rounds, n_leaves : int
        Its size, or for a model without trees that of a large student.
    threads : int
        How many threads may ask it at once.
    """

    given: GivenRows
    shell: Model
    outline: TreeSum
    answer_range: tuple[float, float] | None
    rows: Table
    columns: np.ndarray
    numbers: Table
    coded: np.ndarray
    importance: np.ndarray
    takes_any_gap: bool
    n_rounds: int
    n_leaves: int
    threads: int

    def reply(self, numbers: Table, block: int | None = None) -> Reply:
        """Answer rows like `self.numbers`. Numbered blocks need be right only on average."""

    def groups(self, numbers: Table) -> np.ndarray:
        """A number for each row, such that rows with near numbers are alike."""

    def leaves_of(self, size: int) -> float:
        """The leaves that a student of so many trees or rounds has."""
