"""The rows that a verdict is reached on: checked, and without those that a model was fitted on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.metric import Answers, positive_class
from workflow_lib.judging.contenders import Contenders, as_estimator
from workflow_lib.pools.members import take_rows
from workflow_lib.shrinking.answers import answers_from
from workflow_lib.shrinking.overlap import fresh_rows
from workflow_lib.shrinking.shrinker import truth_of
from workflow_lib.trees.calibrated import innermost
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import count_rounds, first_rounds, is_boosted, read, rows_of
from workflow_lib.trees.out_of_bag import is_training_set


@dataclass(frozen=True)
class HeldOut:
    """Test rows, and `y`: positions in `classes`, numbers if those are None, or None if unknown."""

    X: Table
    y: np.ndarray | None
    classes: np.ndarray | None
    count: int
    notes: list[str]

    @classmethod
    def of(
        cls,
        contenders: Contenders,
        X: Table,
        labels: Any,
        fitted_on: Table,
        train: tuple[Table, Any] | None,
    ) -> "HeldOut":
        is_pair = isinstance(train, tuple | list) and len(train) == 2 and train[1] is not None
        if train is not None and not is_pair:
            raise UserError("train must be the pair (X_train, y_train).")
        full, classes = contenders.models["full"], contenders.classes
        rows = rows_of(full, X)
        y = truth_of(full, labels, rows.shape[0], "y_test")
        seen = [rows_of(full, fitted_on)]
        if train is not None:
            seen.append(rows_of(full, train[0]))
            truth_of(full, train[1], seen[1].shape[0], "y_train")
        kept = np.arange(rows.shape[0])
        notes: list[str] = []
        for known in seen:
            fresh, note = fresh_rows(rows[kept], known, "test")
            kept, notes = kept[fresh], [*notes, note]
        if _was_fitted_on(full, rows):
            raise UserError("the forest was fitted on the test rows. Give rows that were held out.")
        y = None if y is None else y[kept]
        return cls(take_rows(X, kept), y, classes, len(kept), [*filter(None, dict.fromkeys(notes))])

    def __len__(self) -> int:
        return self.count

    @property
    def labels(self) -> np.ndarray:
        """`y` as the user gave it."""
        assert self.y is not None
        return self.y if self.classes is None else self.classes[self.y]

    @property
    def positive(self) -> int:
        return 1 if self.y is None else positive_class(self.y)

    def answers(self, model: Model) -> Answers:
        y = np.zeros(self.count, dtype=int) if self.y is None else self.y
        return answers_from(as_estimator(model), self.X, y, self.classes)


def _was_fitted_on(model: Model, rows: Table) -> bool:
    """Only a forest can tell, by the rows that its leaves counted."""
    if is_boosted(model):
        return False
    trees = read(first_rounds(model, min(3, count_rounds(model)))).trees
    return is_training_set(innermost(model)[0], trees, rows)
