"""What the tree models behind a teacher guarantee, in terms of the columns of the user's table."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import VotingClassifier, VotingRegressor

from workflow_lib.core.chunks import dense
from workflow_lib.shrinking.teachers.cells import Cells
from workflow_lib.shrinking.teachers.members import own_columns
from workflow_lib.shrinking.teachers.predictors import one_predictor
from workflow_lib.shrinking.teachers.tree_teacher import forest_range
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.models import Unreadable, read_checked, rows_of
from workflow_lib.trees.students import family_name

PROBED_ROWS = 200


@dataclass(frozen=True)
class Guarantees:
    """What holds for every member, and so for their mean. `TreeSum` describes the constraints.

    Attributes
    ----------
    forms : list of TreeSum
        The members' trees, or none if some member has none that we can read.
    """

    forms: list[TreeSum]
    monotonic: np.ndarray
    interactions: tuple[frozenset[int], ...] | None = None
    answer_range: tuple[float, float] | None = None


def guarantees_of(members: list[Model], X: Table, cells: Cells) -> Guarantees:
    members = [voter for member in members for voter in _voters(member)]
    free = np.zeros(cells.numbers.shape[1], dtype=np.int8)
    if not all(map(family_name, members)):
        return Guarantees([], free)
    try:
        forms = [read_checked(member, _taken_by(member, X)) for member in members]
    except Unreadable:
        return Guarantees([], free)
    ranges = [forest_range(form) for form in forms]
    answer_range = None
    if all(ranges):
        lowest, highest = np.transpose(ranges)  # type: ignore[arg-type]
        answer_range = float(lowest.min()), float(highest.max())
    if not all(form.monotonic.any() or form.interactions is not None for form in forms):
        return Guarantees(forms, free, None, answer_range)
    effects = [_effects(member, cells) for member in members]
    # With more classes a constraint binds scores, and promises nothing of the probabilities.
    many = any(form.classes is not None and len(form.classes) > 2 for form in forms)
    monotonic = free if many else _monotonic(forms, effects)
    return Guarantees(forms, monotonic, _interactions(forms, effects), answer_range)


def _voters(model: Model) -> list[Model]:
    soft = isinstance(model, VotingClassifier) and model.voting == "soft"
    return model.estimators_ if soft or isinstance(model, VotingRegressor) else [model]


def _taken_by(member: Model, X: Table) -> Table:
    return own_columns(one_predictor(member).column_names, X)


def _effects(member: Model, cells: Cells) -> np.ndarray:
    """How each of the table's columns moves each of the trees', found by trying.

    It is of shape (table's columns, trees' columns), and holds 1 where they rise together, -1 where
    one falls as the other rises, 0 where nothing moves, and otherwise NaN.
    """
    count = min(cells.numbers.shape[0], PROBED_ROWS)
    spaced = cells.numbers[np.linspace(0, cells.numbers.shape[0] - 1, count).astype(int)]
    numbers = spaced if isinstance(spaced, np.ndarray) else spaced.toarray()
    effects = []
    for column, ends in enumerate(cells.ends):
        low, high = numbers.copy(), numbers.copy()
        low[:, column] = ends[0]
        high[:, column] = ends[1]
        tables = (_taken_by(member, cells.table(rows)) for rows in (low, numbers, high))
        seen = np.array([dense(rows_of(member, table)) for table in tables])
        steps = np.diff(seen, axis=0).reshape(2 * count, -1)
        rises, falls = (steps > 0).any(axis=0), (steps < 0).any(axis=0)
        unordered = (rises & falls) | ((rises | falls) & cells.coded[column])
        effects.append(np.where(unordered, np.nan, 1.0 * rises - falls))
    return np.array(effects)


def _monotonic(forms: list[TreeSum], effects: list[np.ndarray]) -> np.ndarray:
    """A column keeps a direction if every path from it to the answers has that one."""
    moved = np.hstack(effects) != 0
    signs = np.hstack([own * form.monotonic for form, own in zip(forms, effects, strict=True)])
    rising, falling = (((signs == sign) | ~moved).all(axis=1) for sign in (1, -1))
    return rising.astype(np.int8) - falling


def _interactions(
    forms: list[TreeSum], effects: list[np.ndarray]
) -> tuple[frozenset[int], ...] | None:
    sets = []
    for form, own in zip(forms, effects, strict=True):
        if form.interactions is None:
            return None
        for allowed in form.interactions:
            sets.append(
                frozenset(np.flatnonzero((own[:, list(allowed)] != 0).any(axis=1)).tolist())
            )
    return tuple(dict.fromkeys(sets))
