"""scikit-learn's gradient boosting. It has no documented format; this uses `_raw_predict_init`."""

from copy import copy, deepcopy
from dataclasses import replace

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.libraries.sklearn_boosting import SklearnBoosting
from workflow_lib.trees.sklearn_trees import read_tree, with_tree


class GradientBoosting(SklearnBoosting):
    takes_gaps = False
    second_wins_ties = True

    @property
    def n_rounds(self) -> int:
        return len(self.model.estimators_)

    @property
    def _doubling(self) -> int:
        """The exponential loss has half the logit as its score."""
        return 2 if self.loss == "exponential" else 1

    def read(self) -> TreeSum:
        link = self.checked_link()
        start = self.model.init_
        is_random = getattr(start, "strategy", None) == "stratified"
        if is_random or not isinstance(start, str | DummyClassifier | DummyRegressor):
            self.refuse(f"starts from a {type(start).__name__} (init)")
        columns = np.arange(self.n_columns)
        scale = self._doubling * self.model.learning_rate
        trees = []
        for (_, output), member in np.ndenumerate(self.model.estimators_):
            tree = read_tree(member, columns, np.zeros(1, dtype=np.intp), 1)
            trees.append(replace(tree, values=scale * tree.values, output=output))
        return TreeSum(
            trees=trees,
            base=self._base(),
            link=link,
            averaged=False,
            classes=self.classes,
            monotonic=np.zeros(self.n_columns, dtype=np.int8),
            n_categories=np.zeros(self.n_columns, dtype=int),
            dtype=np.float32,
        )

    def write(self, form: TreeSum) -> Model:
        template = copy(self.model.estimators_[0, 0])
        template.random_state = None  # A generator's state is larger than most trees.
        columns = np.arange(form.n_columns)
        trees = form.trees_less(self._base(), self._doubling * self.model.learning_rate)
        members = np.empty(len(trees), dtype=object)
        members[:] = [with_tree(template, tree, columns, np.zeros(1)) for tree in trees]
        small = self._without_members(form.n_rounds)
        small.estimators_ = members.reshape(-1, self.n_outputs)
        small.train_score_[:] = np.nan
        return small

    def first_rounds(self, count: int) -> Model:
        members = self.model.estimators_[:count]
        small = self._without_members(len(members))
        small.estimators_ = deepcopy(members)
        return small

    def _base(self) -> np.ndarray:
        row = np.zeros((1, self.n_columns), dtype=np.float32)
        return self._doubling * self.model._raw_predict_init(row)[0]

    def _without_members(self, n_rounds: int) -> Model:
        small = copy(self.model)
        for name in ("oob_improvement_", "oob_scores_", "oob_score_", "_rng"):
            vars(small).pop(name, None)
        small.estimators_ = None
        small.train_score_ = np.resize(small.train_score_, n_rounds)
        small.n_estimators = small.n_estimators_ = n_rounds
        small.warm_start = False
        return deepcopy(small)

    @classmethod
    def blank(cls, estimator: Model, X: Table, y: np.ndarray, coded: list[int]) -> Model:
        return estimator.set_params(init="zero").fit(X, y)  # A model to start from takes bytes.
