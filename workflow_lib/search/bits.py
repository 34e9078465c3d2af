"""Subsets of a pool as rows of 64-bit words: bit t % 64 of word t // 64 is member t."""

import numpy as np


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
