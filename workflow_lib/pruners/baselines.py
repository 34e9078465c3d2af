"""Plain baselines that any method should beat."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.pruners.base import Pruner


@dataclass(frozen=True)
class All(Pruner):
    """Keep every member, and take the majority."""

    source = "No pruning"

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        return Selection(np.arange(problem.n_members))
