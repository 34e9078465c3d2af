"""LightGBM's boosters and their scikit-learn wrappers, through its text format for models.

The meaning of `decision_type` and of the category bits is that of `Tree::Decision` in LightGBM's
include/LightGBM/tree.h. Of a wrapper, `_Booster` and the records of its training are replaced.
"""

import re
from copy import copy, deepcopy

import lightgbm
import numpy as np
import pandas as pd
from scipy import sparse

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import (
    Link,
    Model,
    Table,
    Tree,
    TreeSum,
    category_table,
    nodes_of,
    other_categories_sent,
)
from workflow_lib.trees.library import Library, check_fitted
from workflow_lib.trees.rows import (
    AbsentIsMissing,
    as_numbers,
    check_column_names,
    check_width,
    column_names,
)

LINKS: dict[str, Link] = {
    **dict.fromkeys(
        ("regression", "regression_l1", "huber", "fair", "quantile", "mape"), "identity"
    ),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "exp"),
    **dict.fromkeys(("binary", "cross_entropy"), "logistic"),
    "multiclass": "softmax",
}

# The bits of `decision_type`. Without either of the last two, a missing value counts as zero.
CATEGORICAL, MISSING_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8
ZERO = float(np.float32(1e-35))
END = "end of trees"


class LightGBM(Library):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._wrapped = not isinstance(model, lightgbm.Booster)
        if self._wrapped:
            check_fitted(model, "booster_")
        self._booster = model.booster_ if self._wrapped else model
        if not self._booster.num_trees():
            self.refuse("has no trees")
        self._head, _, self._tail = _parts(self._booster.model_to_string(num_iteration=1))
        self._header = _fields(self._head)
        self._settings = dict(re.findall(r"^\[(\w+): (.*)\]$", self._tail, re.MULTILINE))
        objective, *options = self._header.get("objective", "custom").split()
        self.link = self.link_of(objective, LINKS)
        if "sqrt" in options:
            self.refuse("squares its sum (reg_sqrt)")
        if self._settings.get("linear_tree") == "1":
            self.refuse("has linear leaves (linear_tree)")
        if isinstance(model, lightgbm.LGBMClassifier) and self.link in ("identity", "exp"):
            self.refuse(f"classifies with the objective {objective!r}")
        self._sigmoid = float(dict(option.split(":") for option in options).get("sigmoid", 1))
        self._zero_is_missing = self._settings.get("zero_as_missing") == "1"
        self.missing = 0.0 if self._zero_is_missing else np.nan
        self._n_outputs = self._booster.num_model_per_iteration()
        # A column of categories lists its codes, and one of numbers gives its range in brackets.
        self._n_categories = np.array(
            [
                0 if info == "none" or info[0] == "[" else 1 + max(map(int, info.split(":")))
                for info in self._header["feature_infos"].split()
            ]
        )

    @property
    def n_rounds(self) -> int:
        best, every = self._booster.best_iteration, self._booster.current_iteration()
        return min(best, every) if best > 0 else every

    @property
    def classes(self) -> np.ndarray | None:
        if self._wrapped or self.link in ("identity", "exp"):
            return super().classes
        return np.arange(max(self._n_outputs, 2))

    @property
    def column_names(self) -> list[str] | None:
        """LightGBM has replaced each space with an underscore."""
        names = self._booster.feature_name()
        made_up = all(name in (f"Column_{i}", str(i)) for i, name in enumerate(names))
        return None if made_up else names

    @property
    def n_columns(self) -> int:
        return self._booster.num_feature()

    @property
    def categories(self) -> dict[int, list[object]]:
        known = self._booster.pandas_categorical or []
        columns = re.findall(r"\d+", self._settings.get("categorical_feature", ""))
        if known and len(known) != len(columns):
            raise UserError(
                "this LightGBM model does not record which columns were pandas categories, as "
                "some were ordered or not declared. Shrink it in Python, on a frame like its own."
            )
        return dict(zip(sorted(map(int, columns)), known, strict=False))

    def read(self) -> TreeSum:
        blocks = _parts(self._booster.model_to_string(num_iteration=self.n_rounds))[1]
        scale = self._scale(self.n_rounds)
        trees = [
            _read_tree(_fields(block), scale, number % self._n_outputs, self._n_categories.max())
            for number, block in enumerate(blocks)
        ]
        signs = self._header.get("monotone_constraints", "").split() or 0 * self._n_categories
        return TreeSum(
            trees,
            np.zeros(self._n_outputs),
            self.link,
            False,
            self.classes,
            np.array(signs, dtype=np.int8),
            self._n_categories,
            np.float64,
        )

    def write(self, form: TreeSum) -> Model:
        missing = ZERO_IS_MISSING if self._zero_is_missing else NAN_IS_MISSING
        trees = form.trees_less(0, self._scale(form.n_rounds))
        blocks = [f"Tree={i}\n{_tree_text(tree, missing)}\n\n" for i, tree in enumerate(trees)]
        return self._from_text("".join([self._head, *blocks, END, self._tail]), form.n_rounds)

    def first_rounds(self, count: int) -> Model:
        return self._from_text(self._booster.model_to_string(num_iteration=count), count)

    def _scale(self, n_rounds: int) -> float:
        return self._sigmoid / (n_rounds if "average_output" in self._header else 1)

    def _from_text(self, text: str, n_rounds: int) -> Model:
        text = re.sub(r"^\[num_iterations: \d+", f"[num_iterations: {n_rounds}", text, flags=re.M)
        booster = _booster_of(text)
        booster.params = {**deepcopy(self._booster.params), "num_iterations": n_rounds}
        if not self._wrapped:
            return booster
        small = copy(self.model)
        small._Booster, small._evals_result, small._best_score = None, {}, {}
        small = deepcopy(small)
        small._Booster, small._best_iteration, small.n_estimators = booster, 0, n_rounds
        return small

    def rows(self, X: Table) -> Table:
        if isinstance(X, pd.DataFrame):
            if column_names(X):
                spelled = X.rename(columns=lambda name: str(name).replace(" ", "_"))
                check_column_names(self.column_names, spelled)
            X = _with_codes(X, self._booster.pandas_categorical)
        rows = as_numbers(X, np.float64, infinite=True)
        check_width(rows.shape, self.n_columns)
        return self._zeros_missing(rows) if self._zero_is_missing else rows

    def _zeros_missing(self, rows: Table) -> Table:
        if sparse.issparse(rows) and not self._n_categories.any():
            rows = AbsentIsMissing(rows, copy=True)
            rows.eliminate_zeros()
            return rows
        rows = rows.toarray() if sparse.issparse(rows) else rows
        return np.where((np.abs(rows) <= ZERO) & (self._n_categories == 0), np.nan, rows)

    def answers(self, X: Table) -> np.ndarray:
        return super().answers(X) if self._wrapped else self.answers_on_rows(X)

    def answers_on_rows(self, rows: np.ndarray) -> np.ndarray:
        given = np.asarray(self._booster.predict(rows))
        two_classes = self.classes is not None and given.ndim == 1
        return np.column_stack([1 - given, given]) if two_classes else given

    def own_file(self, kind: str) -> bytes:
        if not kind.startswith("LightGBM"):
            return super().own_file(kind)
        return self._booster.model_to_string().encode()


def from_file(content: bytes) -> Model:
    text = content.decode().replace("\r\n", "\n")
    if f"\n{END}" not in text or ("\nparameters:" in text) != ("\nend of parameters" in text):
        raise UserError("this LightGBM model is cut short.")
    return _booster_of(text)


def _booster_of(text: str) -> lightgbm.Booster:
    """The trees' sizes in bytes are optional, and LightGBM ends the process if they are wrong."""
    return lightgbm.Booster(model_str=re.sub(r"^tree_sizes=.*\n", "", text, flags=re.MULTILINE))


def _with_codes(frame: pd.DataFrame, known: list[list[object]] | None) -> pd.DataFrame:
    """Each category as its position among those of training, and an unknown one as missing."""
    coded = [i for i, kind in enumerate(frame.dtypes) if isinstance(kind, pd.CategoricalDtype)]
    if known is not None and len(known) != len(coded):
        raise UserError(
            f"the model was fitted on {len(known)} columns of the pandas dtype category, but X has "
            f"{len(coded)}. Give those columns that dtype."
        )
    frame = frame.copy(deep=False)
    for number, position in enumerate(coded):
        cells = frame.iloc[:, position]
        codes = (cells if known is None else cells.cat.set_categories(known[number])).cat.codes
        frame.isetitem(position, codes.where(codes >= 0))
    return frame


def _parts(text: str) -> tuple[str, list[str], str]:
    """A model's header, the text of each tree, and what follows the trees."""
    trees, _, tail = text.partition(f"\n{END}")
    head, *blocks = re.split(r"^Tree=\d+\n", trees, flags=re.MULTILINE)
    return head, blocks, tail


def _fields(text: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in text.split("\n"))


def _read_tree(fields: dict[str, str], scale: float, output: int, n_codes: int) -> Tree:
    def numbers(name: str, dtype: type) -> np.ndarray:
        return np.array(fields.get(name, "").split(), dtype=dtype)

    kind, threshold = numbers("decision_type", int), numbers("threshold", float)
    coded, values = kind & CATEGORICAL > 0, numbers("leaf_value", float)
    has_missing = kind & (ZERO_IS_MISSING | NAN_IS_MISSING) > 0
    missing_right = coded | np.where(has_missing, kind & MISSING_LEFT == 0, threshold < 0)
    # The threshold of a split on categories is the number of its set, whose members go left.
    sets = np.split(numbers("cat_threshold", np.uint32), numbers("cat_boundaries", int)[1:])
    left = {
        split: np.flatnonzero(
            np.unpackbits(sets[int(threshold[split])].view(np.uint8), bitorder="little")
        )
        for split in np.flatnonzero(coded).tolist()
    }
    return Tree(
        numbers("split_feature", np.uint32),
        np.where(coded, np.nan, threshold),
        missing_right,
        np.column_stack([numbers("left_child", np.int32), numbers("right_child", np.int32)]),
        scale * values[:, None],
        np.resize(numbers("leaf_count", int), len(values)),
        output,
        ~category_table(left, len(kind), n_codes),
    )


def _tree_text(tree: Tree, missing: int) -> str:
    tree = other_categories_sent(tree, right=True)  # With missing values, as LightGBM sends them.
    nodes, n_splits, coded = nodes_of(tree), len(tree.column), np.isnan(tree.threshold)
    sets = []
    for split in np.flatnonzero(coded):
        left = np.flatnonzero(~tree.categories_right[split])
        bits = np.isin(np.arange(32 * (left.max(initial=0) // 32 + 1)), left)
        sets.append(np.packbits(bits, bitorder="little").view(np.uint32))
    fields = {
        "num_leaves": [len(tree.values)],
        "num_cat": [len(sets)],
        "split_feature": tree.column,
        "split_gain": nodes.gain,
        "threshold": np.where(coded, np.cumsum(coded) - 1, tree.threshold.clip(-1e300, 1e300)),
        "decision_type": np.where(coded, CATEGORICAL, missing + MISSING_LEFT * ~tree.missing_right),
        "left_child": tree.children[:, 0],
        "right_child": tree.children[:, 1],
        "leaf_value": tree.values[:, 0],
        "leaf_weight": nodes.rows[n_splits:],
        "leaf_count": nodes.rows[n_splits:],
        "internal_value": nodes.values[:n_splits, 0],
        "internal_weight": nodes.rows[:n_splits],
        "internal_count": nodes.rows[:n_splits],
        "shrinkage": [1],
    }
    if sets:
        fields["cat_boundaries"] = np.cumsum([0, *map(len, sets)])
        fields["cat_threshold"] = np.concatenate(sets)
    return "".join(
        f"{name}={' '.join(map(str, np.asarray(cells).tolist()))}\n"
        for name, cells in fields.items()
    )
