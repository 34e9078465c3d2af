"""One call of `shrink`: its checks on the way in, and the search that its request needs."""

import warnings
from functools import cached_property

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.seeds import as_rng
from workflow_lib.data.limits import MAX_CLASSES, MAX_COLUMNS, MAX_ROWS
from workflow_lib.model_files.formats import format_named
from workflow_lib.scorers import as_metric
from workflow_lib.shrinking.account import Account
from workflow_lib.shrinking.checks import no_better_than_chance
from workflow_lib.shrinking.errors import CannotHold
from workflow_lib.shrinking.labels import GivenRows
from workflow_lib.shrinking.options import Options
from workflow_lib.shrinking.request import Request
from workflow_lib.shrinking.search.by_bytes import ByteSearch
from workflow_lib.shrinking.search.by_tolerance import ToleranceSearch
from workflow_lib.shrinking.search.judges import JudgeChooser
from workflow_lib.shrinking.shrinker import Shrinker
from workflow_lib.shrinking.teachers.choosing import teachers_of
from workflow_lib.shrinking.teachers.members import as_predictor, members_of
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.libraries.table import is_booster
from workflow_lib.trees.models import first_rounds


class ShrinkCall:
    """Making this refuses all that can be refused before a fit."""

    def __init__(self, model: Model, X: Table, y: Table | None, request: Request) -> None:
        predictor = as_predictor(model, X, y)
        self._model = model
        self._request = request
        self._classes = predictor.classes
        y = None if _are_chances(model, self._classes, y) else y
        self._metric = as_metric(request.metric, self._classes)
        request.check(self._metric.name, y is not None)
        if X is None:
            raise UserError("shrink needs X: the rows that the model was fitted on, or others.")
        self._given = GivenRows.checked(self._classes, X, y, request.sample_weight)
        self._check_limits()
        self._format = format_named(request.format)
        self._options = Options(
            means=request.means,
            into=request.into,
            format=self._format.name,
            for_labels=not self._metric.needs_probabilities,
            n_jobs=request.n_jobs,
        )
        self._rng = as_rng(request.random_state)
        self._teachers = teachers_of(model, self._given, self._options, self._rng)
        request.check_size(self._teachers.each[0].n_rounds if self._teachers.own_trees else None)
        if request.format is not None:
            self._check_format()
        truth = self._given.truth
        if truth is not None and no_better_than_chance(predictor, X, truth):
            warnings.warn(
                "The model does no better than chance on the rows that it is shrunk with. Check "
                "the labels, and the order of the columns.",
                stacklevel=4,
            )

    def carry_out(self) -> Account:
        request = self._request
        if request.tolerance is not None:
            return self._within_tolerance(request.tolerance)
        if request.max_bytes is not None:
            return Account(self.within_bytes(request.max_bytes))
        size = request.size or max(self._shrinker.n_rounds // 10, 1)
        return Account(self._shrinker.of_size(int(size)))

    def within_bytes(self, most: float) -> Model:
        return self._byte_search.within(most)

    def _within_tolerance(self, tolerance: float) -> Account:
        held = self._request.validation
        if held is not None:
            X, y = held if isinstance(held, tuple | list) else (held, None)
            held = GivenRows.checked(self._classes, X, y)
        judge = JudgeChooser(
            self._model, self._given, self._classes, self._prepare, self._rng
        ).judge(held)
        guards = self._request.metric is None and self._classes is not None
        return ToleranceSearch(judge, tolerance, self._metric, guards).smallest()

    @cached_property
    def _shrinker(self) -> Shrinker:
        return Shrinker(self._teachers, self._options, self._rng)

    @cached_property
    def _byte_search(self) -> ByteSearch:
        return ByteSearch(self._shrinker, self._weigh)

    def _prepare(self, model: Model, given: GivenRows) -> Shrinker:
        if model is self._model and given is self._given:
            return self._shrinker
        with warnings.catch_warnings():  # That has been said of the model itself.
            warnings.filterwarnings("ignore", ".*It teaches by its answers", UserWarning)
            return Shrinker.of(model, given, self._options, self._rng)

    def _weigh(self, small: Model) -> int:
        return self._format.size(small, self._given.X)

    def _check_format(self) -> None:
        """One round shows whether the format has a form for the model, at little cost."""
        sample = first_rounds(self._teachers.shell, 1)
        try:
            self._format.check_can_hold(sample, self._given.X)
        except UserError as refusal:
            raise CannotHold(str(refusal)) from None

    def _check_limits(self) -> None:
        shape: tuple[int, ...] = getattr(self._given.X, "shape", ())
        counts = {
            "classes": (0 if self._classes is None else len(self._classes), MAX_CLASSES),
            "rows": (len(self._given), MAX_ROWS),
            "columns": (shape[1] if len(shape) > 1 else 0, MAX_COLUMNS),
        }
        for what, (count, most) in counts.items():
            if count > most:
                raise UserError(f"there are {count:,} {what}, and the limit is {most:,}.")
        if len(self._given) < 2:
            raise UserError("X has fewer than two rows. Give those that the model was fitted on.")


def _are_chances(model: Model, classes: np.ndarray | None, y: Table | None) -> bool:
    """A booster for two classes may have been fitted on chances, which no metric takes."""
    if y is None or classes is None or len(classes) != 2 or not is_booster(members_of(model)[0]):
        return False
    labels = np.asarray(y)
    if labels.dtype.kind != "f":
        return False
    return bool(((labels >= 0) & (labels <= 1)).all() and (labels % 1).any())
