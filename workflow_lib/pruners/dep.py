"""Decoupled Ensemble Pruning and its variants."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from workflow_lib.core.errors import UserError, unknown_name
from workflow_lib.core.plugins import is_reference, load_reference
from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes
from workflow_lib.measures.contributions import answer_vectors, feature_contributions
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.pruners.genetic import minimise_error, minimise_error_and_margin_ratio
from workflow_lib.search.bits import members_of
from workflow_lib.search.evolution import Objectives, Remembered, evolve
from workflow_lib.search.subset_spread import SubsetSpread
from workflow_lib.search.subset_votes import SubsetVotes
from workflow_lib.search.survival import fittest, least_crowded, pareto_ranks
from workflow_lib.search.variation import Crossover, Variation

DIVERSITIES = ("contributions", "behaviour")


@dataclass(frozen=True)
class DEP(Pruner):
    """Keep the half with good training margin and diversity, then minimise validation error.

    Algorithm 1 of the paper, on training and validation votes of shape (members, rows). Stage 1
    never sees validation rows. Children are repaired to exactly half the pool, in place of the
    paper's penalty, whose weight it does not give. Stage 2 picks at random among ties.

    Parameters
    ----------
    size : int or None
        Keep exactly this many members. Stage 1 then keeps at least as many.
    evaluations : int
        For both stages together, half each.
    diversity_rows : int
        Diversity is measured on one random sample of this many training rows.
    diversity : "contributions", "behaviour", or a function or its "file.py:name"
        A function takes (problem, training row numbers) and returns a vector per member,
        (members, cells). Diversity is the members' standard deviation, averaged over cells.
    pick : "balanced", "margin" or "diversity"
        The point of stage 1's Pareto front to go on with: the largest sum of both objectives
        scaled to [0, 1], or one of the ends. Ties go to the lower margin.
    """

    needs: ClassVar[tuple[str, ...]] = ("train",)
    uses: ClassVar[tuple[str, ...]] = ("trees",)
    source = "He, Wu, Qian and Zhou (the DEP paper)"
    goals: ClassVar[tuple[str, ...]] = ("margin", "diversity")
    second_stage = staticmethod(minimise_error)

    size: Count | None = None
    evaluations: Annotated[int, Field(ge=2)] = 50_000
    population: Count = 100
    diversity_rows: Count = 128
    diversity: str | Callable[[Problem, np.ndarray], Any] = "contributions"
    pick: Literal["balanced", "margin", "diversity"] = "balanced"

    def __post_init__(self) -> None:
        measure = self.diversity
        if not (callable(measure) or measure in DIVERSITIES or is_reference(measure)):
            raise UserError(unknown_name("diversity", measure, DIVERSITIES))

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        half, diagnostics = self.first_stage(problem, rng)
        budget = self.evaluations - self.evaluations // 2
        votes = problem.validation.of_members(half)
        kept = self.second_stage(votes, self.size, self.population, budget, rng)
        diagnostics["evaluations"] += budget
        return Selection(half[kept], diagnostics={**diagnostics, "first_stage": half})

    def first_stage(
        self, problem: Problem, rng: np.random.Generator
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """The half to go on with, and diagnostics: the "front" of `goals` and the "pick" in it."""
        n_members = problem.n_members
        # Diversity needs two members, so the smallest pools are not halved.
        keep = min(n_members, max(n_members // 2, self.size or 0, 2))
        variation = Variation(n_members, Crossover.UNIFORM, size=keep)
        if not self.goals:
            return members_of(variation.random_strings(1, rng)[0]), {"evaluations": 0}
        final = evolve(
            Remembered(self._objectives(problem, rng)),
            variation.random_strings(self.population, rng),
            variation,
            least_crowded if len(self.goals) > 1 else fittest,
            self.evaluations // 2,
            rng,
        )
        optimal = pareto_ranks(final.scores) == 0
        front, first_found = np.unique(-final.scores[optimal], axis=0, return_index=True)
        pick = self._pick(front)
        half = members_of(final.strings[optimal][first_found[pick]])
        return half, {"evaluations": final.evaluations, "front": front, "pick": pick}

    def _pick(self, front: np.ndarray) -> int:
        if self.pick in self.goals:
            return int(front[:, self.goals.index(self.pick)].argmax())
        extent = np.ptp(front, axis=0)
        return int(((front - front.min(axis=0)) / np.where(extent, extent, 1)).sum(axis=1).argmax())

    def _objectives(self, problem: Problem, rng: np.random.Generator) -> Objectives:
        train = problem.train
        assert train is not None
        goals: list[Objectives] = []
        if "margin" in self.goals:
            margins = SubsetVotes(train)
            goals.append(lambda strings, _: margins.mean_margins(strings))
        if "diversity" in self.goals:
            rows = np.sort(rng.permutation(train.n_rows)[: self.diversity_rows])
            goals.append(SubsetSpread(self._vectors(problem, train, rows), self.population))
        return lambda strings, parents: -np.array([goal(strings, parents) for goal in goals]).T

    def _vectors(self, problem: Problem, train: Votes, rows: np.ndarray) -> sparse.csr_array:
        if self.diversity == "behaviour":
            return answer_vectors(train, rows)
        if self.diversity == "contributions":
            if problem.trees is None:
                raise UserError(
                    "DEP's structural diversity needs every member to be a scikit-learn decision "
                    "tree. For other members, set its parameter diversity to 'behaviour'."
                )
            return feature_contributions(problem.trees, train, rows)
        measure = self.diversity if callable(self.diversity) else load_reference(self.diversity)
        vectors = sparse.csr_array(measure(problem, rows))
        if vectors.ndim != 2 or vectors.shape[0] != train.n_members or not vectors.shape[1]:
            raise UserError(f"diversity must give shape (members, cells), not {vectors.shape}.")
        if not np.isfinite(vectors.data).all():
            raise UserError("diversity gave values that are not finite.")
        return vectors


class DEPRho(DEP):
    """DEP with the margin ratio as a second objective of stage 2 (section 6.5).

    Ties in error go to the smaller subset.
    """

    second_stage = staticmethod(minimise_error_and_margin_ratio)


class DEPRandom(DEP):
    """Ablation of DEP: stage 1 is a random half (section 6.2)."""

    needs = uses = goals = ()


class DEPMargin(DEP):
    """Ablation of DEP: stage 1 maximises the training margin alone (section 6.2)."""

    uses = ()
    goals = ("margin",)


class DEPDiversity(DEP):
    """Ablation of DEP: stage 1 maximises diversity alone (section 6.2)."""

    goals = ("diversity",)
