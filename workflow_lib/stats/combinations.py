"""The combination distribution of a pool, and the bound that it gives (the DEP paper, 4.1)."""

import math
from dataclasses import dataclass

import numpy as np

from workflow_lib.core.votes import Votes
from workflow_lib.search.bits import pack
from workflow_lib.search.subset_votes import SubsetVotes
from workflow_lib.stats.ties import TOLERANCE

FEWEST_HITS = 10
"""A probability is estimated from no fewer hits. Its standard error is then a third of it."""


@dataclass(frozen=True)
class CombinationDistribution:
    """Equation (4): the validation errors of uniformly drawn non-empty subsets of a pool.

    Attributes
    ----------
    subsets : (count, words) uint64
    errors : (count,) float
        Of each subset's majority vote. A tied vote costs its share, as in the searches.
    exact : bool
        These are all subsets, each once.
    """

    subsets: np.ndarray
    errors: np.ndarray
    n_members: int
    n_rows: int
    exact: bool

    def hits(self, error: float) -> np.ndarray:
        """Which subsets have this error."""
        return abs(self.errors - error) <= TOLERANCE

    def lowest_common_error(self) -> float | None:
        """The lowest error whose probability can be estimated: selection rule (a) of 4.2."""
        values, counts = np.unique(self.errors, return_counts=True)
        common = values[counts >= (1 if self.exact else FEWEST_HITS)]
        return float(common[0]) if len(common) else None


@dataclass(frozen=True)
class Bound:
    """Theorem 2, estimated on one validation set.

    Attributes
    ----------
    value, bits : float or None
        The bound, and -log2 of the error's probability. None if the sample is too small.
    worst_case : float
        The bound if only one subset has that error. It needs no sample.
    note : str
        In words, what the estimate rests on, or why there is none.
    """

    value: float | None
    bits: float | None
    worst_case: float
    note: str


def combination_distribution(
    votes: Votes, rng: np.random.Generator, samples: int = 10_000
) -> CombinationDistribution:
    """Score `samples` random subsets of the pool, or all of them if they are no more."""
    n_members = votes.n_members
    if samples < 1 or n_members < 1:
        raise ValueError("the distribution needs at least one sample and one member")
    exact = 2**n_members - 1 <= samples
    if exact:
        flags = (np.arange(1, 2**n_members)[:, None] >> np.arange(n_members)) % 2 == 1
    else:
        flags = np.zeros((samples, n_members), dtype=bool)
        while (empty := ~flags.any(axis=1)).any():
            flags[empty] = rng.random((empty.sum(), n_members)) < 0.5
    subsets = pack(flags)
    errors = SubsetVotes(votes).errors(subsets)
    return CombinationDistribution(subsets, errors, n_members, votes.n_rows, exact)


def generalisation_bound(distribution: CombinationDistribution, error: float) -> Bound:
    """Bound the expected true error of a subset drawn at random among those with this error.

    The theorem bounds a mean over validation sets. It promises nothing for a single one.
    """
    hits, count = int(distribution.hits(error).sum()), len(distribution.errors)
    worst_case = error + selection_bias(distribution.n_members, distribution.n_rows)
    note = f"{hits:,} of {count:,} subsets have the error {error:.4f}"
    if distribution.exact and not hits:
        raise ValueError(f"no subset of this pool has the error {error}")
    if not distribution.exact and hits < FEWEST_HITS:
        advice = f"the sample is too small to estimate the bound, which needs {FEWEST_HITS}"
        return Bound(None, None, worst_case, f"{note}: {advice}.")
    bits = math.log2(count / hits)
    return Bound(error + selection_bias(bits, distribution.n_rows), bits, worst_case, f"{note}.")


def selection_bias(bits: float, n_rows: int) -> float:
    """The last term of equation (3), given the mean of -log2 P(E = selected error)."""
    return math.sqrt(bits / (2 * n_rows))
