"""Binned rows in the two layouts that growing a tree needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workflow_lib.shrinking.targets.bins import Bins

LEAST_USUAL_SHARE = 0.25
"""A bin with this share of its column is not listed, as its sums follow from the others'."""


@dataclass(frozen=True)
class BinnedRows:
    """
    Attributes
    ----------
    codes : (columns, rows) uint8
        Each cell's bin in its column, by which rows are parted.
    usual : (columns,) int
        Each column's commonest bin, in the numbering of all bins, or -1 if none is common.
    listed, ends : (cells,) uint16, (rows + 1,) int
        Row i's cells outside the usual bins are in the bins `listed[ends[i] : ends[i + 1]]`.
    """

    bins: Bins
    codes: np.ndarray
    usual: np.ndarray
    listed: np.ndarray
    ends: np.ndarray

    def __len__(self) -> int:
        return self.codes.shape[1]

    @classmethod
    def of(cls, bins: Bins, codes: np.ndarray, usual: np.ndarray | None = None) -> "BinnedRows":
        """From `bins.codes`. Parts that are to be joined must have the same `usual` bins."""
        usual = usual_bins(bins, codes) if usual is None else usual
        numbered = np.ascontiguousarray(codes.T) + bins.starts[:-1].astype(np.uint16)
        unusual = numbered != usual
        ends = np.concatenate([[0], np.cumsum(np.count_nonzero(unusual, axis=1))])
        listed = numbered.ravel() if ends[-1] == codes.size else numbered[unusual]
        return cls(bins, codes, usual, listed, ends)

    @classmethod
    def joined(cls, parts: Sequence["BinnedRows"]) -> "BinnedRows":
        lengths = np.concatenate([[0], *(np.diff(part.ends) for part in parts)])
        return cls(
            parts[0].bins,
            np.hstack([part.codes for part in parts]),
            parts[0].usual,
            np.concatenate([part.listed for part in parts]),
            np.cumsum(lengths),
        )

    def first(self, count: int) -> "BinnedRows":
        if count >= len(self):
            return self
        codes = np.ascontiguousarray(self.codes[:, :count])
        return BinnedRows(self.bins, codes, self.usual, self.listed, self.ends[: count + 1])


def usual_bins(bins: Bins, codes: np.ndarray) -> np.ndarray:
    """As `BinnedRows.usual`, judged on the first rows."""
    sample = codes[:, :2048]
    counts = np.array([np.bincount(column, minlength=256) for column in sample])
    common = counts.max(axis=1) >= LEAST_USUAL_SHARE * sample.shape[1]
    return np.where(common, bins.starts[:-1] + counts.argmax(axis=1), -1)
