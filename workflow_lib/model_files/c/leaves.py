"""The tables of leaf values, in whichever layout is the smallest that loses nothing."""

from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from workflow_lib.model_files.c.grids import LeafGrid
from workflow_lib.trees.form import TreeSum


class LeafLayout(Enum):
    SINGLE = "one value, for the output whose turn it is"
    VECTOR = "a value for each class"
    SHARED = "the number of a row in a table of distinct vectors"
    VOTES = "a few votes, each with a class in its low bits and a strength in the others"


@dataclass(frozen=True)
class Leaves:
    """`tables` has "values" and "start", and as needed "shifts" or "rows". Leaves are in preorder.

    A score is `step * sum + offset`, where each sum begins at `start` and has that table's type.
    Floating-point sums of a forest are first divided by `divisor`.
    """

    layout: LeafLayout
    tables: dict[str, np.ndarray]
    step: float = 1.0
    offset: np.ndarray = field(default_factory=lambda: np.zeros(1))
    divisor: int = 1

    @property
    def n_sums(self) -> int:
        return len(self.tables["start"])

    @property
    def whole(self) -> bool:
        return self.tables["start"].dtype.kind == "i"


def class_bits(n_classes: int) -> int:
    """The bits of a vote that name its class."""
    return (n_classes - 1).bit_length()


def narrowest(numbers: np.ndarray | list[int]) -> np.ndarray:
    """Whole numbers from 0, in the smallest unsigned type that holds them."""
    array = np.asarray(numbers, dtype=np.int64)
    return array.astype(np.min_scalar_type(array.max(initial=0)))


def floating_leaves(form: TreeSum, orders: list[np.ndarray], adds_in: type[np.floating]) -> Leaves:
    """The values as they are, added in the library's own width and order."""
    values = np.vstack([tree.values[order] for tree, order in zip(form.trees, orders, strict=True)])
    with np.errstate(over="ignore", under="ignore"):
        narrow = values.astype(np.float32)
    if adds_in is np.float32 or (narrow == values).all():
        values = narrow
    divisor = len(form.trees) if form.averaged else 1
    start = (divisor * form.base).astype(adds_in)
    layout, tables = _smallest(_layouts(values))
    return Leaves(layout, {**tables, "start": start}, 1.0, np.zeros(len(start)), divisor)


def whole_leaves(grid: LeafGrid, orders: list[np.ndarray]) -> Leaves:
    counts = [own[order] for own, order in zip(grid.counts, orders, strict=True)]
    values = narrowest(np.vstack(counts))
    options = _layouts(values)
    if values.shape[1] > 1:
        options.append((LeafLayout.VOTES, {"values": _votes(values)}))
    else:  # Trees with coarser steps count in those.
        every_bit = [int(np.bitwise_or.reduce(own, axis=None)) for own in counts]
        shifts = [max((bits & -bits).bit_length() - 1, 0) for bits in every_bit]
        shifted = np.vstack([own >> shift for own, shift in zip(counts, shifts, strict=True)])
        tables = {"values": narrowest(shifted), "shifts": narrowest(shifts)}
        options.append((LeafLayout.SINGLE, tables))
    layout, tables = _smallest(options)
    return Leaves(layout, {**tables, "start": grid.start.astype(np.int32)}, grid.step, grid.offset)


Option = tuple[LeafLayout, dict[str, np.ndarray]]


def _layouts(values: np.ndarray) -> list[Option]:
    if values.shape[1] == 1:
        return [(LeafLayout.SINGLE, {"values": values})]
    distinct, rows = np.unique(values, axis=0, return_inverse=True)
    return [
        (LeafLayout.VECTOR, {"values": values}),
        (LeafLayout.SHARED, {"values": distinct, "rows": narrowest(rows.ravel())}),
    ]


def _smallest(options: list[Option]) -> Option:
    return min(options, key=lambda option: sum(table.nbytes for table in option[1].values()))


def _votes(counts: np.ndarray) -> np.ndarray:
    """As many votes in each leaf as the fullest has counts above 0: (leaves, votes)."""
    most = max(np.count_nonzero(counts, axis=1).max(), 1)
    classes = np.argsort(counts == 0, axis=1, kind="stable")[:, :most]
    strengths = np.take_along_axis(counts, classes, axis=1).astype(np.int64)
    return narrowest(strengths << class_bits(counts.shape[1]) | classes)
