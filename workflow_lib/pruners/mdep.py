"""Multi-objective ensemble pruning guided by the margin distribution."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.pruners.genetic import most_accurate_then_smallest
from workflow_lib.search.bits import pack, sizes
from workflow_lib.search.evolution import Remembered, evolve
from workflow_lib.search.niching import NichedSurvival
from workflow_lib.search.subset_votes import SubsetVotes
from workflow_lib.search.survival import least_crowded
from workflow_lib.search.variation import Crossover, Variation, new_stream

SEEDED_SINGLES = 10


@dataclass(frozen=True)
class MDEP(Pruner):
    """Minimise validation error, margin ratio and size together.

    Votes are (members, rows), and a tied row costs its share. Ten single members seed the
    population: the best by error, the best by ratio and eight at random; scoring every single
    member for that counts against the budget. Children mutate until they have two members. The
    pick is the lowest error, then the smallest size.

    Parameters
    ----------
    algorithm : "by_classes", "nsga2" or "nsga3"
        "by_classes" is NSGA-III for two classes and NSGA-II for more, as in the Learnware package.
    """

    source = "Wu, He, Qian and Zhou, 2022"

    size: Count | None = None
    evaluations: Count = 50_000
    population: Count = 100
    algorithm: Literal["by_classes", "nsga2", "nsga3"] = "by_classes"

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        votes, n_members = problem.validation, problem.n_members
        scorer = SubsetVotes(votes)

        @Remembered
        def objectives(strings: np.ndarray, _parents: np.ndarray) -> np.ndarray:
            return np.array((*scorer.errors_and_margin_ratios(strings), sizes(strings))).T

        variation = Variation(n_members, Crossover.UNIFORM, size=self.size, min_size=2)
        singles = pack(np.eye(n_members, dtype=bool))
        best = objectives(singles, singles[:0])[:, :2].argmin(axis=0)
        seeds = singles[list(dict.fromkeys([*best, *rng.permutation(n_members)]))[:SEEDED_SINGLES]]
        if self.size:
            seeds = variation.repaired(seeds, new_stream(rng))
        initial = np.concatenate((seeds, variation.random_strings(self.population, rng)))
        niched = (
            votes.n_classes <= 2 if self.algorithm == "by_classes" else self.algorithm == "nsga3"
        )
        survival = NichedSurvival(self.population, rng) if niched else least_crowded
        budget = max(self.evaluations - n_members, 1)
        final = evolve(objectives, initial[: self.population], variation, survival, budget, rng)
        spent = {"evaluations": final.evaluations + n_members}
        return Selection(most_accurate_then_smallest(final), diagnostics=spent)
