"""Zhang's quadratic programme."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes
from workflow_lib.measures.diversity import shared_errors
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.search.bits import pack
from workflow_lib.search.quadratic import descend, greedy_order
from workflow_lib.search.subset_votes import SubsetVotes


@dataclass(frozen=True)
class QuadraticProgramme(Pruner):
    """Choose the `size` members that minimise x'Qx, which sums their errors and their overlaps.

    With G counting the validation rows, of (members, rows), on which two members both err, Q has
    the error rates on its diagonal, and (Gij / Gii + Gij / Gjj) / 2 elsewhere; 0 / 0 is 0.

    The source relaxes this to a semidefinite programme and rounds at random. Here it is solved
    by exchanges, best first, from a greedy start and from `restarts` random ones. Ties go to the
    earlier start. Without `size`, sizes about 15% apart are solved, and the smallest with the
    lowest validation error is kept.
    """

    source = "Zhang, Burer and Street, 2006"

    size: Count | None = None
    restarts: Annotated[int, Field(ge=0)] = 8

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        matrix, n_members = overlap_matrix(problem.validation), problem.n_members
        steps = np.geomspace(1, n_members, 2 + int(np.log(n_members) / np.log(1.15)))
        sizes = [self.size] if self.size else np.unique(steps.round().astype(int))
        greedy_place = np.argsort(greedy_order(matrix))
        solutions = []
        for size in sizes:
            places = [greedy_place, *(rng.permutation(n_members) for _ in range(self.restarts))]
            starts = np.array(places) < size
            values = [descend(matrix, start) for start in starts]
            solutions.append(starts[np.round(values, 9).argmin()])
        errors = SubsetVotes(problem.validation).errors(pack(np.array(solutions)))
        return Selection(np.flatnonzero(solutions[errors.argmin()]))


def overlap_matrix(votes: Votes) -> np.ndarray:
    """Q, (members, members)."""
    both = shared_errors(votes)
    own = np.diag(both)
    given = both / np.maximum(own, 1)
    matrix = (given + given.T) / 2
    np.fill_diagonal(matrix, own / votes.n_rows)
    return matrix
