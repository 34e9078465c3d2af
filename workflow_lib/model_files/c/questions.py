"""The distinct questions that a model's splits ask of the inputs. Splits share them by number."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.model_files.c.folding import category_cells, gap_cells, input_thresholds
from workflow_lib.model_files.c.inputs import Inputs
from workflow_lib.model_files.tree_models import clear_of_zero
from workflow_lib.trees.form import TreeSum

SPARE_SLOTS = 32
"""Categories are their own slots if no more than this, and as many as they are, stay empty."""

NO_HOLE = (1.0, 0.0)


@dataclass(frozen=True)
class Thresholds:
    """Questions on numbers: a value above the threshold goes right.

    Attributes
    ----------
    column, threshold : (questions,)
    first_missing_right : int
        A missing value goes right from this question on.
    hole : (questions,) int
        A row of `holes`. Within that closed range the answer is reversed, because the model takes
        those numbers for missing. Row 0 is empty.
    """

    column: np.ndarray
    threshold: np.ndarray
    first_missing_right: int
    hole: np.ndarray
    holes: np.ndarray


@dataclass(frozen=True)
class Sets:
    """Questions on categories.

    Attributes
    ----------
    column : (questions,)
    right : (questions, slots + 2) bool
        The last two stand for any other value, and for a missing one.
    numbers : (slots,) float32
        The value in each slot, ascending.
    truncated : bool
        Whether a fraction counts as the whole number below it.
    floor : float
        Values above this and below 0 count as 0.
    """

    column: np.ndarray
    right: np.ndarray
    numbers: np.ndarray
    truncated: bool
    floor: float

    @property
    def searched(self) -> bool:
        """Whether a value's slot must be searched for. If not, the value is its slot."""
        return not np.array_equal(self.numbers, np.arange(len(self.numbers)))


@dataclass(frozen=True)
class Questions:
    """The thresholds are numbered first. `of_splits` has the number for each split of each tree."""

    thresholds: Thresholds
    sets: Sets
    of_splits: np.ndarray


def questions_of(form: TreeSum, inputs: Inputs) -> Questions:
    columns = np.concatenate([tree.column for tree in form.trees]).astype(np.intp)
    positions = np.array([source.position for source in inputs.sources])
    on_categories = np.isin(positions[columns], list(inputs.categories))
    thresholds, numeric = _thresholds(form, inputs, ~on_categories)
    sets, categorical = _sets(form, inputs, on_categories)
    of_splits = np.empty(len(columns), dtype=np.intp)
    of_splits[~on_categories] = numeric
    of_splits[on_categories] = len(thresholds.column) + categorical
    return Questions(thresholds, sets, of_splits)


def _splits(form: TreeSum, chosen: np.ndarray) -> np.ndarray:
    """The column, threshold and side of missing values of the chosen splits: (splits, 3)."""
    parts = [(tree.column, tree.threshold, tree.missing_right) for tree in form.trees]
    return np.hstack([np.array(part, dtype=float) for part in parts]).T[chosen]


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, number = np.unique(rows, axis=0, return_inverse=True)
    return distinct, number.ravel()


def _thresholds(form: TreeSum, inputs: Inputs, chosen: np.ndarray) -> tuple[Thresholds, np.ndarray]:
    splits, of_splits = _distinct(_splits(form, chosen))
    column = splits[:, 0].astype(np.intp)
    missing_right = splits[:, 2] > 0
    edge = clear_of_zero(splits[:, 1], inputs.library.near_zero)
    threshold = input_thresholds(inputs, column, edge, form.dtype)

    holes = _taken_for_missing(form, inputs, column)
    reversed_there = (holes[:, 0] <= holes[:, 1]) & ((holes[:, 0] > threshold) != missing_right)
    distinct_holes, hole_number = _distinct(holes[reversed_there])
    hole = np.zeros(len(column))
    hole[reversed_there] = 1 + hole_number

    filled = gap_cells(inputs)[column]
    gap_right = np.where(np.isnan(filled), missing_right, filled > edge)
    position = np.array([source.position for source in inputs.sources])[column]
    asked, number = _distinct(np.column_stack([gap_right, position, threshold, hole]))
    thresholds = Thresholds(
        column=asked[:, 1].astype(np.intp),
        threshold=asked[:, 2].astype(np.float32),
        first_missing_right=int((asked[:, 0] == 0).sum()),
        hole=asked[:, 3].astype(np.intp),
        holes=np.vstack([NO_HOLE, distinct_holes]).astype(np.float32),
    )
    return thresholds, number[of_splits]


def _taken_for_missing(form: TreeSum, inputs: Inputs, columns: np.ndarray) -> np.ndarray:
    """The range of inputs that the model takes for missing, in each column: (columns, 2)."""
    sparse_gaps = inputs.absent_is_missing and inputs.steps
    marker = form.dtype(0 if sparse_gaps else inputs.library.missing)
    if np.isnan(marker):
        return np.tile(NO_HOLE, (len(columns), 1))
    reach = form.dtype(inputs.library.near_zero)
    ends = np.array([np.nextafter(marker - reach, form.dtype("-inf")), marker + reach], dtype=float)
    distinct, number = np.unique(columns, return_inverse=True)
    holes = input_thresholds(
        inputs, np.repeat(distinct, 2), np.tile(ends, len(distinct)), form.dtype
    ).reshape(-1, 2)
    holes[:, 0] = np.nextafter(holes[:, 0], np.float32("inf"))
    return holes[number]


def _sets(form: TreeSum, inputs: Inputs, chosen: np.ndarray) -> tuple[Sets, np.ndarray]:
    splits = _splits(form, chosen)
    column = splits[:, 0].astype(np.intp)
    position = np.array([source.position for source in inputs.sources])[column]
    entries = {int(own): inputs.categories[own] for own in np.unique(position)}
    numbers = _slot_numbers([entry.numbers for entry in entries.values()])
    code_sides = _code_sides(form, chosen)
    right = np.empty((len(splits), len(numbers) + 2), dtype=bool)
    for own, entry in entries.items():
        members = np.flatnonzero(position == own)
        tested, which = np.unique(column[members], return_inverse=True)
        cells = category_cells(inputs, own, tested)
        slots = np.full(len(numbers) + 2, -2)
        slots[np.searchsorted(numbers, entry.numbers)] = np.arange(len(entry.numbers))
        slots[-1] = -1
        for split, seen in zip(members, cells[slots].T[which], strict=True):
            _, threshold, missing_right = splits[split]
            right[split] = _sides(seen, threshold, missing_right, code_sides[split])
    asked, number = _distinct(np.column_stack([position, np.packbits(right, axis=1)]))
    truncated = any(entry.truncated for entry in entries.values())
    sets = Sets(
        column=asked[:, 0],
        right=np.unpackbits(asked[:, 1:].astype(np.uint8), axis=1, count=right.shape[1]) > 0,
        numbers=numbers,
        truncated=truncated,
        floor=-1.0 if truncated and inputs.library.near_zero else 0.0,
    )
    return sets, number


def _slot_numbers(of_inputs: list[np.ndarray]) -> np.ndarray:
    numbers = np.unique(np.concatenate([np.zeros(0, np.float32), *of_inputs]))
    highest = numbers.max(initial=0)
    if (numbers == np.abs(numbers).round()).all() and highest < 2 * len(numbers) + SPARE_SLOTS:
        return np.arange(highest + 1, dtype=np.float32)
    return numbers


def _code_sides(form: TreeSum, chosen: np.ndarray) -> list[np.ndarray | None]:
    """For each chosen split, its row of `categories_right` if its tree has that table."""
    ends = np.cumsum([len(tree.column) for tree in form.trees])
    return [
        tree.categories_right[split] if tree.categories_right.size else None
        for tree, own in zip(form.trees, np.split(chosen, ends[:-1]), strict=True)
        for split in np.flatnonzero(own)
    ]


def _sides(
    cells: np.ndarray, threshold: float, missing_right: float, code_sides: np.ndarray | None
) -> np.ndarray:
    """Whether one split sends each of these cells right."""
    if code_sides is not None and np.isnan(threshold):
        other = len(code_sides) - 1
        sides = code_sides[np.where((cells >= 0) & (cells < other), cells, other).astype(np.intp)]
    else:
        sides = cells > threshold
    return np.where(np.isnan(cells), missing_right > 0, sides)
