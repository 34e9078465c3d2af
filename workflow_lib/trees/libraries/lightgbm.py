"""LightGBM's boosters and their scikit-learn wrappers.

Of a wrapper, `_Booster` and the records of its training are replaced.
"""

import re
from copy import copy, deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from workflow_lib.core.errors import UserError
from workflow_lib.trees.codes import count_codes, own_codes_of, renumbered, with_dense_codes
from workflow_lib.trees.columns import CellKind, Columns
from workflow_lib.trees.form import Link, Model, Table, TreeSum
from workflow_lib.trees.libraries.lightgbm_frames import placed_lists, with_codes
from workflow_lib.trees.libraries.lightgbm_text import (
    END,
    NAN_IS_MISSING,
    ZERO_IS_MISSING,
    Fields,
    ModelText,
    Survey,
    read_tree,
    tree_text,
)
from workflow_lib.trees.library import Categories, Library, check_fitted, refuse_other_tasks
from workflow_lib.trees.remembered import remembered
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

# From the page "Parameters" of its manual. These names win over the wrapper's `n_estimators`.
OTHER_NAMES_OF_ROUNDS = (
    *("num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees", "num_round"),
    *("num_rounds", "nrounds", "num_boost_round", "max_iter"),
)
NAMES_OF_EARLY_STOPPING = (
    *("early_stopping_round", "early_stopping_rounds"),
    *("early_stopping", "n_iter_no_change"),
)


class LightGBM(Library):
    takes_sparse_integers = False
    near_zero = float(np.float32(1e-35))

    def __init__(self, model: Model, labels: np.ndarray | None = None) -> None:
        super().__init__(model, labels)
        self._wrapped = not isinstance(model, lightgbm.Booster)
        if self._wrapped:
            check_fitted(model, "booster_")
        self.booster = model.booster_ if self._wrapped else model
        self._text = ModelText.of(self.booster.model_to_string(num_iteration=1))
        self._header = Fields(self._text.head)
        self._objective, *self._options = self._header.get("objective", "custom").split()
        self._n_outputs = self.booster.num_model_per_iteration()
        refuse_other_tasks(model, self._objective)

    @property
    def n_rounds(self) -> int:
        best = self.booster.best_iteration
        every = self.booster.current_iteration()
        return min(best, every) if best > 0 else every

    @property
    def classes(self) -> np.ndarray | None:
        """A booster of the objective `cross_entropy` predicts a number, as its labels are."""
        if self._wrapped or (self._objective != "binary" and self._n_outputs == 1):
            return super().classes
        return np.arange(max(self._n_outputs, 2))

    @property
    def column_names(self) -> list[str] | None:
        """LightGBM has replaced each space with an underscore."""
        names = self._header["feature_names"].split(" ")
        made_up = all(name in (f"Column_{at}", str(at)) for at, name in enumerate(names))
        return None if made_up else names

    @property
    def n_columns(self) -> int:
        return self.booster.num_feature()

    @property
    def missing(self) -> float:
        return 0.0 if self._missing_kind == ZERO_IS_MISSING else np.nan

    @property
    def categories(self) -> Categories:
        if self.booster.pandas_categorical:
            raise UserError(
                "a LightGBM model does not record which of its columns were pandas categories."
            )
        return {}

    def categories_in(self, X: Table) -> Categories:
        """Its lists go to the frame's categories in their order, whether declared or not."""
        if not isinstance(X, pd.DataFrame) or not self.booster.pandas_categorical:
            return {}
        return placed_lists(self.booster.pandas_categorical, X)

    @cached_property
    def _whole_text(self) -> ModelText:
        return ModelText.of(self.booster.model_to_string(num_iteration=self.n_rounds))

    @cached_property
    def _survey(self) -> Survey:
        state = self._text, self.n_rounds
        return remembered(self.booster, state, lambda: Survey.of(self._whole_text))

    @property
    def _missing_kind(self) -> int:
        declared = self._text.settings.get("zero_as_missing") == "1"
        return self._survey.missing_kinds or (ZERO_IS_MISSING if declared else NAN_IS_MISSING)

    def read(self) -> TreeSum:
        link = self._checked_link()
        codes = self._survey.codes
        scale = self._scale(self.n_rounds)
        trees = [
            read_tree(block, scale, number % self._n_outputs, codes)
            for number, block in enumerate(self._whole_text.blocks)
        ]
        signs = self._header.numbers("monotone_constraints", np.int8)
        groups = re.findall(
            r"\[([\d, ]+)\]", self._text.settings.get("interaction_constraints", "")
        )
        return TreeSum(
            trees=trees,
            base=np.zeros(self._n_outputs),
            link=link,
            averaged=False,
            classes=self.classes,
            monotonic=signs if len(signs) else np.zeros(self.n_columns, dtype=np.int8),
            n_categories=count_codes(codes, self.n_columns),
            dtype=np.float64,
            interactions=tuple(frozenset(map(int, own.split(","))) for own in groups) or None,
            own_codes=renumbered(codes),
        )

    def _checked_link(self) -> Link:
        link = self.link_of(self._objective, LINKS)
        if not self.booster.num_trees():
            self.refuse("has no trees")
        if "sqrt" in self._options:
            self.refuse("squares its sum (reg_sqrt)")
        if self.classes is not None and link in ("identity", "exp"):
            self.refuse(f"classifies with the objective {self._objective!r}")
        if self._survey.is_linear:
            self.refuse("has linear leaves (linear_tree)")
        if self._missing_kind not in (ZERO_IS_MISSING, NAN_IS_MISSING):
            self.refuse("was trained in stages with and without zero_as_missing")
        if self._survey.ambiguous:
            column = self._survey.ambiguous[0]
            self.refuse(
                f"was trained in stages that differ on whether column {column} is categorical"
            )
        return link

    def write(self, form: TreeSum) -> Model:
        trees = form.trees_less(0, self._scale(form.n_rounds))
        missing_kind = self._missing_kind
        codes = own_codes_of(form)
        blocks = [tree_text(tree, missing_kind, codes) for tree in trees]
        return self._from_text(replace(self._text, blocks=blocks).joined(), form.n_rounds)

    def first_rounds(self, count: int) -> Model:
        return self._from_text(self.booster.model_to_string(num_iteration=count), count)

    def _scale(self, n_rounds: int) -> float:
        options = dict(option.partition(":")[::2] for option in self._options)
        sigmoid = float(options.get("sigmoid", 1))
        return sigmoid / (n_rounds if "average_output" in self._header else 1)

    def _from_text(self, text: str, n_rounds: int) -> Model:
        text = re.sub(r"\n\[num_iterations: \d+", f"\n[num_iterations: {n_rounds}", text)
        booster = _booster_of(text)
        booster.params = {**deepcopy(self.booster.params), "num_iterations": n_rounds}
        if not self._wrapped:
            return booster
        small = copy(self.model)
        small._Booster = None
        small._evals_result = {}
        small._best_score = {}
        small._best_iteration = 0
        small = deepcopy(small)
        small._Booster = booster
        small.n_estimators = n_rounds
        other_names = small._other_params.keys() & set(OTHER_NAMES_OF_ROUNDS)
        return small.set_params(**dict.fromkeys(other_names, n_rounds))

    def own_file(self, kind: str) -> bytes:
        if not kind.startswith("LightGBM"):
            return super().own_file(kind)
        return self.booster.model_to_string().encode()

    def rows(self, X: Table) -> Table:
        if isinstance(X, pd.DataFrame):
            if column_names(X):
                spelled = X.rename(columns=lambda name: str(name).replace(" ", "_"))
                check_column_names(self.column_names, spelled)
            X = with_codes(X, self.booster.pandas_categorical)
        elif isinstance(X, np.ndarray | list) and np.asarray(X).dtype.kind in "iu":
            X = np.asarray(X, np.float32)  # As LightGBM does, which rounds large numbers.
        rows = as_numbers(X, np.float64, infinite=True)
        check_width(rows.shape, self.n_columns)
        codes = self._survey.codes
        zero_is_missing = self.missing == 0
        absent_varies = any(zero_is_missing or own[0] for own in codes.values())
        if sparse.issparse(rows) and absent_varies:
            rows = rows.toarray()
        rows = with_dense_codes(rows, codes, dict.fromkeys(codes, np.nan))
        return self._zeros_missing(rows) if zero_is_missing else rows

    def _zeros_missing(self, rows: Table) -> Table:
        if sparse.issparse(rows):
            rows = AbsentIsMissing(rows, copy=True)
            rows.eliminate_zeros()
            return rows
        is_number = count_codes(self._survey.codes, self.n_columns) == 0
        return np.where((np.abs(rows) <= self.near_zero) & is_number, np.nan, rows)

    def answers(self, X: Table) -> np.ndarray:
        has_probabilities = self._objective not in ("custom", "multiclassova")
        if self._wrapped and (has_probabilities or self.classes is None):
            return super().answers(X)
        return self.answers_on_rows(X)

    def answers_on_rows(self, rows: np.ndarray) -> np.ndarray:
        given = np.asarray(self.booster.predict(rows))
        if self.classes is None:
            return given
        if self._objective == "custom":  # Its scores have no known link, so only labels are sure.
            codes = given.argmax(axis=1) if given.ndim > 1 else (given > 0).astype(int)
            return np.eye(len(self.classes))[codes]
        if self._objective == "multiclassova":
            return given / given.sum(axis=1, keepdims=True)
        return np.column_stack([1 - given, given]) if given.ndim == 1 else given

    @classmethod
    def unfitted(cls, estimator: Model) -> Model:
        parameters = clone(estimator).get_params()
        for name in OTHER_NAMES_OF_ROUNDS:
            parameters["n_estimators"] = parameters.pop(name, None) or parameters["n_estimators"]
        for name in NAMES_OF_EARLY_STOPPING:
            parameters.pop(name, None)
        return type(estimator)(**parameters)

    def copy_parameters(self) -> dict[str, Any]:
        """Early stopping and `init_model` both leave another count than `n_estimators`."""
        return {"n_estimators": self.n_rounds}

    def copy_fit_arguments(self) -> dict[str, Any]:
        listed = re.findall(r"\d+", self._text.settings.get("categorical_feature", ""))
        declared = sorted({*map(int, listed), *self._survey.codes})
        return {"categorical_feature": declared} if declared else {}

    @classmethod
    def takes(cls, columns: Columns) -> bool:
        """Its files cannot hold JSON's own characters in a name."""
        spelled = {name.replace(" ", "_") for name in columns.names}
        plain_names = all(re.fullmatch(r'[^\s",:\[\]{}]+', name) for name in spelled)
        distinct_names = len(spelled) == len(columns.names)
        return plain_names and distinct_names and columns.are(CellKind.NUMBER, CellKind.CATEGORY)

    @classmethod
    def blank(cls, estimator: Model, X: Table, y: np.ndarray, coded: list[int]) -> Model:
        """It keeps none of the ranges and parameters of this training, which would take 3 kB."""
        library = cls(estimator.fit(X, y, categorical_feature=coded or "auto"))
        infos = ["none"] * library.n_columns
        cells = with_codes(pd.DataFrame(X), None) if coded else pd.DataFrame()
        for column in coded:
            seen = np.unique(cells.iloc[:, column].dropna().astype(int))
            infos[column] = ":".join(map(str, [-1, *seen]))
        text = library._text
        head = re.sub(r"\nfeature_infos=.*", f"\nfeature_infos={' '.join(infos)}", text.head)
        kept = r"\n\[(?!(objective|num_class|num_iterations|categorical_feature):).*"
        return library._from_text(
            ModelText(head, text.blocks, re.sub(kept, "", text.tail)).joined(), 1
        )

    def student_parameters(self) -> dict[str, Any]:
        return {"objective": self._objective} if LINKS.get(self._objective) == "exp" else {}


def from_file(content: bytes) -> Model:
    text = content.decode().replace("\r\n", "\n")
    # Before version 2.2, nothing but the importances marks the end of the trees.
    has_all_trees = f"\n{END}" in text or "\nfeature importances:" in text
    if not has_all_trees or ("\nparameters:" in text) != ("\nend of parameters" in text):
        raise UserError("this LightGBM model is cut short.")
    return _booster_of(text)


def _booster_of(text: str) -> lightgbm.Booster:
    """The trees' sizes in bytes are optional, and LightGBM ends the process if they are wrong."""
    return lightgbm.Booster(model_str=re.sub(r"\ntree_sizes=.*", "", text, count=1))
