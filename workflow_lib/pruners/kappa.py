"""Kappa pruning."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.votes import ROW_COST, Votes
from workflow_lib.measures.diversity import answer_counts, kappa, kappa_from_counts
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.search.greedy import GreedyState


@dataclass(frozen=True)
class Kappa(Ordering):
    """Add the members that agree least, by Cohen's kappa on validation votes (members, rows).

    Equal kappas go to the lowest index. Of a pair, the more accurate member comes first.

    Parameters
    ----------
    variant : "from_best", "from_pair" or "pairs"
        "from_pair" (2009) starts with the pair of lowest kappa, then adds the member with the
        lowest kappa to the majority, in which a tied row is shared between its leaders.
        "from_best" does that from the most accurate member, and comes nearest to the DEP paper.
        "pairs" (1997) adds pairs by rising kappa, and skips those with a member already chosen.
    """

    source = "Margineantu and Dietterich, 1997; Martínez-Muñoz, Hernández-Lobato and Suárez, 2009"

    variant: Literal["from_best", "from_pair", "pairs"] = "from_best"

    def order(self, problem: Problem, rng: np.random.Generator) -> GreedyState:
        votes = problem.validation
        if self.variant == "pairs":
            return GreedyState(votes, _by_pairs(votes, self.size or votes.n_members))
        counts = answer_counts(votes).astype(float)

        def least_alike(state: GreedyState) -> np.ndarray:
            by_member, by_class = state.lead_shares()
            agreed, by_chance = by_member / ROW_COST, counts @ by_class / ROW_COST
            return -kappa_from_counts(agreed, by_chance, votes.n_rows)

        start = _by_pairs(votes, 2) if self.variant == "from_pair" else None
        return self.greedy(problem, least_alike, start)


def _by_pairs(votes: Votes, size: int) -> list[int]:
    """At least `size` members if the pool has them. An odd one out comes last."""
    first, second = np.triu_indices(votes.n_members, 1)
    order: dict[int, None] = {}
    for pair in np.argsort(kappa(votes)[first, second], kind="stable"):
        members = int(first[pair]), int(second[pair])
        if order.keys().isdisjoint(members):
            order |= dict.fromkeys(sorted(members, key=lambda member: votes.errors[member]))
        if len(order) >= size:
            return list(order)
    return list(order | dict.fromkeys(range(votes.n_members)))
