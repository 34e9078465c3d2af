"""Methods that put the members in order, and keep the front of it."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.search.greedy import Criterion, GreedyState, best_member, grow


@dataclass(frozen=True)
class Ordering(Pruner):
    """Keep the first `size` members, or else the shortest prefix with the lowest validation error.

    In that error a tie costs its share. Equal scores go to the lowest index.
    """

    size: Count | None = None

    @abstractmethod
    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        """A state with at least `size` members chosen, or all of them."""

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        return self.keep_front(self.order(problem, rng))

    def kept_size(self, state: GreedyState) -> int:
        return self.size or int(np.argmin(state.costs)) + 1

    def keep_front(self, state: GreedyState, **diagnostics: Any) -> Selection:
        order = np.array(state.chosen)
        return Selection(
            order[: self.kept_size(state)], diagnostics={"order": order, **diagnostics}
        )

    def greedy(
        self, problem: Problem, criterion: Criterion, start: Iterable[int] | None = None
    ) -> GreedyState:
        """Grow by `criterion` from `start`, or else from the most accurate member."""
        votes = problem.validation
        first = [best_member(votes)] if start is None else start
        return grow(GreedyState(votes, first), criterion, self.size)

    def ranked(self, problem: Problem, scores: np.ndarray) -> GreedyState:
        """Order by one fixed score per member, highest first."""
        return GreedyState(problem.validation, np.argsort(-scores, kind="stable")[: self.size])


@dataclass(frozen=True, kw_only=True)
class ByCriterion(Ordering):
    """A user's function as a method: start with the best, then add what it scores highest."""

    criterion: Callable[[GreedyState], Any]

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        return self.greedy(problem, self._checked_scores)

    def _checked_scores(self, state: GreedyState) -> np.ndarray:
        scores = np.asarray(self.criterion(state), dtype=float)
        if scores.shape != state.remaining.shape:
            raise UserError(
                f"a criterion must return one score per member, shape {state.remaining.shape}, "
                f"but returned shape {scores.shape}."
            )
        if np.isnan(scores[state.remaining]).any():
            raise UserError("the criterion returned NaN for a member that is not yet chosen.")
        return scores
