"""The parts of a scikit-learn forest or bagger: its trees, their columns, classes and rows.

Beside public attributes it uses a bagger's `_seeds`, `_sample_weight` and the counts of samples.
Its tests run on the oldest and the newest supported scikit-learn.
"""

from collections.abc import Sequence
from copy import copy, deepcopy

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline, make_pipeline

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import counted, quoted
from workflow_lib.trees.form import Model
from workflow_lib.trees.sklearn_trees import has_own_encoder

_ENCODER_STEPS = ["the forest's categories", "the forest's order"]


def member_columns(forest: Model) -> list[np.ndarray]:
    """For each tree, the forest's column behind each of its own."""
    every = [np.arange(forest.n_features_in_)] * len(forest.estimators_)
    return list(getattr(forest, "estimators_features_", every))


def member_codes(forest: Model, position: int) -> np.ndarray:
    """The forest's class code for each class of a member.

    A forest shows every tree all its classes, as codes. Only a bagged member may know fewer.
    """
    own = np.asarray(forest.estimators_[position].classes_)
    n_classes = len(forest.classes_)
    bagged = hasattr(forest, "estimators_features_")
    if own.tolist() == list(range(n_classes)) or (
        bagged and set(own.tolist()) <= set(range(n_classes))
    ):
        return own.astype(np.intp)
    raise UserError(
        f"member {position} knows {counted(len(own), 'label')} ({quoted(own, 20)}), which do not "
        f"match the ensemble's {n_classes} classes ({quoted(forest.classes_, 20)}). It was fitted "
        "on other classes, and appended or kept by warm_start. Fit all members on the same classes."
    )


def class_shares(forest: Model) -> np.ndarray:
    """Each class's share of the weight that the trees were fitted on."""
    shares = np.zeros(len(forest.classes_))
    for member in forest.estimators_:
        shares[member.classes_.astype(np.intp)] += member.tree_.value[0, 0]
    return shares / len(forest.estimators_)


def drawn_rows(forest: Model, position: int) -> np.ndarray | None:
    """One tree's entry in `estimators_samples_`, without drawing every tree's; None if lost."""
    return next(iter(getattr(_view(forest, [position]), "estimators_samples_", ())), None)


def subforest(forest: Model, kept: Sequence[int]) -> Model:
    """A copy of the forest with only these trees, and no stale count or out-of-bag figure."""
    small = _view(forest, kept)
    for name in ("oob_score_", "oob_decision_function_", "oob_prediction_"):
        small.__dict__.pop(name, None)
    if hasattr(small, "_sample_weight"):
        small._sample_weight = None  # A number per training row can outweigh all the trees.
    small.n_estimators = len(kept)
    small.oob_score = small.warm_start = False
    return deepcopy(small)


def unfitted_like(forest: Model) -> Model:
    """A clone that, once it is given trees, can answer `estimators_samples_`."""
    empty = clone(forest)
    for name in sorted({"_n_samples", "_n_samples_bootstrap"} & set(vars(forest))):
        setattr(empty, name, getattr(forest, name))
    empty._sample_weight = None
    return empty


def first_members(forest: Model, count: int) -> Model:
    """A forest of the first trees, which shares them with the original."""
    view = _view(forest, range(count))
    view.n_estimators = count
    return view


def without_workers(forest: Model) -> Model:
    """A view of the forest that predicts in this thread, and prints nothing."""
    view = copy(forest)
    view.n_jobs = None
    view.verbose = 0
    return view


def encoding_steps(forest: Model) -> tuple[Model, ...]:
    """For a forest with `categorical_features`, a step that gives its trees' numbers."""
    if not has_own_encoder(forest):
        return ()
    # The forest's own transformer puts the categories first.
    places = np.argsort(np.argsort(~forest.is_categorical_, kind="stable")).tolist()
    reorder = ColumnTransformer([("all", "passthrough", places)]).set_output(transform="default")
    reorder.fit(np.zeros((1, len(places))))
    return (Pipeline(list(zip(_ENCODER_STEPS, [forest._preprocessor, reorder], strict=True))),)


def behind_steps(steps: Sequence[Model], forest: Model) -> Model:
    """A new forest after these steps. It takes back its own `encoding_steps`, in place."""
    if steps and list(getattr(steps[-1], "named_steps", ())) == _ENCODER_STEPS:
        encoder = steps[-1][0]
        steps = steps[:-1]
        forest._preprocessor = encoder
        forest._categorical_encoder = encoder.named_transformers_["categorical"]
        forest._categorical_counts = forest.estimators_[0]._categorical_counts
        forest.is_categorical_ = forest.estimators_[0].is_categorical_
        if hasattr(encoder, "feature_names_in_"):
            forest.feature_names_in_ = encoder.feature_names_in_
    return make_pipeline(*steps, forest) if steps else forest


def lists_per_tree(forest: Model) -> list[str]:
    """`estimators_` and the like. A subclass may have more, as imbalanced-learn's has."""
    return [
        name
        for name, value in vars(forest).items()
        if name.endswith("_") and isinstance(value, list) and len(value) == len(forest.estimators_)
    ]


def _view(forest: Model, kept: Sequence[int]) -> Model:
    """A forest of these trees, which shares them with the original."""
    view = copy(forest)
    for name in lists_per_tree(forest):
        setattr(view, name, [getattr(forest, name)[position] for position in kept])
    if len(getattr(forest, "_seeds", ())) == len(forest.estimators_):
        view._seeds = forest._seeds[list(kept)]
    elif hasattr(forest, "_seeds"):  # A warm start keeps only the seeds of its last trees.
        view._seeds = forest._seeds[:0]
    return view
