"""What pruning leaves: the kept members, as a fitted scikit-learn classifier."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, NoReturn, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from workflow_lib.core.errors import UserError
from workflow_lib.core.floats import usual_float_errors
from workflow_lib.core.selection import Selection
from workflow_lib.core.voting import TIE_TOLERANCE
from workflow_lib.pools.adapters import checked_rows
from workflow_lib.pools.members import Pool
from workflow_lib.trees.sklearn_forests import behind_steps, unfitted_like
from workflow_lib.trees.sklearn_trees import node_values
from workflow_lib.trees.wrappers import unwrapped


class PrunedEnsemble(ClassifierMixin, BaseEstimator):
    """The kept members, voting by one rule. `prune` makes it, and it cannot be fitted again.

    It shares its members with the original ensemble, and holds no others.

    Attributes
    ----------
    selected_ : (size,) int
        The members' positions in the original ensemble, in the order in which they were chosen.
    estimators_ : list
        Those members. As in any scikit-learn ensemble, they may answer in class codes.
    weights_ : (size,) float
    voting_ : "majority" or "average"
        `predict_proba` is the weighted share of votes, or the weighted mean of probabilities.
        `predict` is its largest column. Ties go to the first of `classes_`.
    diagnostics_ : dict
        The numbers, text and small arrays that the method reported about its search.
    classes_, n_features_in_, feature_names_in_
        As on the original ensemble.
    """

    @classmethod
    def _of(cls, ensemble: Any, pool: Pool, selection: Selection) -> Self:
        model = cls()
        model.pool_ = replace(pool, members=tuple(pool.members[i] for i in selection.indices))
        model.selected_ = selection.indices
        model.weights_ = np.ones(selection.size) if selection.weights is None else selection.weights
        model.voting_ = selection.voting
        model.diagnostics_ = _small(selection.diagnostics, len(pool.members))
        model.classes_ = pool.classes
        entry = {"n_features_in_": pool.n_features, "feature_names_in_": pool.feature_names}
        for name, value in entry.items():
            value = getattr(pool.steps[0], name, None) if pool.steps else value
            if value is not None:
                setattr(model, name, value)
        inner = unwrapped(ensemble)[0]
        inner = getattr(getattr(inner, "pruned_", inner), "_unfitted_forest", inner)
        is_forest = type(inner) in (RandomForestClassifier, ExtraTreesClassifier)
        model._unfitted_forest = unfitted_like(inner) if is_forest else None
        return model

    @property
    def estimators_(self) -> list[Any]:
        return [member.estimator for member in self.pool_.members]

    def fit(self, X: Any, y: Any) -> NoReturn:
        """Refuse: the members that were dropped are gone."""
        raise UserError(
            "a pruned model cannot be fitted again. Wrap it in FrozenEstimator to use it as it "
            "is, or use PrunedEnsembleClassifier to train and prune anew."
        )

    def __sklearn_clone__(self) -> Self:
        return self  # It has no unfitted state to return to.

    @usual_float_errors
    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), with the columns in the order of `classes_`."""
        rows = checked_rows(self.pool_, X)
        n_classes = len(self.classes_)
        totals = np.zeros((len(rows), n_classes))
        starts = np.arange(len(rows)) * n_classes
        for member, weight in zip(self.pool_.members, self.weights_, strict=True):
            if self.voting_ == "average":
                totals += weight * member.predict_proba(rows, n_classes)
            else:
                totals.reshape(-1)[starts + member.predict(rows)] += weight
        shares = totals / self.weights_.sum()
        # Shares that differ by rounding alone are a tie, here as they were during selection.
        top = shares.max(axis=1, keepdims=True)
        return np.where(shares >= top - TIE_TOLERANCE, top, shares)

    def predict(self, X: Any) -> np.ndarray:
        """The label for each row."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    @usual_float_errors
    def to_forest(self) -> Any:
        """A plain forest of the original class that predicts alike, and loads without ensprune.

        A forest can only average, so the voting rule and the weights are written into copies of
        the trees' node values. A forest that came in a pipeline is returned in one.
        """
        if self._unfitted_forest is None:
            raise UserError(
                "to_forest needs a model that was pruned from a RandomForestClassifier or an "
                "ExtraTreesClassifier."
            )
        pool, n_classes = self.pool_, len(self.classes_)
        forest = unfitted_like(self._unfitted_forest)
        forest.set_params(n_estimators=len(pool.members), oob_score=False, warm_start=False)
        forest.estimators_ = deepcopy(self.estimators_)
        for tree, weight in zip(forest.estimators_, self.weights_, strict=True):
            values = node_values(tree)
            if self.voting_ == "majority":
                values[:] = values.argmax(axis=1)[:, None] == np.arange(n_classes)
            values *= weight / self.weights_.mean()
            if self.voting_ == "average" or np.ptp(self.weights_):
                values *= 1 - 1e-12 * np.arange(n_classes)  # Ties survive the forest's rounding.
        forest.estimator_ = clone(forest.estimator)
        forest.classes_, forest.n_classes_, forest.n_outputs_ = self.classes_, n_classes, 1
        forest.n_features_in_ = pool.n_features
        if pool.feature_names is not None:
            forest.feature_names_in_ = pool.feature_names
        return behind_steps(pool.steps, forest)


def _small(diagnostics: dict[str, Any], n_members: int) -> dict[str, Any]:
    """Leave out whatever would keep the pickle large, such as a value for each row."""
    kept: dict[str, Any] = {}
    for name, value in diagnostics.items():
        if isinstance(value, np.ndarray):
            if value.dtype != object and value.size <= max(n_members, 256):
                kept[name] = value.copy()
        elif value is None or np.isscalar(value):
            kept[name] = value
    return kept
