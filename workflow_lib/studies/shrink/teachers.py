"""The full model of one split, before it is fitted."""

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

from workflow_lib.core.errors import UserError, about
from workflow_lib.core.plugins import load_reference
from workflow_lib.core.seeds import draw_seed, named_rng
from workflow_lib.studies.shrink.keys import TeacherMemberSpec
from workflow_lib.studies.shrink.settings import TeacherSettings
from workflow_lib.trees.form import Model
from workflow_lib.trees.libraries.table import FAMILIES


def unfitted_teacher(settings: TeacherSettings, classifies: bool, seed: int) -> Model:
    """One model of a family, or the mean of those members that suit the task."""
    if not settings.members:
        return FAMILIES[settings.family].unfitted(classifies, settings.trees, seed)
    suits = is_classifier if classifies else is_regressor
    members: list[tuple[str, Model]] = []
    for name, spec in sorted(settings.members.items()):
        with about(f"shrink.members.{name}"):
            member = _member(spec, settings.trees, classifies, named_rng(seed, name))
            if is_classifier(member) and not hasattr(member, "predict_proba"):
                raise UserError("it gives no probabilities to average. Choose one that does.")
        if suits(member):
            members.append((f"member {len(members)}", member))
    if not members:
        kind = "classifier" if classifies else "regressor"
        raise UserError(f"shrink.members has no {kind}, which this data set needs. Add one.")
    return VotingClassifier(members, voting="soft") if classifies else VotingRegressor(members)


def taking_gaps(model: Model) -> Model:
    """The model, behind an imputer wherever it takes no missing values itself."""
    if isinstance(model, VotingClassifier | VotingRegressor):
        members = [(name, taking_gaps(member)) for name, member in model.estimators]
        return model.set_params(estimators=members)
    steps = [step for _, step in model.steps] if hasattr(model, "steps") else [model]
    if all(get_tags(step).input_tags.allow_nan for step in steps):
        return model
    if isinstance(steps[0], SimpleImputer):
        return model
    return make_pipeline(SimpleImputer(), *steps)


def _member(
    spec: TeacherMemberSpec, trees: int, classifies: bool, rng: np.random.Generator
) -> Model:
    assert spec.use is not None
    try:
        if spec.use in FAMILIES:
            last = FAMILIES[spec.use].unfitted(classifies, trees, draw_seed(rng))
            last.set_params(**spec.params)
        else:
            last = load_reference(spec.use)(**spec.params)
        steps = [load_reference(step.use)(**step.params) for step in spec.steps]
    except (TypeError, ValueError) as error:
        raise UserError(str(error)) from None
    member = make_pipeline(*steps, last) if steps else last
    unseeded = [key for key, value in member.get_params().items() if value is None]
    seeds = {key: draw_seed(rng) for key in unseeded if key.endswith("random_state")}
    return member.set_params(**seeds)
