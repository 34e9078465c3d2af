"""Members' votes on one row are independent; their errors over many rows are not.

The check of Hernández-Lobato, Martínez-Muñoz and Suárez (ESANN 2012). Members are paired off, the
first with the second and so on, so that no member is in two pairs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from workflow_lib.sequential.probabilities import majority_probability


@dataclass(frozen=True)
class Coincidence:
    """How often both members of a pair err, for each of several cases.

    Attributes
    ----------
    observed, expected : (cases,)
        The share of joint errors, and the product of the two shares of errors.
    p_values : (cases,)
        Fisher's exact test of independence, with the smaller tail doubled. NaN where one side is
        always right or always wrong, which leaves nothing to test.
    """

    observed: np.ndarray
    expected: np.ndarray
    p_values: np.ndarray


def on_each_row(wrong: np.ndarray) -> Coincidence:
    """From (members, rows) bool: one case per row, counted over the pairs."""
    return _coincidence(*_paired(wrong))


def over_all_rows(wrong: np.ndarray) -> Coincidence:
    """From (members, rows) bool: one case per pair, counted over the rows."""
    first, second = _paired(wrong)
    return _coincidence(first.T, second.T)


def _paired(wrong: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return wrong[0 : len(wrong) - 1 : 2], wrong[1::2]


def _coincidence(first: np.ndarray, second: np.ndarray) -> Coincidence:
    trials = len(first)
    both, one, other = (first & second).sum(axis=0), first.sum(axis=0), second.sum(axis=0)
    by_chance = hypergeom(trials, one, other)
    p_values = np.minimum(2 * np.minimum(by_chance.cdf(both), by_chance.sf(both - 1)), 1)
    testable = (one % trials > 0) & (other % trials > 0)
    return Coincidence(both / trials, one * other / trials**2, np.where(testable, p_values, np.nan))


def wrong_majorities(wrong: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per row: the error rate, and the predicted and observed chance that most of `size` err.

    The first half of the members gives the rate and the prediction. The other half, cut into
    ensembles of the odd `size`, gives the observation.
    """
    known, others = np.split(wrong, [len(wrong) // 2])
    rate = known.mean(axis=0)
    ensembles = others[: len(others) // size * size].reshape(-1, size, wrong.shape[1])
    return rate, majority_probability(rate, size), (2 * ensembles.sum(axis=1) > size).mean(axis=0)
