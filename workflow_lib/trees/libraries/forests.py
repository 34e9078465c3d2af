"""scikit-learn's random forests, extra trees and bagged trees."""

from copy import copy

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import Model, Table, Tree, TreeSum
from workflow_lib.trees.library import Categories, Library, check_fitted, refuse_several_outputs
from workflow_lib.trees.rows import check_column_names
from workflow_lib.trees.sklearn_forests import (
    lists_per_tree,
    member_codes,
    member_columns,
    subforest,
    without_workers,
)
from workflow_lib.trees.sklearn_trees import (
    CATEGORY_WORDS,
    category_counts,
    encoded_values,
    has_own_encoder,
    read_tree,
    with_tree,
)

FEW_ROWS = 1024
"""Starting the forest's workers takes longer than answering so many rows."""


class Forest(Library):
    boosted = False

    def __init__(self, model: Model, labels: np.ndarray | None = None) -> None:
        super().__init__(model, labels)
        check_fitted(model, "estimators_")
        refuse_several_outputs(model, getattr(model.estimators_[0], "n_outputs_", 1))

    @property
    def n_rounds(self) -> int:
        return len(self.model.estimators_)

    @property
    def categories(self) -> Categories:
        if not has_own_encoder(self.model):
            return {}
        return encoded_values(self.model._categorical_encoder, self.model.is_categorical_)

    def read(self) -> TreeSum:
        self._check_members()
        forest = self.model
        n_outputs = 1 if self.classes is None else len(self.classes)
        lowest = np.full(self.n_columns, 1, dtype=np.int8)
        highest = np.full(self.n_columns, -1, dtype=np.int8)
        trees: list[Tree] = []
        for member, columns in zip(forest.estimators_, member_columns(forest), strict=True):
            codes = [0] if self.classes is None else member_codes(forest, len(trees))
            trees.append(read_tree(member, columns, np.asarray(codes), n_outputs))
            signs = 0 if member.monotonic_cst is None else np.asarray(member.monotonic_cst)
            lowest[columns] = np.minimum(lowest[columns], signs)
            highest[columns] = np.maximum(highest[columns], signs)
        return TreeSum(
            trees=trees,
            base=np.zeros(n_outputs),
            link="identity",
            averaged=True,
            classes=self.classes,
            monotonic=np.where(lowest == highest, lowest, 0),  # What all trees with it promise.
            n_categories=self._n_categories(),
            dtype=np.float32,
        )

    def _n_categories(self) -> np.ndarray:
        """The trees know them even where a pipeline's step has taken over the encoding."""
        counts = category_counts(self.model.estimators_[0])
        return np.zeros(self.n_columns, dtype=int) if counts is None else counts

    def _check_members(self) -> None:
        for member in self.model.estimators_:
            if not isinstance(member, DecisionTreeClassifier | DecisionTreeRegressor):
                self.refuse(f"holds {type(member).__name__} models, and not decision trees")
            if has_own_encoder(member):
                self.refuse("holds trees that each encode their own categorical_features")
        if self._n_categories().max() > 32 * CATEGORY_WORDS:
            self.refuse(f"has a column of more than {32 * CATEGORY_WORDS} categories")

    def write(self, form: TreeSum) -> Model:
        """Each bagged tree is given the columns that it tests, and no others."""
        small = subforest(self.model, [0])
        template = small.estimators_[0]
        is_bagged = hasattr(small, "estimators_features_")
        if self.classes is not None:  # One array for all the trees, which a pickle stores once.
            template.classes_ = np.arange(len(form.base))
            template.n_classes_ = len(form.base)
        for name in lists_per_tree(small):
            setattr(small, name, [])
        columns = np.arange(form.n_columns)
        for position, tree in enumerate(form.trees):
            if is_bagged:
                columns = np.unique(tree.column if len(tree.column) else [0]).astype(np.int32)
                small.estimators_features_.append(columns)
            member = with_tree(template, tree, columns, form.base)
            member.random_state = position
            if is_bagged and member.monotonic_cst is not None:
                member.monotonic_cst = form.monotonic[columns].tolist()
            small.estimators_.append(member)
        small.n_estimators = len(form.trees)
        if is_bagged:
            small._seeds = np.arange(len(form.trees), dtype=np.int32)
        return small

    def first_rounds(self, count: int) -> Model:
        return subforest(self.model, range(count))

    def rows(self, X: Table) -> Table:
        if not has_own_encoder(self.model):
            return super().rows(X)
        check_column_names(self.column_names, X)
        if sparse.issparse(X):
            raise UserError("a forest with categorical_features takes no sparse matrix.")
        try:
            return self.model._validate_X_predict(X)
        except (TypeError, ValueError) as error:
            raise UserError(f"the trees cannot take X: {error}") from None

    def answers(self, X: Table) -> np.ndarray:
        forest = without_workers(self.model) if np.shape(X)[0] <= FEW_ROWS else self.model
        return forest.predict(X) if self.classes is None else forest.predict_proba(X)

    def answers_on_rows(self, rows: np.ndarray) -> np.ndarray:
        encoded = copy(self)
        encoded.model = copy(self.model)
        encoded.model.is_categorical_ = None
        return Library.answers_on_rows(encoded, rows)
