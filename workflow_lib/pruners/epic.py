"""Ordering by individual contribution (EPIC)."""

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.voting import class_counts, two_largest
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import GreedyState


class IndividualContribution(Ordering):
    """Order by what each member adds to the whole pool's vote, summed over validation rows.

    With v1 and v2 the two largest vote counts, vy the true class's and vt those of the member's
    answer, it earns v2 if right and among the leaders, 2 v1 - vt if right otherwise, and
    vy - vt - v1 if wrong. Votes are (members, rows). Equal totals go to the lowest index. The
    source keeps a fixed share; give `size` for that.
    """

    source = "Lu, Wu, Zhu and Bongard, 2010"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        votes = problem.validation
        counts, rows = class_counts(votes.predictions, votes.n_classes), np.arange(votes.n_rows)
        first, second = two_largest(counts)
        true = counts[rows, votes.y]
        earned = (true - first)[:, None] - counts
        earned[rows, votes.y] = np.where(true == first, second, 2 * first - true)
        cells = rows * votes.n_classes
        totals = [earned.take(cells + answers).sum() for answers in votes.predictions]
        return self.ranked(problem, np.array(totals))
