"""The binomial test for rows on which an ensemble cannot decide.

From Hernández-Lobato, Martínez-Muñoz and Suárez (ESANN 2012), as the tutorial's slide 14 gives it.
"""

import numpy as np
from scipy.special import betainc

from workflow_lib.core.voting import two_largest

SIGNIFICANCE = 0.05


def tie_p_values(counts: np.ndarray) -> np.ndarray:
    """Per row of (rows, classes): the two-sided p-value of "the two leaders are equally likely".

    A row is difficult where this is above the significance level. A tied vote gives 1, where the
    slides' formula gives more.
    """
    first, second = two_largest(counts)
    return np.minimum(2 * betainc(first, second + 1, 0.5), 1.0)


def minority_shares(counts: np.ndarray) -> np.ndarray:
    """Per row: the runner-up's share of the two leaders' votes, from 0 to 1/2."""
    first, second = two_largest(counts)
    return second / (first + second)


def hardest_rows(counts: np.ndarray, how_many: int, rng: np.random.Generator) -> np.ndarray:
    """The positions of the rows with the largest p-values. Ties are broken at random."""
    return np.lexsort((rng.random(len(counts)), -tie_p_values(counts)))[:how_many]
