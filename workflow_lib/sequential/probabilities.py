"""The probability that a number of independent members gives a class.

From the ECML/PKDD 2012 tutorial on ensemble learning by Hernández-Lobato, Martínez-Muñoz and
Partalas, slides 10, 34 and 35.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, ndtr


def majority_probability(share: ArrayLike, size: ArrayLike) -> np.ndarray:
    """The probability that `size` members give one of two classes, if each does with `share`.

    A tied vote counts half, which makes an even size worth exactly the odd size below it. The
    slides count it as a loss. The arguments broadcast.
    """
    needed = (np.asarray(size) + 1) // 2
    return betainc(needed, needed, share)


def gaussian_majority_probability(share: ArrayLike, size: ArrayLike) -> np.ndarray:
    """`majority_probability` for large sizes. The slides leave out the "- 1/2"."""
    share = np.asarray(share, dtype=float)
    with np.errstate(divide="ignore"):
        return ndtr(np.sqrt(size) * (share - 0.5) / np.sqrt(share * (1 - share)))


def agreement_probability(counts: np.ndarray, size: int) -> np.ndarray:
    """Per row: the probability that `size` members give the class of the infinite ensemble.

    `counts`, (rows, classes), are votes or vote shares, taken as the true class probabilities.
    With two classes this is `majority_probability` of the larger share. With more it is an
    approximation, ours: the leader must beat each rival among the votes that the two expect.
    """
    shares = np.sort(counts, axis=1) / counts.sum(axis=1, keepdims=True)
    leader, rivals = shares[:, -1:], shares[:, :-1]
    odd_size = size - 1 + size % 2
    needed = (odd_size * (leader + rivals) + 1) / 2
    return betainc(needed, needed, leader / (leader + rivals)).prod(axis=1)
