"""scikit-learn's random forests, extra trees and bagged trees, for both tasks.

Beside public attributes it uses a bagger's `_seeds`, `_sample_weight` and the counts of samples.
Its tests run on the oldest and the newest supported scikit-learn.
"""

from collections.abc import Sequence
from copy import copy, deepcopy

import numpy as np
from sklearn import ensemble
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import counted, quoted
from workflow_lib.trees.form import Model, TreeSum
from workflow_lib.trees.library import Library, check_fitted, refuse_several_outputs
from workflow_lib.trees.sklearn_trees import read_tree, with_tree

FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.BaggingClassifier,
    ensemble.BaggingRegressor,
)


class Forest(Library):
    boosted = False

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        check_fitted(model, "estimators_")
        for position, member in enumerate(model.estimators_):
            if not isinstance(member, DecisionTreeClassifier | DecisionTreeRegressor):
                raise UserError(
                    f"this {type(model).__name__} holds {type(member).__name__} models, and only "
                    "decision trees can be shrunk. `prune` takes any members."
                )
            refuse_several_outputs(model, member.n_outputs_)
            if self.classes is not None:
                member_codes(model, position)

    @property
    def n_rounds(self) -> int:
        return len(self.model.estimators_)

    def read(self) -> TreeSum:
        forest, trees = self.model, []
        n_outputs = 1 if self.classes is None else len(self.classes)
        lowest, highest = np.full((2, forest.n_features_in_), [[1], [-1]], dtype=np.int8)
        for member, columns in zip(forest.estimators_, member_columns(forest), strict=True):
            codes = np.asarray(getattr(member, "classes_", [0]), dtype=np.intp)
            trees.append(read_tree(member, columns, codes, n_outputs))
            signs = 0 if member.monotonic_cst is None else np.asarray(member.monotonic_cst)
            lowest[columns] = np.minimum(lowest[columns], signs)
            highest[columns] = np.maximum(highest[columns], signs)
        monotonic = np.where(lowest == highest, lowest, 0)  # What all trees with a column promise.
        base, categories = np.zeros(n_outputs), np.zeros(len(monotonic), dtype=int)
        return TreeSum(
            trees, base, "identity", True, self.classes, monotonic, categories, np.float32
        )

    def write(self, form: TreeSum) -> Model:
        """Each bagged tree is given the columns that it tests, and no others."""
        small = subforest(self.model, [0])
        template, bagged = small.estimators_[0], hasattr(small, "estimators_features_")
        if self.classes is not None:  # One array for all the trees, which a pickle stores once.
            template.classes_, template.n_classes_ = np.arange(len(form.base)), len(form.base)
        for name in _lists_per_tree(small):
            setattr(small, name, [])
        for position, tree in enumerate(form.trees):
            columns = np.arange(form.n_columns)
            if bagged:
                columns = np.unique(tree.column if len(tree.column) else [0]).astype(np.int32)
                small.estimators_features_.append(columns)
            member = with_tree(template, tree, columns, form.base)
            member.random_state = position
            if bagged and member.monotonic_cst is not None:
                member.monotonic_cst = form.monotonic[columns].tolist()
            small.estimators_.append(member)
        small.n_estimators = len(form.trees)
        if bagged:
            small._seeds = np.arange(len(form.trees), dtype=np.int32)
        return small

    def first_rounds(self, count: int) -> Model:
        return subforest(self.model, range(count))

    def answers_on_rows(self, rows: np.ndarray) -> np.ndarray:
        """As scikit-learn's own class answers, since a subclass may add to what the trees say."""
        plain = copy(self)
        plain.model = copy(self.model)
        plain.model.__class__ = next(kind for kind in FORESTS if isinstance(self.model, kind))
        plain.model.n_jobs, plain.model.verbose = None, 0
        return Library.answers_on_rows(plain, rows)


def member_columns(forest: Model) -> list[np.ndarray]:
    """For each tree, the forest's column behind each of its own."""
    every = [np.arange(forest.n_features_in_)] * len(forest.estimators_)
    return list(getattr(forest, "estimators_features_", every))


def member_codes(forest: Model, position: int) -> np.ndarray:
    """The forest's class code for each class of a member.

    A forest shows every tree all its classes, as codes. Only a bagged member may know fewer.
    """
    own, n_classes = np.asarray(forest.estimators_[position].classes_), len(forest.classes_)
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
    small.n_estimators, small.oob_score, small.warm_start = len(kept), False, False
    return deepcopy(small)


def unfitted_like(forest: Model) -> Model:
    """A clone that, once it is given trees, can answer `estimators_samples_`."""
    empty = clone(forest)
    for name in sorted({"_n_samples", "_n_samples_bootstrap"} & set(vars(forest))):
        setattr(empty, name, getattr(forest, name))
    empty._sample_weight = None
    return empty


def _lists_per_tree(forest: Model) -> list[str]:
    """`estimators_` and the like. A subclass may have more, as imbalanced-learn's has."""
    return [
        name
        for name, value in vars(forest).items()
        if name.endswith("_") and isinstance(value, list) and len(value) == len(forest.estimators_)
    ]


def _view(forest: Model, kept: Sequence[int]) -> Model:
    """A forest of these trees, which shares them with the original."""
    view = copy(forest)
    for name in _lists_per_tree(forest):
        setattr(view, name, [getattr(forest, name)[position] for position in kept])
    if len(getattr(forest, "_seeds", ())) == len(forest.estimators_):
        view._seeds = forest._seeds[list(kept)]
    elif hasattr(forest, "_seeds"):  # A warm start keeps only the seeds of its last trees.
        view._seeds = forest._seeds[:0]
    return view
