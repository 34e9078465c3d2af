"""Genetic searches on the validation rows, shared by DEP's second stage and EA."""

import numpy as np

from workflow_lib.core.votes import Votes
from workflow_lib.search.bits import members_of, sizes
from workflow_lib.search.evolution import Population, Remembered, evolve
from workflow_lib.search.subset_votes import SubsetVotes
from workflow_lib.search.survival import fittest, least_crowded
from workflow_lib.search.variation import Crossover, Variation


def minimise_error(
    votes: Votes, size: int | None, population: int, evaluations: int, rng: np.random.Generator
) -> np.ndarray:
    """The members of a subset with the lowest error found, drawn at random among ties.

    Lines 9-16 of Algorithm 1 in the DEP paper. There is no pressure on size, because its
    Theorem 2 assumes a random pick among equally good subsets.
    """
    scorer = SubsetVotes(votes)
    variation = Variation(votes.n_members, Crossover.TWO_POINT, size=size)
    final = evolve(
        Remembered(lambda strings, _: scorer.errors(strings)[:, None]),
        variation.random_strings(population, rng),
        variation,
        fittest,
        evaluations,
        rng,
    )
    errors = final.scores[:, 0]
    return members_of(rng.choice(final.strings[errors == errors.min()]))


def minimise_error_and_margin_ratio(
    votes: Votes, size: int | None, population: int, evaluations: int, rng: np.random.Generator
) -> np.ndarray:
    """The same by NSGA-II on (error, margin ratio): the lowest error, then the smallest size."""
    scorer = SubsetVotes(votes)
    variation = Variation(votes.n_members, Crossover.TWO_POINT, size=size)
    final = evolve(
        Remembered(lambda strings, _: np.array(scorer.errors_and_margin_ratios(strings)).T),
        variation.random_strings(population, rng),
        variation,
        least_crowded,
        evaluations,
        rng,
    )
    return most_accurate_then_smallest(final)


def most_accurate_then_smallest(final: Population) -> np.ndarray:
    """The members of the string with the lowest first score; then by size, then by position."""
    return members_of(final.strings[np.lexsort((sizes(final.strings), final.scores[:, 0]))[0]])
