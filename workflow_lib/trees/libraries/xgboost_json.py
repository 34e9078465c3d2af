"""XGBoost's JSON format for models.

A row goes left if its float32 value is below the condition, and right if its category is listed.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from workflow_lib.trees.codes import Codes, category_table, codes_sent, other_categories_sent
from workflow_lib.trees.form import Tree, linked_tree, rounded_down
from workflow_lib.trees.nodes import nodes_of

Json = dict[str, Any]

NO_PARENT = 2**31 - 1
LARGEST = np.finfo(np.float32).max


def forest_in(document: Json) -> Json:
    booster = document["learner"]["gradient_booster"]
    return booster.get("gbtree", booster)["model"]


def holder_of_weights(document: Json) -> Json | None:
    """What holds `weight_drop`, DART's factor for each tree. It moved after version 3.2."""
    places = document["learner"]["gradient_booster"], forest_in(document)
    return next((place for place in places if place.get("weight_drop")), None)


@dataclass(frozen=True)
class Coding:
    """How a model numbers its categories.

    Attributes
    ----------
    stored : Json
        The values behind the codes, which XGBoost records for frames from version 3.1 on.
    stand_ins : dict
        For each column without stored values, the position in `codes` of one that no split lists.
        All such codes go the same way in every tree, so that one stands for them all.
    """

    stored: Json
    codes: Codes
    stand_ins: dict[int, int]

    @classmethod
    def of(cls, forest: Json, coded: list[int]) -> "Coding":
        listed: dict[int, set[int]] = defaultdict(set)
        for tree in forest["trees"]:
            for node, right in _right_codes(tree).items():
                listed[tree["split_indices"][node]].update(right)
        stored = forest.get("cats", {})
        n_stored = dict(enumerate(np.diff(stored.get("feature_segments", [])).tolist()))
        codes = {}
        stand_ins = {}
        for column in sorted({*coded, *listed}):
            own = listed[column] | set(range(n_stored.get(column, 0)))
            if not n_stored.get(column):
                stand_ins[column] = next(code for code in count() if code not in own)
                own.add(stand_ins[column])  # All lower codes are listed, so it is its own position.
            codes[column] = np.array(sorted(own))
        return cls(stored, codes, stand_ins)

    def with_stand_ins(self, tree: Tree) -> Tree:
        """The tree, with all other codes sent as their column's stand-in is."""
        if not tree.categories_right.size or not self.stand_ins:
            return tree
        table = tree.categories_right.copy()
        for split in np.flatnonzero(np.isnan(tree.threshold)):
            table[split, -1] = table[split, self.stand_ins.get(int(tree.column[split]), -1)]
        return replace(tree, categories_right=table)


def _right_codes(stored: Json) -> dict[int, list[int]]:
    """For each node that splits on categories, the codes that go right."""
    spans = zip(
        *(stored[f"categories_{key}"] for key in ("nodes", "segments", "sizes")), strict=True
    )
    return {node: stored["categories"][start : start + size] for node, start, size in spans}


def read_tree(stored: Json, weight: float, output: int, codes: Codes) -> Tree:
    links = np.column_stack([stored["left_children"], stored["right_children"]])
    splits, leaves, children = linked_tree(links)
    column = np.array(stored["split_indices"], dtype=np.uint32)[splits]
    conditions = np.array(stored["split_conditions"], dtype=np.float32)  # At a leaf, its value.
    listed = _right_codes(stored)
    right = {
        split: np.searchsorted(codes[int(column[split])], listed[node])
        for split, node in enumerate(splits.tolist() if listed else ())
        if node in listed
    }
    threshold = np.nextafter(conditions[splits], np.float32("-inf")).astype(float)
    threshold[list(right)] = np.nan
    width = max(map(len, codes.values()), default=0)
    return Tree(
        column=column,
        threshold=threshold,
        missing_right=np.array(stored["default_left"])[splits] == 0,
        children=children,
        values=weight * conditions[leaves, None].astype(float),
        rows=np.ceil(np.array(stored["sum_hessian"])[leaves]).astype(int),
        output=output,
        categories_right=category_table(right, len(splits), width),
    )


def tree_json(tree: Tree, number: int, n_columns: int, codes: Codes) -> Json:
    tree = other_categories_sent(tree, right=False)
    nodes = nodes_of(tree)
    n_splits = len(tree.column)
    coded = np.isnan(tree.threshold)
    # XGBoost takes a right child to follow its sibling, so split i gets the nodes 2i+1 and 2i+2.
    order = np.concatenate([[0], nodes.children.ravel()])
    place = np.argsort(order)

    def placed(of_splits: np.ndarray, of_leaves: np.ndarray | float) -> list[float]:
        cells = np.concatenate([of_splits, np.full(len(tree.values), of_leaves)])
        return cells[order].tolist()

    conditions = np.nextafter(rounded_down(np.where(coded, 0, tree.threshold)), LARGEST)
    listing = sorted(np.flatnonzero(coded), key=place.__getitem__)
    sets = [codes_sent(tree, split, codes, right=True).tolist() for split in listing]
    sizes = [len(own) for own in sets]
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
        "categories": [code for own in sets for code in own],
        "categories_nodes": place[listing].tolist(),
        "categories_segments": np.cumsum([0, *sizes])[:-1].tolist(),
        "categories_sizes": sizes,
    }


def listing_tree(codes: Codes) -> Tree:
    """A tree of zeros with one split for each column, which lists all its codes but the last."""
    n_splits = len(codes)
    splits = np.arange(n_splits, dtype=np.int32)
    children = np.column_stack([splits + 1, ~splits])
    children[-1, 0] = ~n_splits
    right = {split: np.arange(len(own) - 1) for split, own in enumerate(codes.values())}
    return Tree(
        column=np.array(list(codes), dtype=np.uint32),
        threshold=np.full(n_splits, np.nan),
        missing_right=np.zeros(n_splits, dtype=bool),
        children=children,
        values=np.zeros((n_splits + 1, 1)),
        rows=np.ones(n_splits + 1, dtype=int),
        categories_right=category_table(right, n_splits, max(map(len, codes.values()))),
    )
