"""Pruning by a plain genetic algorithm."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.pruners.genetic import minimise_error


@dataclass(frozen=True)
class EA(Pruner):
    """Minimise validation error with a genetic algorithm: DEP's second stage on the whole pool.

    Votes are (members, rows), and a tied row costs its share. It picks at random among the best.
    """

    source = "Zhou and Tang, 2003"

    size: Count | None = None
    evaluations: Count = 50_000
    population: Count = 100

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        kept = minimise_error(problem.validation, self.size, self.population, self.evaluations, rng)
        return Selection(kept, diagnostics={"evaluations": self.evaluations})
