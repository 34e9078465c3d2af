"""XGBoost's boosters and their scikit-learn wrappers. Of a wrapper, `_Booster` is replaced."""

import json
import re
from copy import copy, deepcopy
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xgboost
from scipy import sparse
from scipy.special import expit, logit, softmax
from sklearn.base import clone

from workflow_lib.core.errors import UserError
from workflow_lib.trees.codes import count_codes, own_codes_of, renumbered, with_dense_codes
from workflow_lib.trees.columns import CellKind, Columns
from workflow_lib.trees.constraints import kept_directions, separate_groups
from workflow_lib.trees.form import Link, Model, Table, Tree, TreeSum
from workflow_lib.trees.libraries.xgboost_frames import can_store, stored_texts
from workflow_lib.trees.libraries.xgboost_json import (
    Coding,
    Json,
    forest_in,
    holder_of_weights,
    listing_tree,
    read_tree,
    tree_json,
)
from workflow_lib.trees.library import (
    Categories,
    Library,
    refuse_other_tasks,
    refuse_several_outputs,
)
from workflow_lib.trees.remembered import remembered
from workflow_lib.trees.rows import AbsentIsMissing, as_numbers, check_column_names, check_width

_ERRORS = ("squared", "squaredlog", "pseudohuber", "absolute", "quantile", "expectile")
LINKS: dict[str, Link] = {
    **{f"reg:{name}error": "identity" for name in _ERRORS},
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "exp"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logistic"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
}


class XGBoost(Library):
    takes_labels = False
    adds_in = np.float32
    precision = 1e-4

    def __init__(self, model: Model, labels: np.ndarray | None = None) -> None:
        super().__init__(model, labels)
        self._wrapped = not isinstance(model, xgboost.Booster)
        self.booster = model.get_booster() if self._wrapped else model
        self._config = json.loads(self.booster.save_config())
        self._learner = self._config["learner"]
        self._objective = self._learner["objective"]["name"]
        shape = self._learner["learner_model_param"]
        self._n_outputs = max(int(shape["num_class"]), 1)
        refuse_other_tasks(model, self._objective)
        refuse_several_outputs(model, int(shape["num_target"]))

    @property
    def n_rounds(self) -> int:
        """A wrapper predicts with the rounds up to the best one, and a booster with all."""
        best = self.booster.attr("best_iteration") if self._wrapped else None
        return self.booster.num_boosted_rounds() if best is None else int(best) + 1

    @property
    def classes(self) -> np.ndarray | None:
        is_binary = self._objective.startswith("binary")
        if self._wrapped or (self._n_outputs == 1 and not is_binary):
            return super().classes
        return np.arange(max(self._n_outputs, 2))

    @property
    def column_names(self) -> list[str] | None:
        names = self.booster.feature_names
        return names and list(names)

    @property
    def n_columns(self) -> int:
        return self.booster.num_features()

    @property
    def missing(self) -> float:
        missing = getattr(self.model, "missing", None)
        return np.nan if missing is None else missing

    @property
    def categories(self) -> Categories:
        """XGBoost records them from version 3.1 on."""
        known = {
            column: stored_texts(entry) if entry.get("offsets") else entry["values"]
            for column, entry in enumerate(self._coding.stored.get("enc", []))
            if entry["values"]
        }
        # Only an array's columns of numbers are called "q", and an array holds the codes.
        from_frame = self.column_names and "q" not in (self.booster.feature_types or ())
        if from_frame and self._coding.stand_ins:
            name = self.booster.feature_names[min(self._coding.stand_ins)]
            raise UserError(
                f"this XGBoost model does not store the categories of the column {name!r}, as "
                "versions before 3.1 did not, so a file's values cannot be turned into its codes. "
                "Shrink it in Python, on a frame with the categories that it was fitted on, or fit "
                "it again with XGBoost 3.1 or newer."
            )
        return known

    @cached_property
    def _coding(self) -> Coding:
        coded = [at for at, kind in enumerate(self.booster.feature_types or ()) if kind == "c"]
        if not coded:
            return Coding({}, {}, {})
        state = self._config, self.booster.num_boosted_rounds()
        return remembered(self.booster, state, lambda: Coding.of(forest_in(self._whole), coded))

    def read(self) -> TreeSum:
        link = self._checked_link()
        document = self._json(self.n_rounds)
        forest = forest_in(document)
        holder = holder_of_weights(document)
        weights = holder["weight_drop"] if holder else [1] * len(forest["trees"])
        codes = self._coding.codes
        if not codes and any(tree["categories_nodes"] for tree in forest["trees"]):
            self.refuse("splits on categories, but has lost its feature_types")
        trees = [
            read_tree(tree, weight, output, codes)
            for tree, weight, output in zip(
                forest["trees"], weights, forest["tree_info"], strict=True
            )
        ]
        return TreeSum(
            trees=trees,
            base=self._base(),
            link=link,
            averaged=False,
            classes=self.classes,
            monotonic=self._monotonic(trees),
            n_categories=count_codes(codes, self.n_columns),
            dtype=np.float32,
            interactions=self._interactions(trees),
            own_codes=renumbered(codes),
        )

    def _checked_link(self) -> Link:
        is_custom = callable(getattr(self.model, "objective", None))
        link = self.link_of("custom" if is_custom else self._objective, LINKS)
        if self._learner["gradient_booster"]["name"] == "gblinear":
            self.refuse("is linear (gblinear)")
        if isinstance(self.model, xgboost.XGBRFClassifier | xgboost.XGBRFRegressor):
            self.refuse("is a random forest in one round")
        if self.classes is not None and link in ("identity", "exp"):
            self.refuse(f"classifies with the objective {self._objective!r}")
        if self._learner["learner_train_param"]["multi_strategy"] != "one_output_per_tree":
            self.refuse("has several outputs in each leaf (multi_output_tree)")
        if not self.n_rounds:
            self.refuse("has no trees")
        return link

    def _base(self) -> np.ndarray:
        """`base_score` has been through the link, except with several classes."""
        stored = json.loads(self._learner["learner_model_param"]["base_score"])
        unlinked = {"logistic": logit, "exp": np.log}.get(LINKS[self._objective], np.asarray)
        return np.resize(unlinked(np.float32(stored).astype(float)), self._n_outputs)

    def _declared(self, constraint: str) -> str:
        """A model that was loaded from a file declares nothing, so its trees must tell."""
        settings = self._learner["gradient_booster"]
        return settings.get("gbtree", settings)["tree_train_param"][constraint]

    def _monotonic(self, trees: list[Tree]) -> np.ndarray:
        signs = np.array(re.findall(r"-?\d", self._declared("monotone_constraints")), dtype=np.int8)
        if not len(signs):
            return kept_directions(trees, self.n_columns)
        return np.pad(signs, (0, self.n_columns - len(signs)))

    def _interactions(self, trees: list[Tree]) -> tuple[frozenset[int], ...] | None:
        """A column that is in no set may still be the only one on a path."""
        declared = json.loads(self._declared("interaction_constraints") or "[]")
        if not declared:
            return separate_groups(trees, self.n_columns)
        groups = [frozenset(map(int, group)) for group in declared]
        alone = set(range(self.n_columns)).difference(*groups)
        return (*groups, *(frozenset([column]) for column in sorted(alone)))

    def write(self, form: TreeSum) -> Model:
        trees = [self._coding.with_stand_ins(tree) for tree in form.trees_less(self._base())]
        codes = own_codes_of(form)
        document = self._json(1)
        forest_in(document).update(
            trees=[tree_json(tree, at, form.n_columns, codes) for at, tree in enumerate(trees)],
            tree_info=[tree.output for tree in trees],
            iteration_indptr=list(range(0, len(trees) + 1, self._n_outputs)),
            gbtree_model_param={"num_parallel_tree": "1", "num_trees": str(len(trees))},
        )
        if holder := holder_of_weights(document):
            holder["weight_drop"] = [1.0] * len(trees)
        booster = self._loaded(document)
        booster.set_param("num_parallel_tree", "1")
        small = self._around(booster)
        if self._wrapped:
            small.num_parallel_tree = None
        return small

    def first_rounds(self, count: int) -> Model:
        return self._around(self._loaded(self._json(count)))

    @cached_property
    def _whole(self) -> Json:
        return json.loads(self.booster.save_raw("json"))

    def _json(self, n_rounds: int) -> Json:
        booster = self.booster
        if self._learner["learner_train_param"]["objective"] != self._objective:
            booster = self._loaded(self._whole)  # Under an old name, it cannot slice itself.
        return json.loads(booster[:n_rounds].save_raw("json"))

    def _loaded(self, document: Json) -> xgboost.Booster:
        if self._coding.stored:  # Version 3.2 loses them in a slice.
            forest_in(document)["cats"] = self._coding.stored
        booster = xgboost.Booster(model_file=bytearray(json.dumps(document).encode()))
        config = deepcopy(self._config)
        config["learner"]["learner_train_param"]["objective"] = self._objective
        booster.load_config(json.dumps(config))
        booster.feature_names = self.booster.feature_names  # Its parser leaves escapes as they are.
        return booster

    def _around(self, booster: xgboost.Booster) -> Model:
        booster.set_attr(best_iteration=None, best_score=None)
        if not self._wrapped:
            return booster
        small = copy(self.model)
        vars(small).pop("evals_result_", None)
        small._Booster = None
        small.callbacks = None  # They hold the history of training, and perhaps the user's code.
        small = deepcopy(small)
        small._Booster = booster
        small.n_estimators = booster.num_boosted_rounds()
        return small

    def own_file(self, kind: str) -> bytes:
        if not kind.startswith("XGBoost"):
            return super().own_file(kind)
        if not np.isnan(self.missing):
            raise UserError(f"{kind} does not record missing={self.missing}. Write .joblib.")
        if self._labels is not None:
            raise UserError(f"{kind} does not record the labels of the classes. Write .joblib.")
        with TemporaryDirectory() as folder:  # Only a wrapper's save_model records its task.
            path = Path(folder, f"model.{kind.split()[-1]}")
            self.model.save_model(path)
            return path.read_bytes()

    def rows(self, X: Table) -> Table:
        check_column_names(self.column_names, X)
        check_width(np.shape(X), self.n_columns)
        if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and np.isnan(self.missing):
            rows = as_numbers(X)
        else:
            rows = self._rows_of_matrix(X)
        stand_ins = self._coding.stand_ins
        unstored = {column: self._coding.codes[column] for column in stand_ins}
        return with_dense_codes(rows, unstored, stand_ins)

    def _rows_of_matrix(self, X: Table) -> Table:
        is_coded = hasattr(X, "columns") and self._coding.stored.get("enc")
        try:  # Given the categories of training, XGBoost turns others into the same codes.
            matrix = self._matrix(X, self.booster.get_categories() if is_coded else None)
        except (TypeError, ValueError) as error:
            raise UserError(f"XGBoost cannot take X: {str(error).splitlines()[0]}") from None
        rows = AbsentIsMissing(matrix.get_data())
        return rows if sparse.issparse(X) else rows.toarray()

    def _matrix(self, X: Table, types: Any = None) -> xgboost.DMatrix:
        return xgboost.DMatrix(
            X, missing=self.missing, feature_types=types, enable_categorical=True
        )

    def answers(self, X: Table) -> np.ndarray:
        if self._wrapped and self._objective != "binary:logitraw":
            return super().answers(X).astype(float)
        return self._predicted(self._matrix(X), check_names=hasattr(X, "columns"))

    def answers_on_rows(self, rows: np.ndarray) -> np.ndarray:
        return self._predicted(xgboost.DMatrix(rows), check_names=False)

    def _predicted(self, matrix: xgboost.DMatrix, check_names: bool) -> np.ndarray:
        several = self._n_outputs > 1
        given = self.booster.predict(
            matrix,
            output_margin=several,  # "multi:softmax" would give labels.
            validate_features=check_names,
            iteration_range=(0, self.n_rounds),
        ).astype(float)
        if several:
            return softmax(given, axis=1)
        if self.classes is None:
            return given
        second = expit(given) if self._objective == "binary:logitraw" else given
        return np.column_stack([1 - second, second])

    @classmethod
    def unfitted(cls, estimator: Model) -> Model:
        """Of the callbacks, only a schedule of rates is kept. Others need rows, or write files."""
        schedule = xgboost.callback.LearningRateScheduler
        plain = copy(estimator)
        plain.callbacks = [
            own for own in plain.callbacks or () if isinstance(own, schedule)
        ] or None
        plain.early_stopping_rounds = None
        return clone(plain)

    def copy_parameters(self) -> dict[str, Any]:
        """Early stopping and `xgb_model` both leave another count than `n_estimators`."""
        is_forest = isinstance(self.model, xgboost.XGBRFClassifier | xgboost.XGBRFRegressor)
        return {} if is_forest else {"n_estimators": self.n_rounds}

    @classmethod
    def takes(cls, columns: Columns) -> bool:
        """Its categories are whole numbers or texts, and no name holds `[`, `]` or `<`."""
        lists = (columns.cells(at).cat.categories for at in columns.positions(CellKind.CATEGORY))
        return (
            columns.are(CellKind.NUMBER, CellKind.CATEGORY)
            and all(can_store(values) for values in lists)
            and not any(re.search(r"[\[\]<]", name) for name in columns.names)
        )

    @classmethod
    def blank(cls, estimator: Model, X: Table, y: np.ndarray, coded: list[int]) -> Model:
        estimator.set_params(enable_categorical=bool(coded))
        if sparse.issparse(X):  # To XGBoost an absent cell is missing, so a zero must be too.
            estimator.set_params(missing=0.0)
        if not coded or hasattr(X, "columns"):
            return estimator.fit(X, y)
        # It stores no categories of an array, so its first tree must name them.
        types = ["c" if column in coded else "q" for column in range(X.shape[1])]
        library = cls(estimator.set_params(feature_types=types).fit(X, y))
        counts = np.nanmax(X[:, coded], axis=0, initial=0).astype(int) + 2
        codes = dict(zip(coded, map(np.arange, counts), strict=True))
        document = library._json(1)
        forest_in(document)["trees"][0] = tree_json(listing_tree(codes), 0, X.shape[1], codes)
        return library._around(library._loaded(document))

    def student_parameters(self) -> dict[str, Any]:
        return {"objective": self._objective} if LINKS.get(self._objective) == "exp" else {}


def from_file(content: bytes) -> Model:
    """A wrapper if a wrapper saved the file, and else a booster."""
    booster = xgboost.Booster(model_file=bytearray(content))
    task = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
    if task not in ("classifier", "regressor"):
        return booster
    model = xgboost.XGBClassifier() if task == "classifier" else xgboost.XGBRegressor()
    model.load_model(bytearray(content))
    return model
