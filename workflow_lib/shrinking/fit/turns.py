"""Letting a model's trees take turns to improve, two at a time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, Self

from workflow_lib.shrinking.fit.binned_tree import BinnedTree
from workflow_lib.shrinking.progress import progress

TOGETHER = 1


class Improvable(Protocol):
    def propose(self, slot: int, n_leaves: int | None) -> BinnedTree:
        """A better tree for this slot. It changes nothing, so that threads may call it at once."""

    def accept(self, slot: int, tree: BinnedTree, stale: bool) -> None:
        """Put the tree in its slot. It is `stale` if another has changed since it was proposed."""


class Turns:
    """Trees are proposed in pairs on any number of threads, so the threads change no result."""

    def __init__(self, threads: int, steps: int) -> None:
        self._workers = ThreadPoolExecutor(TOGETHER - 1) if threads > 1 and TOGETHER > 1 else None
        self._bar = progress(None, "Growing trees", steps)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()
        if self._workers:
            self._workers.shutdown()

    def take(self, model: Improvable, sizes: Sequence[int | None], alone: bool = False) -> None:
        """Give each slot one turn. Trees that would all do the same work must go `alone`."""
        step = 1 if alone else TOGETHER
        for first in range(0, len(sizes), step):
            slots = range(first, min(first + step, len(sizes)))
            mapped = self._workers.map if self._workers else map
            later = mapped(model.propose, slots[1:], sizes[first + 1 : slots.stop])
            trees = [model.propose(first, sizes[first]), *later]
            for slot, tree in zip(slots, trees, strict=True):
                model.accept(slot, tree, stale=slot > first)
            self._bar.update(len(slots))
