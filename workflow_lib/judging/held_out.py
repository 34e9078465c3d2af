"""The rows that models are judged on: checked, and without those that a model was fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from workflow_lib.core.errors import UserError
from workflow_lib.core.metric import Answers, Metric, positive_class
from workflow_lib.judging.answering import answers_of
from workflow_lib.judging.sizes import has_trees
from workflow_lib.metrics import METRICS, recall_of
from workflow_lib.pools.members import take_rows
from workflow_lib.shrinking.labels import count_rows, truth_of
from workflow_lib.shrinking.overlap import fresh_rows
from workflow_lib.trees.calibrated import innermost
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import count_rounds, first_rounds, is_boosted, read, rows_of
from workflow_lib.trees.out_of_bag import is_training_set

FOR_CLASSES = ("error", "balanced_error", "log_loss", "roc_auc", "average_precision")
FOR_NUMBERS = ("rmse", "mae")
EXACT_IN_FLOAT32 = 2**24


@dataclass(frozen=True)
class HeldOut:
    """Test rows, and `y`: positions in `classes`, numbers if those are None, or None if unknown."""

    X: Table
    y: np.ndarray | None
    classes: np.ndarray | None
    notes: tuple[str, ...] = ()

    @classmethod
    def checked(cls, X: Table, labels: Table | None, classes: np.ndarray | None) -> Self:
        if count_rows(X) == 0:
            raise UserError("there are no test rows.")
        return cls(X, truth_of(classes, labels, count_rows(X), "y_test"), classes)

    def unseen_by(self, full: Model, fitted_on: Sequence[Table]) -> Self:
        """Without the rows that are in any of these tables. If nearly all are, it is refused."""
        rows = _comparable(full, self.X, self.X)
        kept = np.arange(rows.shape[0])
        notes = []
        for table in fitted_on:
            fresh, note = fresh_rows(rows[kept], _comparable(full, table, self.X), "test")
            kept = kept[fresh]
            notes.append(note)
        if _was_fitted_on(full, rows):
            raise UserError("the forest was fitted on the test rows. Give rows that were held out.")
        y = None if self.y is None else self.y[kept]
        said = tuple(filter(None, dict.fromkeys(notes)))
        return type(self)(take_rows(self.X, kept), y, self.classes, said)

    def __len__(self) -> int:
        return count_rows(self.X)

    @property
    def labels(self) -> np.ndarray:
        """`y` as the user gave it."""
        assert self.y is not None
        return self.y if self.classes is None else self.classes[self.y]

    def answers(self, model: Model) -> Answers:
        y = np.zeros(len(self), dtype=int) if self.y is None else self.y
        return answers_of(model, self.X, y, self.classes)

    def metrics(self, leading: Metric) -> list[Metric]:
        """What is measured, with the leading metric first. Without labels, nothing is."""
        if self.y is None:
            return []
        usual = [METRICS[name] for name in (FOR_NUMBERS if self.classes is None else FOR_CLASSES)]
        if self.classes is not None:
            usual.append(recall_of(self._rarest_class))
        return [leading, *(each for each in usual if each.name != leading.name)]

    def about_classes(self) -> list[str]:
        """What the metrics take for granted."""
        if self.y is None or self.classes is None:
            return []
        names = self.classes.tolist()
        count = np.count_nonzero(self.y == self._rarest_class)
        rarest = f"The rarest class is {names[self._rarest_class]!r}, with {count:,} test rows."
        if len(names) == 2:
            return [rarest, f"The positive class is {names[positive_class(self.y)]!r}."]
        means = "ROC AUC and average precision are means over the classes, each against the rest."
        return [rarest, means]

    @property
    def _rarest_class(self) -> int:
        """Of those that the rows have. A tie goes to the last."""
        assert self.y is not None
        present, sizes = np.unique(self.y, return_counts=True)
        return int(present[::-1][sizes[::-1].argmin()])


def _comparable(full: Model, X: Table, like: Table) -> Table:
    """Numbers that are equal where rows are. A frame's columns take the order of `like`."""
    if has_trees(full):
        return rows_of(full, X)
    if sparse.issparse(X):
        return X.tocsr()
    frame = pd.DataFrame(X).infer_objects()
    if isinstance(like, pd.DataFrame) and like.columns.is_unique and set(like) == set(frame):
        frame = frame[like.columns]
    return np.column_stack([_as_numbers(column) for _, column in frame.items()])


def _as_numbers(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    texts = np.array([str(cell) for cell in column], dtype=object)
    return np.where(column.isna(), np.nan, pd.util.hash_array(texts) % EXACT_IN_FLOAT32)


def _was_fitted_on(model: Model, rows: Table) -> bool:
    """Only a forest can tell, by the rows that its leaves counted."""
    if not has_trees(model) or is_boosted(model):
        return False
    trees = read(first_rounds(model, min(3, count_rounds(model)))).trees
    return is_training_set(innermost(model)[0], trees, rows)
