"""The generation loop of every evolutionary method.

A generation is a handful of calls to kernels that each handle the whole population, so the loop
can stay in Python and take any function as its objectives.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.search.variation import Variation, new_stream

Objectives = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""(strings, their parents' population) to scores of shape (strings, objectives), minimised."""

Survival = Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]

MEMORY = 8000  # Strings. More would find few more repeats, and miss the processor's cache.


@dataclass(frozen=True)
class Population:
    """Strings of shape (count, words), their scores, and the evaluations spent to find them."""

    strings: np.ndarray
    scores: np.ndarray
    evaluations: int


def evolve(
    objectives: Objectives,
    initial: np.ndarray,
    variation: Variation,
    survival: Survival,
    evaluations: int,
    rng: np.random.Generator,
) -> Population:
    """Evolve `initial` until exactly `evaluations` strings, its own included, have been scored.

    Survivors come from parents and children together. Repeats count as evaluations.
    """
    stream = new_stream(rng)
    strings = initial[:evaluations]
    count = spent = len(strings)
    scores = objectives(strings, strings[:0])
    while True:
        kept, standing = survival(scores, count)
        strings, scores = strings.take(kept, axis=0), scores.take(kept, axis=0)
        if spent == evaluations:
            return Population(strings, scores, spent)
        children = variation.children(strings, standing, min(count, evaluations - spent), stream)
        scores = np.concatenate((scores, objectives(children, strings)))
        strings = np.concatenate((strings, children))
        spent += len(children)


class Remembered:
    """Objectives that score a string only once. Over half of a search's children are repeats.

    A string's scores must depend on nothing else. When the memory is full, it starts afresh.
    """

    def __init__(self, objectives: Objectives) -> None:
        self._objectives = objectives
        self._strings = self._scores = self._table = np.empty(0)
        self._count = 0

    def __call__(self, strings: np.ndarray, parents: np.ndarray) -> np.ndarray:
        if self._count + len(strings) > len(self._strings):
            self._count, room = 0, max(MEMORY, len(strings))
            self._strings = np.empty((room, strings.shape[1]), dtype=np.uint64)
            self._table = np.zeros(2 << room.bit_length(), dtype=np.int32)
        known, places = self._count, np.empty(len(strings), dtype=np.int64)
        self._count = _enter(strings, self._strings, known, self._table, places)
        if self._count > known:
            scores = self._objectives(self._strings[known : self._count], parents)
            if not known:
                self._scores = np.empty((len(self._strings), scores.shape[1]))
            self._scores[known : self._count] = scores
        return self._scores.take(places, axis=0)


@kernel
def _enter(
    strings: np.ndarray, known: np.ndarray, count: int, table: np.ndarray, places: np.ndarray
) -> int:
    """Find each string among the first `count` of `known`, or append it. Returns the new count.

    `table` is a hash table of places counted from 1, whose length is a power of two.
    """
    for row in range(len(strings)):
        code = np.uint64(0)
        for word in range(strings.shape[1]):
            known[count, word] = strings[row, word]
            code = (code ^ strings[row, word]) * np.uint64(0x9E3779B97F4A7C15)
            code ^= code >> np.uint64(32)
        slot, differs = np.int64((code * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)), True
        while differs:
            slot, differs = (slot + 1) & (len(table) - 1), False
            if not table[slot]:
                table[slot] = count = count + 1
            for word in range(strings.shape[1]):
                differs |= known[table[slot] - 1, word] != strings[row, word]
        places[row] = table[slot] - 1
    return count
