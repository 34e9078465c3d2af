"""Subsets of a pool as rows of 64-bit words: bit t % 64 of word t // 64 is member t."""

import numpy as np

from workflow_lib.core.compiled import helper, kernel, popcount


def pack(flags: np.ndarray) -> np.ndarray:
    """(subsets, members) bool to (subsets, words) uint64."""
    count, members = flags.shape
    packed = np.zeros((count, -(-members // 64) * 8), dtype=np.uint8)
    packed[:, : -(-members // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return packed.view(np.uint64)


def unpack(subsets: np.ndarray, n_members: int) -> np.ndarray:
    """(subsets, words) uint64 to (subsets, members) bool."""
    as_bytes = np.ascontiguousarray(subsets).view(np.uint8)
    return np.unpackbits(as_bytes, axis=1, count=n_members, bitorder="little").view(bool)


def members_of(subset: np.ndarray) -> np.ndarray:
    """The members in one subset of shape (words,), in pool order."""
    return np.flatnonzero(unpack(subset[None], 64 * len(subset)))


def sizes(subsets: np.ndarray) -> np.ndarray:
    """The number of members in each subset."""
    return np.bitwise_count(subsets).sum(axis=1, dtype=np.int64)


def member_sums(subsets: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each subset's sum of one float per member, added in pool order."""
    sums = np.zeros(len(subsets))
    _add_members(subsets, values, sums)
    return sums


@helper
def lowest_member(word: int, flags: np.uint64) -> int:
    """The first member in `flags`, which is that word of a subset."""
    return 64 * word + popcount(~flags & (flags - np.uint64(1)))


@kernel
def _add_members(subsets: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(subsets)):
        total = 0.0
        for word in range(subsets.shape[1]):
            flags = subsets[row, word]
            while flags:
                total += values[lowest_member(word, flags)]
                flags &= flags - np.uint64(1)
        sums[row] = total
