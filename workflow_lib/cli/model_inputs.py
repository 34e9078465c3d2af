"""The columns that any model takes, and the models inside it that they reach in the end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline

from workflow_lib.cli.fitted_columns import FittedColumn, through
from workflow_lib.shrinking.teachers.members import members_of
from workflow_lib.trees.form import Model
from workflow_lib.trees.wrappers import unwrapped

LIBRARIES = ("sklearn", "lightgbm", "xgboost", "catboost")
COMMITTEES = (
    ensemble.VotingClassifier,
    ensemble.VotingRegressor,
    ensemble.StackingClassifier,
    ensemble.StackingRegressor,
    OneVsRestClassifier,
)


@dataclass(frozen=True)
class ExpectedTable:
    """What a model says about the table that it took.

    Attributes
    ----------
    names : list
        Empty if it knows none.
    width : int
        0 if it does not know.
    underscored : set
        The names that only LightGBM knows, which stores a space as an underscore.
    certain : bool
        False if a user's own code sees the table first, and may take other columns.
    """

    names: list[str] = field(default_factory=list)
    width: int = 0
    underscored: frozenset[str] = frozenset()
    certain: bool = True


def package_of(model: Model) -> str | None:
    """The one of `LIBRARIES` that makes the model's predictions, or None for other code."""
    owner = next((kind for kind in type(model).__mro__ if "predict" in vars(kind)), object)
    package = owner.__module__.partition(".")[0]
    return package if package in LIBRARIES else None


def inputs_of(model: Model) -> ExpectedTable:
    members = members_of(model)
    if len(members) > 1:
        return _joined([inputs_of(member) for member in members])
    inner, steps = unwrapped(members[0])
    for step in steps:
        if hasattr(step, "n_features_in_"):
            return replace(_declared(step), certain=step is steps[0])
    # A committee copies its names from one member, in that member's spelling.
    parts = _parts(inner)
    inputs = inputs_of(parts) if parts else _of_one(inner)
    return replace(inputs, certain=False) if steps else inputs


def final_models(
    model: Model, columns: list[FittedColumn], names: Sequence[str] = ()
) -> Iterator[tuple[Model, list[FittedColumn]]]:
    """Each model that holds no other, with its columns. These learn what the steps before know."""
    members = members_of(model)
    if len(members) > 1:
        for member in members:
            yield from final_models(member, _own_columns(member, columns, names))
        return
    inner, steps = unwrapped(members[0])
    columns = through(steps, columns)
    parts = _parts(inner)
    for part in parts:
        yield from final_models(part, columns)
    if _bags_pipelines(inner) and inner.n_features_in_ == len(columns):
        for part, drawn in zip(inner.estimators_, inner.estimators_features_, strict=True):
            yield from final_models(part, [columns[at] for at in drawn])
    elif not parts and _of_one(inner).width == len(columns):
        yield inner, columns


def _parts(model: Model) -> list[Model]:
    """The fitted models to which this one hands its whole table."""
    if isinstance(model, COMMITTEES):
        return [part for part in model.estimators_ if hasattr(part, "predict")]
    if isinstance(model, CalibratedClassifierCV):
        return [calibrated.estimator for calibrated in model.calibrated_classifiers_]
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
        return [getattr(model, "estimator_", model.estimator)]
    if isinstance(model, TransformedTargetRegressor):
        return [model.regressor_]
    return []


def _bags_pipelines(model: Model) -> bool:
    is_bag = isinstance(model, ensemble.BaggingClassifier | ensemble.BaggingRegressor)
    return is_bag and isinstance(model.estimator_, Pipeline)


def _of_one(model: Model) -> ExpectedTable:
    package = package_of(model)
    if package == "lightgbm":
        booster = model.booster_ if hasattr(model, "booster_") else model
        inputs = _unless_made_up(booster.feature_name())
        return replace(inputs, underscored=frozenset(inputs.names))
    if package == "xgboost":
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        return ExpectedTable(list(booster.feature_names or ()), booster.num_features())
    if package == "catboost":
        return _unless_made_up(model.feature_names_)
    return replace(_declared(model), certain=package is not None)


def _declared(model: Model) -> ExpectedTable:
    names = getattr(model, "feature_names_in_", None)
    names = [] if names is None else list(names)
    return ExpectedTable(names, len(names) or getattr(model, "n_features_in_", None) or 0)


def _unless_made_up(names: list[str]) -> ExpectedTable:
    made_up = all(name in (f"Column_{at}", str(at)) for at, name in enumerate(names))
    return ExpectedTable([] if made_up else list(names), len(names))


def _joined(several: list[ExpectedTable]) -> ExpectedTable:
    """Every name once, in the order in which they first come."""
    exact = {name for one in several for name in one.names if name not in one.underscored}
    spelled = {name.replace(" ", "_"): name for name in exact} | {name: name for name in exact}
    names = list(dict.fromkeys(spelled.get(name, name) for one in several for name in one.names))
    width = len(names) or max(one.width for one in several)
    return ExpectedTable(
        names, width, frozenset(names) - exact, all(one.certain for one in several)
    )


def _own_columns(
    member: Model, columns: list[FittedColumn], names: Sequence[str]
) -> list[FittedColumn]:
    wanted = inputs_of(member).names
    if not wanted or not names:
        return columns
    exact = dict(zip(names, columns, strict=True))
    named = {name.replace(" ", "_"): column for name, column in exact.items()} | exact
    return [named.get(name, FittedColumn()) for name in wanted]
