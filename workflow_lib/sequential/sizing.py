"""How many members an ensemble needs before more would seldom change its prediction.

From Hernández-Lobato's thesis (2009), as the tutorial's slides 34 to 38 give it. Sizes are odd,
because an even size is worth no more than the odd size below it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from workflow_lib.sequential.probabilities import agreement_probability, majority_probability

FIRST_SIZE = 100
LARGEST_ROW_SIZE = 2**50
BANFIELD_BLOCK = 20
BANFIELD_WINDOW = 5
ROUNDING = 1e-12


@dataclass(frozen=True)
class Sizing:
    """The size to keep, how many members were grown to find it, and whether the cap cut it."""

    size: int
    grown: int
    capped: bool


def _smallest_odd(is_enough: Callable[[int], bool], largest: int) -> int | None:
    sizes = range(1, largest + 1, 2)
    place = bisect_left(sizes, True, key=is_enough)
    return sizes[place] if place < len(sizes) else None


def row_size(share: float, confidence: float) -> float:
    """T* for a row where one of two classes gets this share of the votes; infinite at 1/2."""
    larger = max(share, 1 - share)
    size = _smallest_odd(
        lambda size: bool(majority_probability(larger, size) >= confidence - ROUNDING),
        LARGEST_ROW_SIZE,
    )
    return size or np.inf


def gaussian_row_size(share: ArrayLike, confidence: float) -> np.ndarray:
    """`row_size` in closed form, accurate where it is large."""
    share = np.asarray(share, dtype=float)
    with np.errstate(divide="ignore"):
        return ndtri(confidence) ** 2 * share * (1 - share) / (share - 0.5) ** 2


def size_for_rows(counts: np.ndarray, confidence: float, max_size: int) -> int | None:
    """T* for a data set: the smallest size whose mean agreement with the limit is `confidence`.

    `counts` is (rows, classes); rows without a vote are left out. None means that no size up to
    `max_size` will do. None at all will if over 2 * (1 - confidence) of the rows are tied.
    """
    voted = np.sort(counts[counts.any(axis=1)], axis=1)
    if not len(voted):
        return None
    patterns, repeats = np.unique(voted, axis=0, return_counts=True)

    def is_enough(size: int) -> bool:
        agreement = np.average(agreement_probability(patterns, size), weights=repeats)
        return bool(agreement >= confidence - ROUNDING)

    return _smallest_odd(is_enough, max_size)


def size_by_doubling(
    running_counts: Iterator[np.ndarray],
    confidence: float,
    max_size: int,
    first_size: int = FIRST_SIZE,
) -> Sizing:
    """Grow to T*, at most doubling each time, until the ensemble is as large as its own estimate.

    `running_counts` yields the (rows, classes) votes of the first 1, 2, ... members.
    """
    grown, target = 0, min(first_size, max_size)
    while True:
        counts = next(islice(running_counts, target - grown - 1, None))
        grown = target
        largest = min(2 * grown, max_size)
        size = size_for_rows(counts, confidence, largest)
        if size is not None and size <= grown:
            return Sizing(size, grown, capped=False)
        if grown == max_size:
            return Sizing(max_size, grown, capped=True)
        target = size or largest


def running_accuracy(running_counts: Iterable[np.ndarray], y: np.ndarray) -> Iterator[float]:
    """The accuracy after each member, on the rows that have a vote. Ties go to the first class."""
    for counts in running_counts:
        voted = counts.any(axis=1)
        yield np.count_nonzero(voted & (counts.argmax(axis=1) == y)) / max(voted.sum(), 1)


def size_by_banfield(accuracies: Iterator[float], max_size: int) -> Sizing:
    """The rule of Banfield, Hall, Bowyer and Kegelmeyer (2007), on out-of-bag accuracies.

    Members come in blocks of 20. Growth stops at the first block whose best accuracy, smoothed
    over 5 members, is no better than the block's before. The size is the most accurate one in
    that earlier block, the smallest on a tie.
    """
    seen: list[float] = []
    best_smoothed, size = -np.inf, 0
    while len(seen) < max_size:
        start = len(seen)
        seen += islice(accuracies, min(BANFIELD_BLOCK, max_size - start))
        ends = range(start + 1, len(seen) + 1)
        smoothed = max(np.mean(seen[max(end - BANFIELD_WINDOW, 0) : end]) for end in ends)
        if smoothed <= best_smoothed + ROUNDING:
            return Sizing(size, len(seen), capped=False)
        best_smoothed, size = float(smoothed), start + 1 + int(np.argmax(seen[start:]))
    return Sizing(size, len(seen), capped=True)
