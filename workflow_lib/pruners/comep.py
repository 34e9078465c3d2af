"""Centralised objection maximisation (COMEP)."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from workflow_lib.core.problem import Problem
from workflow_lib.measures.information import JointEntropies
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import GreedyState


@dataclass(frozen=True)
class COMEP(Ordering):
    """Add the member with the largest summed objection to those already chosen.

    The objection between two members is `diversity_weight` times their normalised variation of
    information, plus the rest times the mean of their normalised mutual information with the
    labels; it is 0 for identical votes, and 0 / 0 is 0. Validation votes are (members, rows).
    Equal sums go to the lowest index.

    Parameters
    ----------
    start : "best" or "random"
        The authors' code starts at random, which can put a useless member in every prefix.
    """

    source = "Bian, Wang, Yao and Chen, 2020"

    diversity_weight: Annotated[float, Field(ge=0, le=1)] = 0.5
    start: Literal["best", "random"] = "best"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        votes = problem.validation
        answers, weight = votes.predictions, self.diversity_weight
        # The labels stand last, as one more member.
        joint_entropies = JointEntropies(np.vstack((answers, votes.y)), votes.n_classes)
        everyone = np.arange(votes.n_members + 1)
        own = joint_entropies(everyone, everyone)
        shared = own + own[-1] - joint_entropies(everyone, votes.n_members)
        relevance = _ratio(shared, np.sqrt(own * own[-1]))
        totals = np.zeros(votes.n_members)

        def most_objecting(state: GreedyState) -> np.ndarray:
            last, rest = state.chosen[-1], np.flatnonzero(state.remaining)
            joint = joint_entropies(rest, last)
            variation = 1 - _ratio(own[rest] + own[last] - joint, joint)
            objection = weight * variation + (1 - weight) * (relevance[rest] + relevance[last]) / 2
            # Identical votes have no joint entropy beyond their own, so only those are compared.
            for place in np.flatnonzero(2 * joint - own[rest] - own[last] < 1e-9):
                objection[place] *= not np.array_equal(answers[rest[place]], answers[last])
            totals[rest] += objection
            return np.round(totals, 9)

        first = None if self.start == "best" else [int(rng.integers(votes.n_members))]
        return self.greedy(problem, most_objecting, first)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)
