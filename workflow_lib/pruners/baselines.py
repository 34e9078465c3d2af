"""Plain baselines that any method should beat."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import GreedyState


@dataclass(frozen=True)
class All(Pruner):
    """Keep every member, and take the majority."""

    source = "No pruning"

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        return Selection(np.arange(problem.n_members))


@dataclass(frozen=True)
class AllAveraged(Pruner):
    """Keep every member, and average their probabilities: what the voting rule alone gains."""

    needs = ("probabilities",)
    source = "No pruning"

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        return Selection(np.arange(problem.n_members), voting="average")


@dataclass(frozen=True)
class RandomMembers(Pruner):
    """Keep `size` members drawn at random; by default a fifth of the pool."""

    source = "Baseline"

    size: Count | None = None

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        order = rng.permutation(problem.n_members)
        size = self.size or max(1, problem.n_members // 5)
        return Selection(order[:size], diagnostics={"order": order})


class PoolOrder(Ordering):
    """Keep the members in the pool's own order: what choosing only the size gains."""

    source = "Baseline"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        return self.ranked(problem, np.zeros(problem.n_members))


class MostAccurate(Ordering):
    """Order the members by their own validation error. Ties go to the lowest index."""

    source = "Baseline"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        return self.ranked(problem, -problem.validation.errors)
