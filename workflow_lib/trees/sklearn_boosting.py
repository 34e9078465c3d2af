"""scikit-learn's gradient boosting and histogram gradient boosting, for both tasks.

Neither has a documented format. This uses `_loss` and `_raw_predict_init`, and of the second
`_predictors`, `_baseline_prediction`, `_preprocessor` and `_bin_mapper`.
"""

from copy import copy, deepcopy
from dataclasses import replace

import numpy as np
from sklearn import ensemble
from sklearn.dummy import DummyClassifier, DummyRegressor

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import (
    Link,
    Model,
    Table,
    Tree,
    TreeSum,
    category_table,
    linked_tree,
    nodes_of,
)
from workflow_lib.trees.library import Library, check_fitted
from workflow_lib.trees.rows import check_column_names
from workflow_lib.trees.sklearn_trees import read_tree, with_tree

GRADIENT_BOOSTING = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
HISTOGRAM_BOOSTING = (
    ensemble.HistGradientBoostingClassifier,
    ensemble.HistGradientBoostingRegressor,
)

LINKS: dict[str, Link] = {
    **dict.fromkeys(("squared_error", "absolute_error", "huber", "quantile"), "identity"),
    **dict.fromkeys(("poisson", "gamma"), "exp"),
    **dict.fromkeys(("log_loss", "exponential"), "logistic"),
}


class _Boosting(Library):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        check_fitted(model, "train_score_")
        self.n_outputs = model.n_trees_per_iteration_
        link = self.link_of(model.loss if isinstance(model.loss, str) else "custom", LINKS)
        self.link: Link = "softmax" if self.n_outputs > 1 else link


class GradientBoosting(_Boosting):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        if not isinstance(model.init_, str | DummyClassifier | DummyRegressor):
            self.refuse(f"starts from a {type(model.init_).__name__} (init)")
        self._doubling = 2 if model.loss == "exponential" else 1  # Its score is half the logit.

    @property
    def n_rounds(self) -> int:
        return len(self.model.estimators_)

    def read(self) -> TreeSum:
        columns, trees = np.arange(self.model.n_features_in_), []
        scale = self._doubling * self.model.learning_rate
        for (_, output), member in np.ndenumerate(self.model.estimators_):
            tree = read_tree(member, columns, np.zeros(1, dtype=np.intp), 1)
            trees.append(replace(tree, values=scale * tree.values, output=output))
        none = np.zeros(len(columns), dtype=np.int8)
        return TreeSum(trees, self._base(), self.link, False, self.classes, none, none, np.float32)

    def write(self, form: TreeSum) -> Model:
        template, columns = copy(self.model.estimators_[0, 0]), np.arange(form.n_columns)
        template.random_state = None  # A generator's state is larger than most trees.
        members = np.empty(len(form.trees), dtype=object)
        trees = form.trees_less(self._base(), self._doubling * self.model.learning_rate)
        members[:] = [with_tree(template, tree, columns, np.zeros(1)) for tree in trees]
        small = self._with_members(members.reshape(-1, self.n_outputs))
        small.train_score_[:] = np.nan
        return small

    def first_rounds(self, count: int) -> Model:
        return self._with_members(self.model.estimators_[:count])

    def _base(self) -> np.ndarray:
        row = np.zeros((1, self.model.n_features_in_), dtype=np.float32)
        return self._doubling * self.model._raw_predict_init(row)[0]

    def _with_members(self, members: np.ndarray) -> Model:
        small = copy(self.model)
        for name in ("oob_improvement_", "oob_scores_", "oob_score_", "_rng"):
            vars(small).pop(name, None)
        small.estimators_, small.train_score_ = members, np.resize(small.train_score_, len(members))
        small.n_estimators = small.n_estimators_ = len(members)
        small.warm_start = False
        return deepcopy(small)


class HistogramBoosting(_Boosting):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        coded = model.is_categorical_
        self._coded = np.zeros(model.n_features_in_, dtype=bool) if coded is None else coded
        # The model's column behind each of the trees' own, which have the categories first.
        self._columns = np.argsort(~self._coded, kind="stable")

    @property
    def n_rounds(self) -> int:
        return self.model.n_iter_

    @property
    def categories(self) -> dict[int, list[object]]:
        if not self._coded.any():
            return {}
        known = self.model._preprocessor.named_transformers_["encoder"].categories_
        return {
            int(column): [value for value in values.tolist() if value == value]
            for column, values in zip(np.flatnonzero(self._coded), known, strict=True)
        }

    def read(self) -> TreeSum:
        n_categories = np.zeros(len(self._columns), dtype=int)
        for column, known in self.categories.items():
            n_categories[column] = len(known)
        trees = [
            self._read_tree(predictor, output, n_categories)
            for predictors in self.model._predictors
            for output, predictor in enumerate(predictors)
        ]
        signs = self.model.monotonic_cst
        if isinstance(signs, dict):
            signs = [signs.get(name, 0) for name in self.model.feature_names_in_]
        monotonic = np.asarray(0 * n_categories if signs is None else signs, dtype=np.int8)
        base = self.model._baseline_prediction.ravel()
        return TreeSum(
            trees, base, self.link, False, self.classes, monotonic, n_categories, np.float64
        )

    def _read_tree(self, predictor: Model, output: int, n_categories: np.ndarray) -> Tree:
        nodes = predictor.nodes
        links = np.column_stack([nodes["left"], nodes["right"]]).astype(np.intp)
        splits, leaves, children = linked_tree(np.where(nodes["is_leaf"][:, None], -1, links))
        splits, leaves = nodes[splits], nodes[leaves]
        column, missing_right = (
            self._columns[splits["feature_idx"]],
            splits["missing_go_to_left"] == 0,
        )
        width, right = n_categories.max(), {}
        for split in np.flatnonzero(splits["is_categorical"]).tolist():
            words = predictor.raw_left_cat_bitsets[splits["bitset_idx"][split]]
            sides = np.full(width + 1, missing_right[split])  # An unknown category is missing.
            known = n_categories[column[split]]
            sides[:known] = np.unpackbits(words.view(np.uint8), bitorder="little")[:known] == 0
            right[split] = np.flatnonzero(sides)
        return Tree(
            column.astype(np.uint32),
            np.where(splits["is_categorical"], np.nan, splits["num_threshold"]),
            missing_right,
            children,
            leaves["value"][:, None].copy(),
            leaves["count"].astype(int),
            output,
            category_table(right, len(splits), width),
        )

    def write(self, form: TreeSum) -> Model:
        predictors = [self._predictor(tree, form.n_categories) for tree in form.trees]
        starts = range(0, len(predictors), self.n_outputs)
        small = self._with_predictors([predictors[i : i + self.n_outputs] for i in starts])
        small._baseline_prediction = np.array([form.base])
        return small

    def _predictor(self, tree: Tree, n_categories: np.ndarray) -> Model:
        template = self.model._predictors[0][0]
        nodes, splits = nodes_of(tree), slice(len(tree.column))
        coded = np.isnan(tree.threshold)
        table = np.zeros(tree.n_nodes, dtype=template.nodes.dtype)
        table["value"], table["count"], table["depth"] = nodes.values[:, 0], nodes.rows, nodes.depth
        table["is_leaf"][len(tree.column) :] = 1
        table["feature_idx"][splits] = np.argsort(self._columns)[tree.column]
        table["num_threshold"][splits] = np.where(coded, 0, tree.threshold)
        table["missing_go_to_left"][splits] = ~tree.missing_right
        table["left"][splits], table["right"][splits] = nodes.children.T
        table["gain"][splits] = nodes.gain.astype(np.float32)
        table["is_categorical"][splits] = coded
        table["bitset_idx"][splits][coded] = np.arange(coded.sum())
        left = np.zeros((coded.sum(), 256), dtype=bool)
        for bits, split in zip(left, np.flatnonzero(coded), strict=True):
            known = n_categories[tree.column[split]]
            bits[:known] = ~tree.categories_right[split, :known]
        words = np.packbits(left, axis=1, bitorder="little").view(np.uint32)
        return type(template)(table, words, words)

    def first_rounds(self, count: int) -> Model:
        return self._with_predictors(self.model._predictors[:count])

    def _with_predictors(self, predictors: list[list[Model]]) -> Model:
        small = copy(self.model)
        small._predictors, small.max_iter, small.warm_start = predictors, len(predictors), False
        small.train_score_ = small.validation_score_ = np.empty(0)
        # Only training needs the bins of numbers, which take 2 kB for each column.
        bins = small._bin_mapper = copy(small._bin_mapper)
        none, pairs = np.empty(0), zip(bins.bin_thresholds_, bins.is_categorical_, strict=True)
        bins.bin_thresholds_ = [codes if coded else none for codes, coded in pairs]
        return deepcopy(small)

    def rows(self, X: Table) -> Table:
        check_column_names(self.column_names, X)
        try:
            rows = self.model._preprocess_X(X, reset=False)
        except (TypeError, ValueError) as error:
            raise UserError(f"the trees cannot take X: {error}") from None
        return np.ascontiguousarray(rows[:, np.argsort(self._columns)])

    def answers_on_rows(self, rows: np.ndarray) -> np.ndarray:
        encoded = copy(self)
        encoded.model = copy(self.model)
        encoded.model._preprocessor = None
        return Library.answers_on_rows(encoded, rows[:, self._columns])
