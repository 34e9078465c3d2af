"""What the votes so far say about the votes to come, under a uniform prior.

The infinite ensemble is from Hernández-Lobato, Martínez-Muñoz and Suárez (Pattern Recognition,
2011), as the tutorial's slides 22 and 23 give it. The finite one is the same authors' of 2009.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import integrate, stats
from scipy.special import betainc, gammainc, gammaincinv


def posterior(counts: ArrayLike) -> Any:
    """The Dirichlet distribution of one row's class probabilities, given its votes per class."""
    return stats.dirichlet(np.asarray(counts) + 1)


def pair_probability(own: ArrayLike, rival: ArrayLike, size: int | None = None) -> np.ndarray:
    """The probability that a class with `own` votes ends ahead of one with `rival` votes.

    The end is the infinite ensemble, or `size` votes between the two, where a tie counts half.
    That beta-binomial tail equals a hypergeometric one, which has far fewer terms.
    """
    own, rival = np.asarray(own), np.asarray(rival)
    if size is None:
        return betainc(rival + 1, own + 1, 0.5)
    half = size // 2 + 1
    return stats.hypergeom.cdf(own, 2 * half, half, own + rival + 1)


def win_lower_bound(counts: ArrayLike, candidate: int, size: int | None = None) -> float:
    """A lower bound on the probability that `candidate` wins in the end; exact for two classes.

    With a `size` and more classes it holds for the leader. It then lets each rival in turn share
    all of the ensemble with the leader, which can only help the rival.
    """
    votes = np.asarray(counts)
    return float(pair_probability(votes[candidate], np.delete(votes, candidate), size).prod())


def win_probability(counts: ArrayLike, candidate: int) -> float:
    """The probability that the infinite ensemble gives `candidate`, by numerical integration.

    A Dirichlet vector is a set of independent gamma variables over their sum, so this is the
    probability that the candidate's is the largest: an integral over its quantiles.
    """
    shapes = np.asarray(counts) + 1
    rivals = np.delete(shapes, candidate)

    def beats_all(quantile: float) -> float:
        return float(gammainc(rivals, gammaincinv(shapes[candidate], quantile)).prod())

    return float(integrate.quad(beats_all, 0, 1)[0])
