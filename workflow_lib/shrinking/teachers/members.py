"""Several models as one, which answers with their mean. They are matched by names and labels."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError, about
from workflow_lib.core.words import quoted
from workflow_lib.shrinking.labels import positions_in
from workflow_lib.shrinking.teachers.predictors import Predictor, one_predictor
from workflow_lib.trees.form import Model, Table


def members_of(model: Model) -> list[Model]:
    """The models of a list or of LightGBM's `CVBooster`, or else the one model."""
    if isinstance(model, Mapping):
        raise UserError("give several models as a list, such as list(models.values()).")
    is_folds = any(kind.__name__ == "CVBooster" for kind in type(model).__mro__)
    if is_folds or isinstance(model, list | tuple | np.ndarray):
        members = model.boosters if is_folds else model
        if not len(members):
            raise UserError("the list of models is empty.")
        return [inner for member in members for inner in members_of(member)]
    return [model]


def as_predictor(model: Model, X: Table | None = None, y: Table | None = None) -> Predictor:
    """The face of one model or of several. `X` and `y` help where classes are not declared."""
    return MeanPredictor(members_of(model), X, y)


class MeanPredictor:
    """Each member gets its own columns of a frame, and its classes are put in one order.

    A member may lack some of the classes, as a fold may lack a rare one.
    """

    def __init__(self, members: Sequence[Model], X: Table | None, y: Table | None) -> None:
        self._members = members
        self._parts: list[Predictor] = []
        for position, member in enumerate(members):
            with self._about(position):
                self._parts.append(one_predictor(member, X, y))
        self.classes = self._shared_classes()
        named = [part.column_names for part in self._parts if part.column_names is not None]
        self._same_columns = all(names == named[0] for names in named)
        every = (name for names in named for name in names)
        self.column_names = list(dict.fromkeys(every)) if named else None

    def answers(self, X: Table) -> np.ndarray:
        self._check_columns(X)
        total = None
        for position, part in enumerate(self._parts):
            with self._about(position):
                said = part.answers(own_columns(part.column_names, X))
            if self.classes is not None and part.classes is not None:
                own, said = said, np.zeros((len(said), len(self.classes)))
                said[:, positions_in(self.classes, part.classes)] = own
            total = said if total is None else total + said
        assert total is not None
        return total / len(self._parts)

    def _name(self, position: int) -> str:
        return f"model {position} ({type(self._members[position]).__name__})"

    @contextmanager
    def _about(self, position: int) -> Iterator[None]:
        if len(self._members) == 1:
            yield
        else:
            with about(self._name(position)):
                yield

    def _shared_classes(self) -> np.ndarray | None:
        counts = [0 if part.classes is None else len(part.classes) for part in self._parts]
        richest = int(np.argmax(counts))
        classes = self._parts[richest].classes
        if classes is None:
            return None
        for position, part in enumerate(self._parts):
            if part.classes is None:
                raise UserError(
                    f"{self._name(position)} predicts numbers, but {self._name(richest)} predicts "
                    "classes. They cannot be averaged."
                )
            if (positions_in(classes, part.classes) < 0).any():
                raise UserError(
                    f"{self._name(position)} has the classes {quoted(part.classes, 20)}, but "
                    f"{self._name(richest)} has {quoted(classes, 20)}. Fit them on the same labels."
                )
        try:
            return np.sort(classes)  # As every student has them.
        except TypeError:
            raise UserError(f"the classes {quoted(classes, 20)} mix texts and numbers.") from None

    def _check_columns(self, X: Table) -> None:
        if self._same_columns and (len(self._parts) == 1 or not _is_named(X)):
            return
        if not _is_named(X):
            named = [at for at, part in enumerate(self._parts) if part.column_names is not None]
            first = self._parts[named[0]].column_names
            other = next(at for at in named if self._parts[at].column_names != first)
            raise UserError(
                f"{self._name(named[0])} and {self._name(other)} take other columns, or another "
                "order of them. Give X as a frame, so that they can be matched by name."
            )
        unnamed = [at for at, part in enumerate(self._parts) if part.column_names is None]
        if unnamed and self.column_names is not None:
            in_order = column_positions(self.column_names, X) == list(range(X.shape[1]))
            if not (self._same_columns and in_order):
                raise UserError(
                    f"{self._name(unnamed[0])} knows no column names, and the other models do not "
                    "all take the columns of X in their order. Fit it on a frame."
                )


def own_columns(names: Sequence[str] | None, X: Table) -> Table:
    """Of a frame, the columns that a model with these `names` takes, in its order."""
    if names is None or not _is_named(X):
        return X
    positions = column_positions(names, X)
    return X if positions == list(range(X.shape[1])) else X.iloc[:, positions]


def column_positions(names: Sequence[str], X: pd.DataFrame) -> list[int]:
    """Where the frame has these columns. LightGBM stores a name with underscores for spaces."""
    exact = {str(name): position for position, name in enumerate(X.columns)}
    found = {name.replace(" ", "_"): position for name, position in exact.items()} | exact
    lacking = [name for name in names if str(name) not in found]
    if lacking:
        raise UserError(f"the model takes the columns [{quoted(lacking, 20)}], which X lacks.")
    return [found[str(name)] for name in names]


def _is_named(X: Table) -> bool:
    return isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns)
