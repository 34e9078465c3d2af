"""The generation loop of every evolutionary method.

A generation is a handful of calls to kernels that each handle the whole population, so the loop
can stay in Python and take any function as its objectives.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workflow_lib.search.variation import Variation, new_stream

Objectives = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""(strings, their parents' population) to scores of shape (strings, objectives), minimised."""

Survival = Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]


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
