"""Which rows judge a tolerance, and for which model: the user's own, or copies of it on folds."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.metric import Answers, positive_class
from workflow_lib.core.seeds import draw_seed
from workflow_lib.pools.members import take_rows
from workflow_lib.shrinking.labels import GivenRows, count_rows, positions_in
from workflow_lib.shrinking.overlap import fresh_rows
from workflow_lib.shrinking.search.copies import trained_again
from workflow_lib.shrinking.search.new_rows import rows_between
from workflow_lib.shrinking.shrinker import Shrinker
from workflow_lib.shrinking.teachers.members import as_predictor, own_columns
from workflow_lib.trees.calibrated import is_wrapped
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import rows_of
from workflow_lib.trees.retraining import CannotRetrain
from workflow_lib.trees.rows import column_names

FOLDS = 4
ENOUGH_ROWS = 4000
"""Folds are held out in turn until this many rows have judged, or a tenth as many of each class."""

SCARCE_ROWS = 20
COMPARED_ROWS = 4000
MOST_UNLIKE = 1.6
"""A true copy is no further from the model than this many times its distance from another copy."""

SEEN_SLACK = 0.25
"""Copies that know their rows by heart do not differ there. This much is allowed them."""

Prepare = Callable[[Model, GivenRows], Shrinker]


@dataclass(frozen=True)
class Examination:
    """Rows `X` that a shrinker did not see, and what its full model says about them."""

    shrinker: Shrinker
    X: Table
    full: Answers
    weights: np.ndarray | None = None


@dataclass(frozen=True)
class Judge:
    """
    Attributes
    ----------
    shrinker : Shrinker
        The one whose student is returned.
    rows : int
        How many real rows stand behind the exams.
    sentence : str
        Says which way was used.
    likely_truth : (rows,) or None
        For agreement where there are labels: ones that the model's own answers make likely.
    scarce : Examination or None
        The given rows of the classes that have too few for held-out ones to protect them.
    """

    shrinker: Shrinker
    exams: list[Examination]
    classes: np.ndarray | None
    by_agreement: bool
    rows: int
    sentence: str
    likely_truth: np.ndarray | None = None
    scarce: Examination | None = None

    @cached_property
    def full(self) -> Answers:
        """What the full models say in all exams."""
        return joined([exam.full for exam in self.exams])

    def loses_a_scarce_class(self, small: Model) -> bool:
        """Whether it finds no row of such a class, of which the full model finds several."""
        if self.scarce is None:
            return False
        full = self.scarce.full
        said = answers_of(small, self.scarce.X, full.y, self.classes)
        found = np.flatnonzero(np.bincount(full.y, full.predicted == full.y) >= 2)
        return not np.isin(found, full.y[said.predicted == full.y]).all()


class JudgeChooser:
    """Chooses the best judge that a model and its rows allow."""

    def __init__(
        self,
        model: Model,
        given: GivenRows,
        classes: np.ndarray | None,
        prepare: Prepare,
        rng: np.random.Generator,
    ) -> None:
        self._model = model
        self._given = given
        self._classes = classes
        self._prepare = prepare
        self._rng = rng

    def judge(self, validation: GivenRows | None) -> Judge:
        judge = self._best(validation)
        if self._classes is None or self._given.truth is None:
            return judge
        strata, weights = self._strata(), self._given.weights
        is_scarce = np.bincount(strata)[strata] < SCARCE_ROWS
        rows = np.flatnonzero(is_scarce if weights is None else is_scarce & (weights > 0))
        if not len(rows):
            return judge
        return replace(
            judge, scarce=self._exam(judge.shrinker, self._model, self._given.take(rows))
        )

    def _best(self, validation: GivenRows | None) -> Judge:
        if validation is not None:
            return self._on_validation(validation)
        if self._given.truth is None:
            return self._by_agreement("there are no labels")
        try:
            return self._on_folds() or self._by_agreement(
                "a copy of the model that is trained on these rows behaves differently. It may "
                "have been fitted with sample weights, or on other rows"
            )
        except CannotRetrain:
            return self._by_agreement("the model cannot be trained again")

    def _exam(self, shrinker: Shrinker, model: Model, held: GivenRows) -> Examination:
        if held.weights is not None:
            held = held.take(np.flatnonzero(held.weights))
        full = answers_of(model, held.X, held.truth, self._classes)
        return Examination(shrinker, held.X, full, held.weights)

    def _on_validation(self, held: GivenRows) -> Judge:
        shrinker = self._prepare(self._model, self._given)
        shell = shrinker.teachers.shell
        rows = _in_order_of(self._given.X, held.X) if not shrinker.teachers.own_trees else held.X
        fresh, note = fresh_rows(rows_of(shell, rows), rows_of(shell, self._given.X), "validation")
        if len(fresh) < len(held):
            warnings.warn(note, stacklevel=2)
        held = GivenRows(rows, held.y, held.truth).take(fresh)
        way = "by agreement with the given model " if held.truth is None else ""
        sentence = f"The tolerance was judged {way}on {len(held):,} validation rows."
        exams = [self._exam(shrinker, self._model, held)]
        return Judge(shrinker, exams, self._classes, held.truth is None, len(held), sentence)

    def _by_agreement(self, reason: str) -> Judge:
        """A model may know its own rows by heart, so it is asked about rows between them."""
        given = self._given.unlabelled()
        folds = self._folds()
        held = given.take(np.flatnonzero(folds == 0))
        weights = (folds != 0) * (1.0 if given.weights is None else given.weights)
        shrinker = self._prepare(self._model, GivenRows(given.X, weights=weights))
        between = GivenRows(rows_between(held.X, COMPARED_ROWS, self._rng))
        sentence = (
            "The tolerance was judged by agreement with the given model, which bounds the loss, "
            f"because {reason}."
        )
        exam = self._exam(shrinker, self._model, between)
        rows = min(len(held), len(between))
        likely = self._likely_truth(exam.full)
        return Judge(shrinker, [exam], self._classes, True, rows, sentence, likely)

    def _likely_truth(self, full: Answers) -> np.ndarray | None:
        """Classes drawn by the model's probabilities, or its numbers with errors like its own."""
        given = self._given
        if given.truth is None:
            return None
        if full.probabilities is not None:
            luck = self._rng.random((len(full.y), 1))
            return (full.probabilities.cumsum(axis=1)[:, :-1] < luck).sum(axis=1)
        usable = np.arange(len(given)) if given.weights is None else np.flatnonzero(given.weights)
        own = given.take(self._rng.choice(usable, len(full.y)))
        said = answers_of(self._model, own.X, own.truth, None)
        return full.predicted + said.y - said.predicted

    def _on_folds(self) -> Judge | None:
        """Copies of the model, each fitted without one fold. None if they are not like it.

        No row is out of bag for a regrown tree, which learns from all the trees that saw the row.
        """
        given, folds = self._given, self._folds()
        counts = np.bincount(self._strata())
        share = max(ENOUGH_ROWS / len(given), ENOUGH_ROWS / 10 / counts[counts > 0].min())
        n_folds = min(int(np.ceil(FOLDS * share)), FOLDS)
        parts = [given.take(np.flatnonzero(folds != fold)) for fold in range(max(n_folds, 2))]
        copies = [self._copy(part) for part in parts[:2]]
        if not self._alike(copies, given.take(np.flatnonzero((folds != 0) & (folds != 1))).X):
            return None
        copies += [self._copy(part) for part in parts[2:]]
        exams = [
            self._exam(self._prepare(copy, part), copy, given.take(np.flatnonzero(folds == fold)))
            for fold, copy, part in zip(count(), copies[:n_folds], parts, strict=False)
        ]
        rows = sum(len(exam.full.y) for exam in exams)
        sentence = (
            f"The tolerance was judged on {rows:,} rows, by copies of the model that were trained "
            "on folds without them."
        )
        return Judge(self._prepare(self._model, given), exams, self._classes, False, rows, sentence)

    def _copy(self, part: GivenRows) -> Model:
        return trained_again(self._model, part, draw_seed(self._rng))

    def _alike(self, copies: list[Model], seen_by_both: Table) -> bool:
        """Whether the model is about as near to two copies as they are to each other.

        That must hold on new rows, and on rows that all three were fitted on. There a copy shows
        what it learned from labels that the model disregards.
        """
        spaced = np.arange(
            0, count_rows(seen_by_both), -(-count_rows(seen_by_both) // COMPARED_ROWS)
        )
        seen = take_rows(seen_by_both, spaced)
        slack = 0.0
        for rows in (rows_between(seen, COMPARED_ROWS, self._rng), seen):
            given, first, second = (
                as_predictor(model, rows, self._given.y).answers(rows)
                for model in (self._model, *copies)
            )
            if not given.shape == first.shape == second.shape:
                return False
            apart = np.mean((first - second) ** 2)
            distance = (np.mean((given - first) ** 2) + np.mean((given - second) ** 2)) / 2
            if distance > MOST_UNLIKE * apart + slack + 1e-6 * given.var():
                return False
            slack = SEEN_SLACK * apart
        return True

    def _strata(self) -> np.ndarray:
        truth = self._given.truth
        if truth is None or self._classes is None:
            return np.zeros(len(self._given), dtype=int)
        return truth

    def _folds(self) -> np.ndarray:
        """Each row's fold, or -1 for a row that is never held out."""
        strata, weights = self._strata(), self._given.weights
        usable = np.ones(len(strata), dtype=bool) if weights is None else weights > 0
        # Every copy must know every class.
        usable &= np.bincount(strata, usable)[strata] >= FOLDS
        if usable.sum() < 2 * FOLDS:
            raise UserError(f"{usable.sum()} rows cannot judge a tolerance. Give validation rows.")
        places = np.argsort(np.lexsort((self._rng.random(len(strata)), strata, ~usable)))
        return np.where(usable, places % FOLDS, -1)


def answers_of(
    model: Model, X: Table, truth: np.ndarray | None, classes: np.ndarray | None
) -> Answers:
    """What a model says, by the positions in `classes`. Without a `truth`, it is taken as right."""
    predictor = as_predictor(model, X, classes)
    said = predictor.answers(X)
    if classes is None or predictor.classes is None:
        return Answers(said if truth is None else truth, said)
    shares = np.zeros((len(said), len(classes)))
    shares[:, positions_in(classes, predictor.classes)] = said
    predicted = positions_in(classes, model.predict(X)) if is_wrapped(model) else shares.argmax(1)
    truth = predicted if truth is None else truth
    return Answers(truth, predicted, shares, positive_class(truth))


def joined(parts: list[Answers]) -> Answers:
    y = np.concatenate([part.y for part in parts])
    predicted = np.concatenate([part.predicted for part in parts])
    shares = [part.probabilities for part in parts if part.probabilities is not None]
    if not shares:
        return Answers(y, predicted)
    return Answers(y, predicted, np.concatenate(shares), positive_class(y))


def _in_order_of(X: Table, other: Table) -> Table:
    """A student takes the columns in the order of `X`."""
    return own_columns(column_names(X), other)
