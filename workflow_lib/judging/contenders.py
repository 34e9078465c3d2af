"""The models that a small one is compared with."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.judging.rivals import retrained
from workflow_lib.judging.searched import retrained_anew
from workflow_lib.judging.sizes import bytes_or_nan, count_trees, has_trees
from workflow_lib.judging.tuning import ByteLimit, Training
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.shrinking.labels import positions_in
from workflow_lib.shrinking.teachers.members import as_predictor, members_of
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.libraries.table import is_booster
from workflow_lib.trees.models import count_rounds, first_rounds
from workflow_lib.trees.retraining import booster_of, estimator_like
from workflow_lib.trees.students import family_name

OWN_ROWS = ("full", "first", "shrunk", "retrained", "constant")


def shared_classes(full: Model, small: Model, X: Table) -> np.ndarray | None:
    """The full model's classes, or None for numbers. Two models that do not belong are refused."""
    if not np.isnan(count_trees(small)):
        classes = as_predictor(full, X, as_predictor(small, X).classes).classes
        has_more_trees = _is_same_family(full, small) and count_trees(small) > count_rounds(full)
        has_grown = has_more_trees and pickled_bytes(small) > pickled_bytes(full)
        if _is_for_task(small, X, classes) and not has_grown:
            return classes
    raise UserError("small was not shrunk from this forest. Pass the full forest first.")


def check_rivals(rivals: Mapping[str, Model], X: Table, classes: np.ndarray | None) -> None:
    if not isinstance(rivals, Mapping):
        raise UserError("rivals must map names to fitted models, as in {'mine': model}.")
    for name, rival in rivals.items():
        if name in OWN_ROWS or not isinstance(name, str):
            raise UserError(f"a rival's name must be a text other than {quoted(OWN_ROWS)}.")
        if not _is_for_task(rival, X, classes):
            raise UserError(
                f"the rival {name!r} is not a fitted model for the same task and labels."
            )


def constant_model(labels: np.ndarray, classifies: bool) -> Model:
    """The best answer that ignores the rows: their commonest class, or their mean."""
    constant = DummyClassifier() if classifies else DummyRegressor()
    return constant.fit(np.zeros((len(labels), 1)), labels)


@dataclass(frozen=True)
class FirstParts:
    """The full model cut short: its first trees or rounds, or the first models of a list.

    Attributes
    ----------
    count : int
        How many parts stand beside the small model.
    """

    full: Model
    count: int

    @classmethod
    def beside(cls, full: Model, small: Model) -> "FirstParts | None":
        """As many trees as the small model has, or for another family as take its bytes."""
        if len(members_of(full)) > 1:
            return cls(full, 1)
        if not has_trees(full):
            return None
        rounds = count_rounds(full)
        count = count_trees(small)
        if has_trees(small) and not _is_same_family(full, small):
            count = np.nan_to_num(rounds * pickled_bytes(small) / bytes_or_nan(full, pickled_bytes))
        return cls(full, int(np.clip(round(count), 1, rounds)))

    @property
    def are_models(self) -> bool:
        return len(members_of(self.full)) > 1

    @property
    def total(self) -> int:
        return len(members_of(self.full)) if self.are_models else count_rounds(self.full)

    def model(self, count: int) -> Model:
        if not self.are_models:
            return first_rounds(self.full, count)
        members = members_of(self.full)[:count]
        return members if count > 1 else members[0]

    def doubling(self) -> Iterator[tuple[int, Model]]:
        """The first 1, 2, 4 and so on of the parts, and `count` of them."""
        counts = {2**power for power in range((self.total // 2).bit_length())}
        for count in sorted({*counts, self.count}):
            yield count, self.model(count)


@dataclass(frozen=True)
class Retrainer:
    """Trains what a user could make in place of a small model: its family, from the labels."""

    full: Model
    training: Training
    weigh: Callable[[Model], int]
    classifies: bool

    def within(self, max_bytes: float, small: Model) -> Model:
        """A rival of `small`. A UserError says why there can be none."""
        # A pruned ensemble is no model of a family, so its rival is one like the full model.
        copies_full = _is_same_family(self.full, small) or not has_trees(small)
        pattern = self.full if copies_full else small
        as_pattern = booster_of if is_booster(pattern) else lambda model: model
        limit = ByteLimit(max_bytes, lambda model: self.weigh(as_pattern(model)))
        try:
            estimator = estimator_like(pattern, self.classifies)
            if copies_full and has_trees(self.full):
                rival = retrained(estimator, self.training, limit, self._whole_trees(max_bytes))
            else:
                rival = retrained_anew(estimator, self.training, limit)
        except (TypeError, ValueError) as error:
            raise UserError(f"No rival could be retrained: {error}") from error
        if rival is None:
            raise UserError(f"No retrained model fits in {max_bytes:,.0f} bytes.")
        return as_pattern(rival)

    def _whole_trees(self, max_bytes: float) -> float:
        """How many of the full model's trees would fit."""
        per_tree = bytes_or_nan(self.full, self.weigh) / count_rounds(self.full)
        if np.isnan(per_tree):  # The whole is more than the format can hold.
            per_tree = self.weigh(first_rounds(self.full, 1))
        return max_bytes / per_tree


def _is_same_family(full: Model, small: Model) -> bool:
    return has_trees(full) and has_trees(small) and family_name(full) == family_name(small)


def _is_for_task(model: Model, X: Table, classes: np.ndarray | None) -> bool:
    try:
        own = as_predictor(model, X, classes).classes
    except ValueError:  # scikit-learn's error for an unfitted model is one, as is ours.
        return False
    if own is None or classes is None:
        return own is classes
    return bool((positions_in(classes, own) >= 0).all())
