"""Pareto ensemble pruning."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.pruners.genetic import most_accurate_then_smallest
from workflow_lib.search.bits import members_of, pack, sizes, unpack
from workflow_lib.search.evolution import Population, evolve
from workflow_lib.search.subset_votes import SubsetVotes
from workflow_lib.search.survival import least_crowded
from workflow_lib.search.variation import Crossover, Variation, new_stream


@dataclass(frozen=True)
class PEP(Pruner):
    """Minimise validation error and size together; keep the lowest error, then the smallest size.

    Votes are (members, rows), and a tied row costs its share. With `size`, the Pareto point
    nearest to it is grown or cut by the best flips, whose evaluations come on top of the budget.

    Parameters
    ----------
    search : "variable_depth" or "generational"
        "variable_depth" is the source's: an archive whose entries mutate, and a variable-depth
        search from each child that enters, all of whose steps are offered to the archive. Of flips
        with equal error a removal wins, then the lowest index. "generational" is NSGA-II with
        `population` strings, which is how the DEP paper describes its baseline.
    """

    source = "Qian, Yu and Zhou, 2015"

    size: Count | None = None
    evaluations: Count = 50_000
    population: Count = 100
    search: Literal["variable_depth", "generational"] = "variable_depth"

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        flips = _Flips(problem.validation)
        variation = Variation(problem.n_members, Crossover.TWO_POINT)
        if self.search == "variable_depth":
            final = _archive_search(flips, variation, self.evaluations, rng)
        else:
            initial = variation.random_strings(self.population, rng)
            final = evolve(
                flips.objectives, initial, variation, least_crowded, self.evaluations, rng
            )
        kept = flips.resized(final, self.size) if self.size else most_accurate_then_smallest(final)
        return Selection(kept, diagnostics={"evaluations": flips.spent})


class _Flips:
    """Scores strings and their one-bit neighbours, and counts the evaluations."""

    def __init__(self, votes: Votes) -> None:
        self._scorer = SubsetVotes(votes)
        self._singles = pack(np.eye(votes.n_members, dtype=bool))
        self.spent = 0

    def objectives(self, strings: np.ndarray, _parents: np.ndarray | None = None) -> np.ndarray:
        """(error, size). The empty set's error is infinite."""
        self.spent += len(strings)
        size = sizes(strings)
        return np.array((np.where(size, self._scorer.errors(strings), np.inf), size)).T

    def best(self, string: np.ndarray, bits: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        """Which of `bits` to flip for the lowest error, the new string, and its objectives."""
        neighbours = string ^ self._singles[bits]
        scores = self.objectives(neighbours)
        place = int(np.lexsort(scores.T[::-1])[0])
        return place, neighbours[place], scores[place]

    def resized(self, final: Population, size: int) -> np.ndarray:
        string = final.strings[np.lexsort((final.scores[:, 0], abs(final.scores[:, 1] - size)))[0]]
        while (flags := unpack(string[None], len(self._singles))[0]).sum() != size:
            string = self.best(string, np.flatnonzero(flags == (flags.sum() > size)))[1]
        return members_of(string)


class _Archive:
    """Mutually non-dominated strings by their (error, size)."""

    def __init__(self) -> None:
        self.entries: dict[tuple[float, float], np.ndarray] = {}

    def offer(self, string: np.ndarray, scores: np.ndarray) -> bool:
        """Unless strictly dominated, the string enters and evicts what it weakly dominates."""
        error, size = scores.tolist()
        beaten = any(e <= error and s <= size and (e, s) != (error, size) for e, s in self.entries)
        if beaten or size == 0:
            return False
        self.entries = {
            (e, s): old for (e, s), old in self.entries.items() if e < error or s < size
        }
        self.entries[error, size] = string
        return True


def _archive_search(
    flips: _Flips, variation: Variation, evaluations: int, rng: np.random.Generator
) -> Population:
    n_bits, stream, archive = variation.n_bits, new_stream(rng), _Archive()
    first = variation.random_strings(1, rng)
    archive.offer(first[0], flips.objectives(first)[0])
    for _ in range(int(n_bits**2 * np.log(n_bits)) + 1):
        if flips.spent >= evaluations:
            break
        parent = list(archive.entries.values())[rng.integers(len(archive.entries))]
        string = variation.mutated(parent[None].copy(), stream)[0]
        if not archive.offer(string, flips.objectives(string[None])[0]):
            continue
        unlocked = np.arange(n_bits)
        while len(unlocked) and flips.spent < evaluations:
            place, string, scores = flips.best(string, unlocked[: evaluations - flips.spent])
            unlocked = unlocked[unlocked != unlocked[place]]
            archive.offer(string, scores)
    strings, scores = np.array(list(archive.entries.values())), np.array(list(archive.entries))
    return Population(strings, scores, flips.spent)
