"""Margin-based ordering."""

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.voting import class_counts, two_largest
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import GreedyState


class MarginOrdering(Ordering):
    """Order by being right on the rows where the whole pool's vote is closest.

    A row's margin is (largest - second largest vote count) / members, and at least 1 / members.
    A member earns -log(margin) on each validation row that it gets right; votes are (members,
    rows). Equal totals go to the lowest index. The source scores on out-of-bag rows.
    """

    source = "Guo and Boukir, 2013"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        votes = problem.validation
        first, second = two_largest(class_counts(votes.predictions, votes.n_classes))
        earned = -np.log(np.maximum(first - second, 1) / votes.n_members)
        totals = np.array([right @ earned for right in votes.correct]) / votes.n_rows
        return self.ranked(problem, np.round(totals, 12))
