"""scikit-learn's histogram gradient boosting.

It has no documented format. This uses `_predictors`, `_baseline_prediction`, `_preprocessor` and
`_bin_mapper`.
"""

from copy import copy, deepcopy
from itertools import combinations

import numpy as np
import pandas as pd

from workflow_lib.core.errors import UserError
from workflow_lib.trees.codes import bits_of, category_table, words_of
from workflow_lib.trees.columns import CellKind, Columns
from workflow_lib.trees.form import Model, Table, Tree, TreeSum, linked_tree
from workflow_lib.trees.libraries.sklearn_boosting import SklearnBoosting
from workflow_lib.trees.library import Categories
from workflow_lib.trees.nodes import nodes_of
from workflow_lib.trees.rows import check_column_names
from workflow_lib.trees.sklearn_trees import CATEGORY_WORDS, encoded_values

MOST_CATEGORIES = 255


class HistogramBoosting(SklearnBoosting):
    takes_sparse = False

    def __init__(self, model: Model, labels: np.ndarray | None = None) -> None:
        super().__init__(model, labels)
        coded = model.is_categorical_
        self._coded = np.zeros(self.n_columns, dtype=bool) if coded is None else coded
        # The model's column behind each of the trees' own, which have the categories first.
        self._columns = np.argsort(~self._coded, kind="stable")
        self._places = np.argsort(self._columns)

    @property
    def n_rounds(self) -> int:
        return self.model.n_iter_

    @property
    def categories(self) -> Categories:
        if not self._coded.any():
            return {}
        return encoded_values(self.model._preprocessor.named_transformers_["encoder"], self._coded)

    def read(self) -> TreeSum:
        link = self.checked_link()
        n_categories = np.zeros(self.n_columns, dtype=int)
        for column, known in self.categories.items():
            n_categories[column] = len(known)
        trees = [
            self._read_tree(predictor, output, n_categories)
            for predictors in self.model._predictors
            for output, predictor in enumerate(predictors)
        ]
        return TreeSum(
            trees=trees,
            base=self.model._baseline_prediction.ravel(),
            link=link,
            averaged=False,
            classes=self.classes,
            monotonic=self._monotonic(),
            n_categories=n_categories,
            dtype=np.float64,
            interactions=self._interactions(trees),
        )

    def _monotonic(self) -> np.ndarray:
        signs = self.model.monotonic_cst
        if isinstance(signs, dict):
            signs = [signs.get(name, 0) for name in self.model.feature_names_in_]
        return np.asarray(np.zeros(self.n_columns) if signs is None else signs, dtype=np.int8)

    def _interactions(self, trees: list[Tree]) -> tuple[frozenset[int], ...] | None:
        """The columns that no set lists make one more set."""
        declared = self.model.interaction_cst
        if declared is None:
            return None
        if isinstance(declared, str):  # Only the tested columns, since all pairs can be millions.
            tested = np.unique(np.concatenate([tree.column for tree in trees])).tolist()
            size = min(2 if declared == "pairwise" else 1, len(tested))
            return tuple(map(frozenset, combinations(tested, size)))
        # scikit-learn takes these for positions among the trees' own columns.
        groups = [frozenset(self._columns[list(group)].tolist()) for group in declared]
        rest = frozenset(range(self.n_columns)).difference(*groups)
        return (*groups, rest) if rest else tuple(groups)

    def _read_tree(self, predictor: Model, output: int, n_categories: np.ndarray) -> Tree:
        nodes = predictor.nodes
        links = np.column_stack([nodes["left"], nodes["right"]]).astype(np.intp)
        splits, leaves, children = linked_tree(np.where(nodes["is_leaf"][:, None], -1, links))
        column = self._columns[nodes["feature_idx"][splits]]
        missing_right = nodes["missing_go_to_left"][splits] == 0
        coded = nodes["is_categorical"][splits]
        width = n_categories.max()
        right = {}
        for split in np.flatnonzero(coded).tolist():
            left = bits_of(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][splits[split]]])
            known = n_categories[column[split]]
            sides = np.full(width + 1, missing_right[split])  # An unknown category is missing.
            sides[:known] = True
            sides[left[left < known]] = False
            right[split] = np.flatnonzero(sides)
        return Tree(
            column=column.astype(np.uint32),
            threshold=np.where(coded, np.nan, nodes["num_threshold"][splits]),
            missing_right=missing_right,
            children=children,
            values=nodes["value"][leaves, None],
            rows=nodes["count"][leaves].astype(int),
            output=output,
            categories_right=category_table(right, len(splits), width),
        )

    def write(self, form: TreeSum) -> Model:
        predictors = [self._predictor(tree, form.n_categories) for tree in form.trees]
        starts = range(0, len(predictors), self.n_outputs)
        small = self._without_predictors(form.n_rounds)
        small._predictors = [predictors[start : start + self.n_outputs] for start in starts]
        small._baseline_prediction = np.array([form.base])
        return small

    def _predictor(self, tree: Tree, n_categories: np.ndarray) -> Model:
        template = self.model._predictors[0][0]
        nodes = nodes_of(tree)
        splits = slice(len(tree.column))
        coded = np.isnan(tree.threshold)
        table = np.zeros(tree.n_nodes, dtype=template.nodes.dtype)
        table["value"] = nodes.values[:, 0]
        table["count"] = nodes.rows
        table["depth"] = nodes.depth
        table["is_leaf"][len(tree.column) :] = 1
        table["feature_idx"][splits] = self._places[tree.column]
        table["num_threshold"][splits] = np.where(coded, 0, tree.threshold)
        table["missing_go_to_left"][splits] = ~tree.missing_right
        table["left"][splits], table["right"][splits] = nodes.children.T
        table["gain"][splits] = nodes.gain.astype(np.float32)
        table["is_categorical"][splits] = coded
        table["bitset_idx"][splits][coded] = np.arange(coded.sum())
        words = np.zeros((coded.sum(), CATEGORY_WORDS), dtype=np.uint32)
        for number, split in enumerate(np.flatnonzero(coded)):
            right = tree.categories_right[split, : n_categories[tree.column[split]]]
            words[number] = words_of(np.flatnonzero(~right), CATEGORY_WORDS)
        return type(template)(table, words, words)

    def first_rounds(self, count: int) -> Model:
        predictors = self.model._predictors[:count]
        small = self._without_predictors(len(predictors))
        small._predictors = deepcopy(predictors)
        return small

    def _without_predictors(self, n_rounds: int) -> Model:
        small = copy(self.model)
        small._predictors = None
        small.max_iter = n_rounds
        small.warm_start = False
        small.train_score_ = small.validation_score_ = np.empty(0)
        # Only training needs the bins of numbers, which take 2 kB for each column.
        bins = small._bin_mapper = copy(small._bin_mapper)
        none = np.empty(0)
        pairs = zip(bins.bin_thresholds_, bins.is_categorical_, strict=True)
        bins.bin_thresholds_ = [codes if coded else none for codes, coded in pairs]
        return deepcopy(small)

    def rows(self, X: Table) -> Table:
        check_column_names(self.column_names, X)
        try:
            rows = self.model._preprocess_X(X, reset=False)
        except (TypeError, ValueError) as error:
            raise UserError(f"the trees cannot take X: {error}") from None
        return np.ascontiguousarray(rows[:, self._places] if self._coded.any() else rows)

    def answers_on_rows(self, rows: np.ndarray) -> np.ndarray:
        encoded = copy(self)
        encoded.model = copy(self.model)
        encoded.model._preprocessor = None
        return SklearnBoosting.answers_on_rows(encoded, rows[:, self._columns])

    @classmethod
    def takes(cls, columns: Columns) -> bool:
        named = CellKind.CATEGORY, CellKind.TEXT
        return columns.are(CellKind.NUMBER, *named) and all(
            len(columns.cells(at).unique()) <= MOST_CATEGORIES for at in columns.positions(*named)
        )

    @classmethod
    def blank(cls, estimator: Model, X: Table, y: np.ndarray, coded: list[int]) -> Model:
        """A column with too many categories is split as a number."""
        cells = pd.DataFrame(X)
        few = [at for at in coded if 0 < cells.iloc[:, at].nunique() <= MOST_CATEGORIES]
        if few:
            estimator.set_params(categorical_features=few)
        # The bins of numbers are thrown away, and a column without any number could have none.
        return estimator.fit(_without_gaps(X, few), y)


def _without_gaps(X: Table, coded: list[int]) -> Table:
    """The rows, with zeros in place of the gaps in columns of numbers."""
    numbers = np.setdiff1d(np.arange(X.shape[1]), coded)
    X = X.copy()
    if isinstance(X, pd.DataFrame):
        for at in numbers[X.iloc[:, numbers].isna().all()]:
            X.isetitem(at, np.zeros(len(X)))
    else:
        X[:, numbers[pd.isna(X[:, numbers]).all(axis=0)]] = 0
    return X
