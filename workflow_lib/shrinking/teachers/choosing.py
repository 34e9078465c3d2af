"""Which teachers stand for a model, and how their students are put together again."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.calibration import CalibratedClassifierCV

from workflow_lib.core.errors import UserError
from workflow_lib.shrinking.labels import GivenRows
from workflow_lib.shrinking.options import Means, Options
from workflow_lib.shrinking.teachers.answer_teacher import AnswerTeacher
from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.shrinking.teachers.members import members_of
from workflow_lib.shrinking.teachers.tree_teacher import TreeTeacher
from workflow_lib.trees.calibrated import innermost, is_wrapped, tree_models, with_tree_models
from workflow_lib.trees.form import Model
from workflow_lib.trees.models import Unreadable
from workflow_lib.trees.students import family_name
from workflow_lib.trees.wrappers import unwrapped


@dataclass(frozen=True)
class Teachers:
    """A teacher for each model inside a calibration or a threshold, or else one for the whole.

    Attributes
    ----------
    wrapper : model or None
        The calibrated or thresholded model, if the students are to stand in it.
    """

    each: list[Teacher]
    wrapper: Model = None

    @property
    def own_trees(self) -> bool:
        """Whether the teachers' own trees can stand as their students."""
        return all(isinstance(teacher, TreeTeacher) for teacher in self.each)

    @property
    def shell(self) -> Model:
        """A model of the same kind and steps as the result."""
        return (
            self.each[0].shell
            if self.wrapper is None
            else self.together(t.shell for t in self.each)
        )

    def together(self, students: Iterable[Model]) -> Model:
        if self.wrapper is None:
            return next(iter(students))
        return with_tree_models(self.wrapper, iter(students))


def teachers_of(
    model: Model, given: GivenRows, options: Options, rng: np.random.Generator
) -> Teachers:
    """Trees that we read exactly teach their own class. All else teaches by its answers."""
    members = members_of(model)
    if len(members) > 1:
        return Teachers([_by_answers(members, given, options, rng)])
    model = members[0]
    # A wrapper's students copy the probabilities that it was tuned on, and labels would move them.
    lessons = given.unlabelled() if is_wrapped(model) else given
    parts = [(inner, replace(lessons, X=X)) for inner, X in tree_models(model, given.X)]
    wrapper = model if is_wrapped(model) else None
    if options.into is None or _is_already(model, options.into):
        try:
            return Teachers([TreeTeacher(*part, options.n_jobs) for part in parts], wrapper)
        except Unreadable as reason:
            if options.means is not Means.REGROW:
                raise
            if family_name(model) is not None and options.into is None:
                warnings.warn(f"{_sentence(reason)} It teaches by its answers.", stacklevel=2)
    if _is_thresholded(model):
        return Teachers([_by_answers(*part, options, rng) for part in parts], wrapper)
    return Teachers([_by_answers(model, given, options, rng)])


def _by_answers(
    model: Model, given: GivenRows, options: Options, rng: np.random.Generator
) -> AnswerTeacher:
    if options.means is not Means.REGROW:
        raise UserError(
            "regrow=False and refit=False keep a tree model's own trees. With several models, or "
            "with `into`, the student's trees must be grown anew."
        )
    return AnswerTeacher(model, given, options.into, rng)


def _is_already(model: Model, family: str) -> bool:
    """`into` gives a library's scikit-learn class, which a booster is not."""
    return family_name(model) == family and hasattr(innermost(model)[0], "get_params")


def _is_thresholded(model: Model) -> bool:
    """Whether it cuts probabilities that a student could give in place of its inner model."""
    if not is_wrapped(model) or isinstance(wrapper := unwrapped(model)[0], CalibratedClassifierCV):
        return False
    inner = getattr(wrapper, "estimator_", wrapper.estimator)
    on_scores = wrapper.response_method == "decision_function"
    return hasattr(inner, "predict_proba") and not on_scores and not is_wrapped(inner)


def _sentence(reason: Exception) -> str:
    text = str(reason)
    return text[:1].upper() + text[1:]
