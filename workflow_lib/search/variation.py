"""Making children: tournaments, crossover, mutation and size repair on bit strings."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from workflow_lib.core.compiled import helper, kernel, popcount
from workflow_lib.search.bits import pack

ONE = np.uint64(1)


class Crossover(IntEnum):
    UNIFORM = 0
    TWO_POINT = 1


@dataclass(frozen=True)
class Variation:
    """How children are made. Every bit mutates with probability 1 / `n_bits`.

    Attributes
    ----------
    size : int or None
        Repair every string to exactly this many members, by random flips.
    min_size : int
        Without `size`: mutate a string again until it has at least this many members.
    """

    n_bits: int
    crossover: Crossover
    crossover_rate: float = 1.0
    size: int | None = None
    min_size: int = 1

    def random_strings(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Uniformly random strings of a permitted size, (count, words)."""
        return self.repaired(pack(rng.random((count, self.n_bits)) < 0.5), new_stream(rng))

    def repaired(self, strings: np.ndarray, stream: np.ndarray) -> np.ndarray:
        """Bring the strings to a permitted size, in place."""
        _repair(strings, self.n_bits, self.size or 0, min(self.min_size, self.n_bits), stream)
        return strings

    def mutated(self, strings: np.ndarray, stream: np.ndarray) -> np.ndarray:
        """Mutate and repair the strings, in place."""
        _mutate(strings, self.n_bits, stream)
        return self.repaired(strings, stream)

    def children(
        self, parents: np.ndarray, standing: np.ndarray, count: int, stream: np.ndarray
    ) -> np.ndarray:
        """Breed from binary tournaments, which the lower `standing` wins; ties at random."""
        two_point = self.crossover is Crossover.TWO_POINT
        children = np.empty((count, parents.shape[1]), dtype=np.uint64)
        _cross(parents, standing, children, self.n_bits, two_point, self.crossover_rate, stream)
        return self.mutated(children, stream)


def new_stream(rng: np.random.Generator) -> np.ndarray:
    """The state of the kernels' generator. Passing a NumPy generator costs more than a call."""
    return rng.integers(2**64, size=1, dtype=np.uint64)


@helper
def _word(stream: np.ndarray) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = stream[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@helper
def uniform(stream: np.ndarray) -> float:
    """A draw from [0, 1)."""
    return np.int64(_word(stream) >> np.uint64(11)) * 2.0**-53


@helper
def below(stream: np.ndarray, bound: int) -> int:
    """A draw from 0 .. bound - 1."""
    return int(uniform(stream) * bound)


@helper
def _lowest_bits(count: int) -> np.uint64:
    if count >= 64:
        return ~np.uint64(0)
    return (ONE << np.uint64(max(count, 0))) - ONE


@helper
def _tournament(standing: np.ndarray, stream: np.ndarray) -> int:
    first, second = below(stream, len(standing)), below(stream, len(standing))
    return first if standing[first] <= standing[second] else second


@kernel
def _cross(
    parents: np.ndarray,
    standing: np.ndarray,
    children: np.ndarray,
    n_bits: int,
    two_point: bool,
    rate: float,
    stream: np.ndarray,
) -> None:
    for child in range(0, len(children), 2):
        mother, father = _tournament(standing, stream), _tournament(standing, stream)
        crossed = uniform(stream) < rate
        cut, other_cut = 1 + below(stream, n_bits - 1), 1 + below(stream, n_bits - 1)
        for word in range(parents.shape[1]):
            if not crossed:
                swap = np.uint64(0)
            elif two_point:
                swap = _lowest_bits(cut - 64 * word) ^ _lowest_bits(other_cut - 64 * word)
            else:
                swap = _word(stream)
            swap &= parents[mother, word] ^ parents[father, word]
            children[child, word] = parents[mother, word] ^ swap
            if child + 1 < len(children):
                children[child + 1, word] = parents[father, word] ^ swap


@kernel
def _mutate(strings: np.ndarray, n_bits: int, stream: np.ndarray) -> None:
    """Jump from flip to flip by geometric gaps, instead of drawing for every bit."""
    # A string of one bit would always flip, and so could never keep a member.
    per_gap = 1 / np.log(1 - 1 / max(n_bits, 2))
    position = int(np.log(1 - uniform(stream)) * per_gap)
    while position < len(strings) * n_bits:
        bit = position % n_bits
        strings[position // n_bits, bit >> 6] ^= ONE << np.uint64(bit & 63)
        position += 1 + int(np.log(1 - uniform(stream)) * per_gap)


@helper
def _size(strings: np.ndarray, row: int) -> int:
    size = 0
    for word in range(strings.shape[1]):
        size += popcount(strings[row, word])
    return size


@kernel
def _repair(strings: np.ndarray, n_bits: int, size: int, min_size: int, stream: np.ndarray) -> None:
    for row in range(len(strings)):
        if size == 0:
            while _size(strings, row) < min_size:
                _mutate(strings[row : row + 1], n_bits, stream)
            continue
        excess = _size(strings, row) - size
        while excess != 0:
            bit = below(stream, n_bits)
            flag = ONE << np.uint64(bit & 63)
            if (strings[row, bit >> 6] & flag != 0) == (excess > 0):
                strings[row, bit >> 6] ^= flag
                excess += -1 if excess > 0 else 1
