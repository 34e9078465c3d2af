"""Centralised objection maximisation (COMEP)."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from workflow_lib.core.problem import Problem
from workflow_lib.measures.information import entropies, joint_entropies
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
        answers, n_classes, weight = votes.predictions, votes.n_classes, self.diversity_weight
        own, of_labels = entropies(answers, n_classes), entropies(votes.y[None], n_classes)[0]
        shared = own + of_labels - joint_entropies(answers, votes.y, n_classes)
        relevance = _ratio(shared, np.sqrt(own * of_labels))
        totals = np.zeros(votes.n_members)

        def most_objecting(state: GreedyState) -> np.ndarray:
            last = state.chosen[-1]
            joint = joint_entropies(answers, answers[last], n_classes)
            variation = 1 - _ratio(own + own[last] - joint, joint)
            objection = weight * variation + (1 - weight) * (relevance + relevance[last]) / 2
            # Identical votes have no joint entropy beyond their own, so only those are compared.
            for member in np.flatnonzero(2 * joint - own - own[last] < 1e-9):
                objection[member] *= not np.array_equal(answers[member], answers[last])
            totals[:] += objection
            return np.round(totals, 9)

        first = None if self.start == "best" else [int(rng.integers(votes.n_members))]
        return self.greedy(problem, most_objecting, first)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)
