"""The rival of a student whose teacher is of another kind, so that no parameters can be copied.

A boosted rival gets a coordinate search. From a usual setting, each parameter in turn moves along
its list for as long as the held-out loss falls. Every setting gets the rounds that fill the bytes.
The search ends when a whole turn changes nothing, and its best setting is fitted on all rows.
"""

from dataclasses import dataclass, replace
from functools import cache

from sklearn.base import is_classifier

from workflow_lib.judging.rivals import retrained, seeded_template
from workflow_lib.judging.tuning import ByteLimit, Candidate, Training, Tuner
from workflow_lib.trees.form import Model
from workflow_lib.trees.retraining import Template

MOST_ROUNDS = 1000
MOST_ROWS_FOR_FOLDS = 10_000  # With more, a quarter of the rows judges well enough.
PROBED_ROUNDS = 6
FULL_ENOUGH = 0.95


@dataclass(frozen=True)
class Axis:
    """The values to try of one parameter, and the position of the first to be tried."""

    values: tuple[float, ...]
    start: int


LEAVES = Axis((2, 4, 8, 16, 32, 64, 128, 256), 2)
STEP = Axis((0.125, 0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4), 5)
"""The learning rate times the root of the rounds, since fewer rounds need longer steps."""

_ROWS_IN_LEAF = Axis((2, 5, 10, 20, 40, 80), 2)
_COLUMN_SHARE = Axis((0.125, 0.25, 0.5, 1.0), 2)
_PENALTY = Axis((0.1, 1.0, 10.0), 1)
OTHER_AXES = (
    {
        "min_child_samples": _ROWS_IN_LEAF,
        "min_samples_leaf": _ROWS_IN_LEAF,
        "min_child_weight": Axis((0.1, 1.0, 4.0, 16.0), 1),
    },
    {"colsample_bytree": _COLUMN_SHARE, "max_features": _COLUMN_SHARE},
    {"reg_lambda": _PENALTY, "l2_regularization": _PENALTY},
)
"""Of each group, the first name that the model has is searched."""

Setting = tuple[int, ...]
"""A position on each axis: the leaves, the step, and then the others."""


def retrained_anew(model: Model, training: Training, limit: ByteLimit) -> Model | None:
    """A tuned model of this class and with these steps within the limit, or None if none fits.

    `model` need not be fitted. A forest gets the grid of `retrained`.
    """
    template = seeded_template(model, training, limit)
    tuner = Tuner(training, is_classifier(model))
    if not template.family.is_boosted:
        one_tree = tuner.fitted(Candidate(template, 1, max(len(training.y), 2)))
        return retrained(model, training, limit, limit.max_bytes / limit.weigh(one_tree))
    if len(training.y) <= MOST_ROWS_FOR_FOLDS:
        tuner.on_folds()
    return _CoordinateSearch(template, tuner, limit).result()


class _CoordinateSearch:
    def __init__(self, template: Template, tuner: Tuner, limit: ByteLimit) -> None:
        self._template = template
        self._tuner = tuner
        self._limit = limit
        self._others = _other_axes(template)
        self._axes = [LEAVES, STEP, *self._others.values()]
        self._rounds = cache(self._rounds_that_fit)
        self._losses = cache(self._held_out_losses)

    def result(self) -> Model | None:
        best = tuple(axis.start for axis in self._axes)
        while self._candidate(best).count == 0:
            if best[0] == 0:
                return None
            best = _moved(best, 0, -1)
        before = None
        while best != before:
            before = best
            for axis in range(len(self._axes)):
                best = self._best_along(best, axis)
        return self._filled(self._candidate(best))

    def _best_along(self, start: Setting, axis: int) -> Setting:
        best = start
        for direction in (1, -1):
            while 0 <= best[axis] + direction < len(self._axes[axis].values):
                other = _moved(best, axis, direction)
                if self._candidate(other).count == 0 or self._losses(other) >= self._losses(best):
                    break
                best = other
        return best

    def _held_out_losses(self, setting: Setting) -> tuple[float, ...]:
        return self._tuner.losses(self._candidate(setting))

    def _candidate(self, setting: Setting) -> Candidate:
        leaves, step, *others = (
            axis.values[at] for axis, at in zip(self._axes, setting, strict=True)
        )
        rounds = self._rounds(int(leaves))
        params = dict(zip(self._others, others, strict=True))
        params[self._template.family.tuned] = min(step / max(rounds, 1) ** 0.5, 1.0)
        return Candidate(self._template.with_params(params), rounds, int(leaves))

    def _rounds_that_fit(self, leaves: int) -> int:
        """To judge by the bytes of two short fits."""
        usual = {name: axis.values[axis.start] for name, axis in self._others.items()}
        template = self._template.with_params(usual)
        one, several = (
            self._limit.weigh(self._tuner.probe(Candidate(template, rounds, leaves)))
            for rounds in (1, PROBED_ROUNDS)
        )
        if one > self._limit.max_bytes:
            return 0
        per_round = max(several - one, 1) / (PROBED_ROUNDS - 1)
        return min(1 + int((self._limit.max_bytes - one) / per_round), MOST_ROUNDS)

    def _filled(self, candidate: Candidate) -> Model | None:
        """The candidate on all rows. Its rounds are corrected, since its bytes were an estimate."""
        fitted = self._tuner.fitted(candidate)
        share = self._limit.weigh(fitted) / self._limit.max_bytes
        longer = replace(candidate, count=min(int(candidate.count / share), MOST_ROUNDS))
        if share < FULL_ENOUGH and self._tuner.losses(longer) < self._tuner.losses(candidate):
            candidate = longer
            fitted = self._tuner.fitted(candidate)
        while (share := self._limit.weigh(fitted) / self._limit.max_bytes) > 1:
            if candidate.count > 1:
                candidate = replace(candidate, count=max(int(candidate.count / share), 1))
            elif candidate.leaves > 2:
                candidate = replace(candidate, leaves=candidate.leaves // 2)
            else:
                return None
            fitted = self._tuner.fitted(candidate)
        return fitted


def _other_axes(template: Template) -> dict[str, Axis]:
    known = template.model.get_params()
    axes = {}
    for group in OTHER_AXES:
        if names := [name for name in group if template.prefix + name in known]:
            axes[names[0]] = group[names[0]]
    return axes


def _moved(setting: Setting, axis: int, direction: int) -> Setting:
    return (*setting[:axis], setting[axis] + direction, *setting[axis + 1 :])
