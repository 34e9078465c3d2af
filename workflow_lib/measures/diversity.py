"""Behavioural diversity between pairs of members. Each measure is a (members, members) matrix."""

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.core.votes import Votes

BLOCK = 2048  # Rows at a time: float32 counts them exactly, and a block stays in the cache.


def _co_occurrences(flags: np.ndarray) -> np.ndarray:
    """On how many rows both members' flags are set, from (members, rows) bool."""
    counts = np.zeros((len(flags), len(flags)))
    for start in range(0, flags.shape[1], BLOCK):
        block = flags[:, start : start + BLOCK].astype(np.float32)
        counts += block @ block.T
    return counts


def agreements(votes: Votes) -> np.ndarray:
    """The number of rows on which two members give the same class."""
    return _agreements(votes.predictions)


@kernel
def _agreements(predictions: np.ndarray) -> np.ndarray:
    n_members, n_rows = predictions.shape
    counts = np.zeros((n_members, n_members))
    for start in range(0, n_rows, BLOCK):
        for first in range(n_members):
            one = predictions[first, start : start + BLOCK]
            for second in range(first + 1):
                other, same = predictions[second, start : start + BLOCK], np.int16(0)
                for row in range(len(one)):
                    same = np.int16(same + (one[row] == other[row]))
                counts[first, second] += same
                counts[second, first] = counts[first, second]
    return counts


def answer_counts(votes: Votes) -> np.ndarray:
    """How often each member gives each class, (members, classes)."""
    return np.array([np.bincount(own, minlength=votes.n_classes) for own in votes.predictions])


def disagreement(votes: Votes) -> np.ndarray:
    """The share of rows on which two members give different classes."""
    return 1 - agreements(votes) / votes.n_rows


def kappa_from_counts(agreed: np.ndarray, by_chance: np.ndarray, n_rows: float) -> np.ndarray:
    """Cohen's kappa from the rows agreed on and the sum of products of class counts.

    It is 1 where chance alone gives full agreement.
    """
    room = n_rows**2 - by_chance
    return np.divide(agreed * n_rows - by_chance, room, out=np.ones(room.shape), where=room > 0)


def kappa(votes: Votes) -> np.ndarray:
    """Cohen's kappa between two members' predicted classes (Margineantu and Dietterich, 1997)."""
    counts = answer_counts(votes).astype(float)
    return kappa_from_counts(agreements(votes), counts @ counts.T, votes.n_rows)


def shared_errors(votes: Votes) -> np.ndarray:
    """The number of rows that both members get wrong. Over the rows, this is the double fault."""
    return _co_occurrences(~votes.correct)


def complementarity(votes: Votes) -> np.ndarray:
    """[i, j] is the share of rows that i gets wrong and j right (Martínez-Muñoz, Suárez, 2004)."""
    both = shared_errors(votes)
    return (np.diag(both)[:, None] - both) / votes.n_rows
