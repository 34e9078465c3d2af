"""XGBoost's boosters and their scikit-learn wrappers, through its JSON format for models.

A row goes left if its float32 value is below the condition, and right if its category is listed.
Of a wrapper, `_Booster` is replaced.
"""

import json
from copy import copy, deepcopy
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import xgboost
from scipy import sparse
from scipy.special import logit, softmax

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
    other_categories_sent,
    rounded_down,
)
from workflow_lib.trees.library import Library, refuse_several_outputs
from workflow_lib.trees.rows import AbsentIsMissing, check_column_names, check_width

Json = dict[str, Any]

_ERRORS = ("squared", "squaredlog", "pseudohuber", "absolute", "quantile")
LINKS: dict[str, Link] = {
    **{f"reg:{name}error": "identity" for name in _ERRORS},
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "exp"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logistic"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
}
NO_PARENT = 2**31 - 1
LARGEST = float(np.finfo(np.float32).max)


class XGBoost(Library):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._wrapped = not isinstance(model, xgboost.Booster)
        self._booster = model.get_booster() if self._wrapped else model
        self._config = json.loads(self._booster.save_config())["learner"]
        self.missing = getattr(model, "missing", np.nan)
        custom = callable(getattr(model, "objective", None))
        self._objective = "custom" if custom else self._config["objective"]["name"]
        self.link = self.link_of(self._objective, LINKS)
        if self._config["gradient_booster"]["name"] == "gblinear":
            self.refuse("is linear (gblinear)")
        if isinstance(model, xgboost.XGBRFClassifier | xgboost.XGBRFRegressor):
            self.refuse("is a random forest in one round")
        if isinstance(model, xgboost.XGBClassifier) and self.link in ("identity", "exp"):
            self.refuse(f"classifies with the objective {self._objective!r}")
        if self._config["learner_train_param"]["multi_strategy"] != "one_output_per_tree":
            self.refuse("has several outputs in each leaf (multi_output_tree)")
        if not self.n_rounds:
            self.refuse("has no trees")
        shape = self._config["learner_model_param"]
        refuse_several_outputs(model, int(shape["num_target"]))
        self._n_outputs = max(int(shape["num_class"]), 1)

    @property
    def n_rounds(self) -> int:
        """A wrapper predicts with the rounds up to the best one, and a booster with all."""
        best = self._booster.attr("best_iteration") if self._wrapped else None
        return self._booster.num_boosted_rounds() if best is None else int(best) + 1

    @property
    def classes(self) -> np.ndarray | None:
        if self._wrapped or not self._objective.startswith(("binary", "multi")):
            return super().classes
        return np.arange(max(self._n_outputs, 2))

    @property
    def column_names(self) -> list[str] | None:
        return self._booster.feature_names and list(self._booster.feature_names)

    @property
    def n_columns(self) -> int:
        return self._booster.num_features()

    @property
    def categories(self) -> dict[int, list[object]]:
        """XGBoost records them from version 3.1 on: numbers, or texts as their joined bytes."""
        known: dict[int, list[object]] = {}
        for column, entry in enumerate(self._stored_categories.get("enc", [])):
            if entry.get("offsets"):
                text = bytes(byte % 256 for byte in entry["values"])
                if not text.isascii():  # XGBoost cuts the bytes by the number of characters.
                    raise UserError(
                        "XGBoost does not store categories with letters beyond ASCII whole, so "
                        "they cannot be matched to a file. Shrink this model in Python."
                    )
                known[column] = [text[a:b].decode() for a, b in pairwise(entry["offsets"])]
            elif entry["values"]:
                known[column] = entry["values"]
        return known

    def read(self) -> TreeSum:
        document = self._json(self.n_rounds)
        forest, n_categories = _forest(document), np.zeros(self.n_columns, dtype=int)
        for column, kind in enumerate(self._booster.feature_types or ()):
            n_categories[column] = kind == "c"
        counts = np.diff(self._stored_categories.get("feature_segments", []))
        n_categories[: len(counts)] = np.maximum(n_categories[: len(counts)], counts)
        for tree in forest["trees"]:
            columns = np.array(tree["split_indices"])[tree["categories_nodes"]]
            columns = np.repeat(columns, tree["categories_sizes"])
            np.maximum.at(n_categories, columns, np.array(tree["categories"], dtype=int) + 1)
        weights = document["learner"]["gradient_booster"].get("weight_drop")  # DART's.
        trees = [
            _read_tree(tree, weights[number] if weights else 1, output, n_categories.max())
            for number, (tree, output) in enumerate(
                zip(forest["trees"], forest["tree_info"], strict=True)
            )
        ]
        monotonic = self._monotonic(trees, len(n_categories))
        return TreeSum(
            trees, self._base, self.link, False, self.classes, monotonic, n_categories, np.float32
        )

    def write(self, form: TreeSum) -> Model:
        document, trees = self._json(1), form.trees_less(self._base)
        _forest(document).update(
            trees=[_tree_json(tree, number, form.n_columns) for number, tree in enumerate(trees)],
            tree_info=[tree.output for tree in trees],
            iteration_indptr=list(range(0, len(trees) + 1, self._n_outputs)),
            gbtree_model_param={"num_parallel_tree": "1", "num_trees": str(len(trees))},
        )
        if "weight_drop" in document["learner"]["gradient_booster"]:
            document["learner"]["gradient_booster"]["weight_drop"] = [1.0] * len(trees)
        booster = self._loaded(document)
        booster.set_param("num_parallel_tree", "1")
        small = self._around(booster)
        if self._wrapped:
            small.num_parallel_tree = None
        return small

    def first_rounds(self, count: int) -> Model:
        return self._around(self._loaded(self._json(count)))

    def _json(self, n_rounds: int) -> Json:
        return json.loads(self._booster[:n_rounds].save_raw("json"))

    @cached_property
    def _stored_categories(self) -> Json:
        """A slice of a booster loses them, and would then take a frame's codes as they come."""
        if "c" not in (self._booster.feature_types or ()):
            return {}
        return _forest(json.loads(self._booster.save_raw("json"))).get("cats", {})

    def _loaded(self, document: Json) -> xgboost.Booster:
        if self._stored_categories:
            _forest(document)["cats"] = self._stored_categories
        booster = xgboost.Booster(model_file=bytearray(json.dumps(document).encode()))
        booster.load_config(self._booster.save_config())
        return booster

    @cached_property
    def _base(self) -> np.ndarray:
        """`base_score` has been through the link, except with several classes."""
        stored = json.loads(self._config["learner_model_param"]["base_score"])
        unlinked = {"logistic": logit, "exp": np.log}.get(self.link, np.asarray)
        return np.resize(unlinked(np.float32(stored).astype(float)), self._n_outputs)

    def _monotonic(self, trees: list[Tree], n_columns: int) -> np.ndarray:
        settings = self._config["gradient_booster"]
        declared = settings.get("gbtree", settings)["tree_train_param"]["monotone_constraints"]
        signs = np.array(declared.strip("()[]").replace(",", " ").split(), dtype=np.int8)
        if len(signs):
            return np.pad(signs, (0, n_columns - len(signs)))
        return _kept_directions(trees, n_columns)

    def _around(self, booster: xgboost.Booster) -> Model:
        booster.set_attr(best_iteration=None, best_score=None)
        if not self._wrapped:
            return booster
        small = copy(self.model)
        vars(small).pop("evals_result_", None)
        small._Booster, small.n_estimators = None, booster.num_boosted_rounds()
        small = deepcopy(small)
        small._Booster = booster
        return small

    def rows(self, X: Table) -> Table:
        check_column_names(self.column_names, X)
        check_width(np.shape(X), self.n_columns)
        coded = hasattr(X, "columns") and self._stored_categories.get("enc")
        try:  # Given the categories of training, XGBoost turns others into the same codes.
            matrix = self._matrix(X, self._booster.get_categories() if coded else None)
        except (TypeError, ValueError) as error:
            raise UserError(f"XGBoost cannot take X: {str(error).splitlines()[0]}") from None
        rows = AbsentIsMissing(matrix.get_data())
        return rows if sparse.issparse(X) else rows.toarray()

    def _matrix(self, X: Table, types: Any = None) -> xgboost.DMatrix:
        return xgboost.DMatrix(
            X, missing=self.missing, feature_types=types, enable_categorical=True
        )

    def answers(self, X: Table) -> np.ndarray:
        if self._wrapped:
            return super().answers(X).astype(float)
        return self._predicted(self._matrix(X), check_names=hasattr(X, "columns"))

    def answers_on_rows(self, rows: np.ndarray) -> np.ndarray:
        return self._predicted(xgboost.DMatrix(rows), check_names=False)

    def _predicted(self, matrix: xgboost.DMatrix, check_names: bool) -> np.ndarray:
        several = self.link == "softmax"  # "multi:softmax" would give labels.
        given = self._booster.predict(
            matrix,
            output_margin=several,
            validate_features=check_names,
            iteration_range=(0, self.n_rounds),
        ).astype(float)
        if several:
            return softmax(given, axis=1)
        return given if self.classes is None else np.column_stack([1 - given, given])

    def own_file(self, kind: str) -> bytes:
        if not kind.startswith("XGBoost"):
            return super().own_file(kind)
        if not np.isnan(self.missing):
            raise UserError(f"{kind} does not record missing={self.missing}. Write .joblib.")
        with TemporaryDirectory() as folder:  # Only a wrapper's save_model records its task.
            path = Path(folder, f"model.{kind.split()[-1]}")
            self.model.save_model(path)
            return path.read_bytes()


def from_file(content: bytes) -> Model:
    """A wrapper if a wrapper saved the file, and else a booster."""
    booster = xgboost.Booster(model_file=bytearray(content))
    task = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
    if task not in ("classifier", "regressor"):
        return booster
    model = xgboost.XGBClassifier() if task == "classifier" else xgboost.XGBRegressor()
    model.load_model(bytearray(content))
    return model


def _forest(document: Json) -> Json:
    booster = document["learner"]["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def _kept_directions(trees: list[Tree], n_columns: int) -> np.ndarray:
    """The columns in which every split rises, or every split falls.

    XGBoost's model files do not record monotonic constraints, but this is how it keeps them.
    """
    rises, falls = np.ones((2, n_columns), dtype=bool)
    for tree in trees:
        # The leaves stand reversed at the end, where a child's `~number` finds them.
        lowest = [0.0] * len(tree.column) + tree.values[::-1, 0].tolist()
        highest = list(lowest)
        for split, (left, right) in reversed(list(enumerate(tree.children.tolist()))):
            rises[tree.column[split]] &= highest[left] <= lowest[right]
            falls[tree.column[split]] &= lowest[left] >= highest[right]
            lowest[split] = min(lowest[left], lowest[right])
            highest[split] = max(highest[left], highest[right])
        coded = tree.column[np.isnan(tree.threshold)]
        rises[coded] = falls[coded] = False
    return rises.astype(np.int8) - falls


def _read_tree(stored: Json, weight: float, output: int, n_codes: int) -> Tree:
    links = np.column_stack([stored["left_children"], stored["right_children"]])
    splits, leaves, children = linked_tree(links)
    conditions = np.array(stored["split_conditions"], dtype=np.float32)  # At a leaf, its value.
    sets = np.split(np.array(stored["categories"], dtype=int), stored["categories_segments"][1:])
    listed = dict(zip(stored["categories_nodes"], sets, strict=False))
    right = {split: listed[node] for split, node in enumerate(splits.tolist()) if node in listed}
    threshold = np.nextafter(conditions[splits], np.float32("-inf")).astype(float)
    threshold[list(right)] = np.nan
    return Tree(
        np.array(stored["split_indices"], dtype=np.uint32)[splits],
        threshold,
        np.array(stored["default_left"])[splits] == 0,
        children,
        weight * conditions[leaves, None].astype(float),
        np.ceil(np.array(stored["sum_hessian"])[leaves]).astype(int),
        output,
        category_table(right, len(splits), n_codes),
    )


def _tree_json(tree: Tree, number: int, n_columns: int) -> Json:
    tree = other_categories_sent(tree, right=False)
    nodes, n_splits, coded = nodes_of(tree), len(tree.column), np.isnan(tree.threshold)
    # XGBoost takes a right child to follow its sibling, so split i gets the nodes 2i+1 and 2i+2.
    order = np.concatenate([[0], nodes.children.ravel()])
    place = np.argsort(order)

    def placed(of_splits: np.ndarray, of_leaves: np.ndarray | float) -> list[float]:
        cells = np.concatenate([of_splits, np.broadcast_to(of_leaves, len(tree.values))])
        return cells[order].tolist()

    below = rounded_down(np.where(coded, 0, tree.threshold))
    conditions = np.nextafter(below, np.float32(LARGEST))
    sets = {
        int(place[i]): np.flatnonzero(tree.categories_right[i]).tolist()
        for i in np.flatnonzero(coded)
    }
    sets = dict(sorted(sets.items()))
    sizes = [len(codes) for codes in sets.values()]
    return {
        "id": number,
        "tree_param": {
            "num_deleted": "0",
            "num_feature": str(n_columns),
            "num_nodes": str(tree.n_nodes),
            "size_leaf_vector": "1",
        },
        "left_children": placed(2 * np.arange(n_splits) + 1, -1),
        "right_children": placed(2 * np.arange(n_splits) + 2, -1),
        "parents": [NO_PARENT, *np.repeat(place[:n_splits], 2).tolist()],
        "split_indices": placed(tree.column.astype(int), 0),
        "split_conditions": placed(conditions, tree.values[:, 0]),
        "split_type": placed(coded.astype(int), 0),
        "default_left": placed((~tree.missing_right).astype(int), 0),
        "base_weights": nodes.values[order, 0].tolist(),
        "loss_changes": placed(nodes.gain, 0.0),
        "sum_hessian": nodes.rows[order].astype(float).tolist(),
        "categories": [code for codes in sets.values() for code in codes],
        "categories_nodes": list(sets),
        "categories_segments": np.cumsum([0, *sizes])[:-1].tolist(),
        "categories_sizes": sizes,
    }
