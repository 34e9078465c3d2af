"""LightGBM's text format for models.

The meaning of `decision_type` and of the category bits is that of `Tree::Decision` in LightGBM's
include/LightGBM/tree.h.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from workflow_lib.trees.codes import (
    Codes,
    bits_of,
    category_table,
    codes_sent,
    other_categories_sent,
    words_of,
)
from workflow_lib.trees.form import Tree
from workflow_lib.trees.nodes import nodes_of

# The bits of `decision_type`. Without either of the last two, a missing value counts as zero.
CATEGORICAL = 1
MISSING_LEFT = 2
ZERO_IS_MISSING = 4
NAN_IS_MISSING = 8

END = "end of trees"


class Fields(dict[str, str]):
    """The lines `name=value` of the header or of one tree."""

    def __init__(self, text: str) -> None:
        super().__init__(line.partition("=")[::2] for line in text.split("\n"))

    def numbers(self, name: str, dtype: type) -> np.ndarray:
        return np.fromstring(self.get(name, ""), dtype=dtype, sep=" ")

    def left_codes(self) -> dict[int, np.ndarray]:
        """For each split on categories, the codes that go left. Its threshold numbers its set."""
        if self.get("num_cat", "0") == "0":
            return {}
        words = self.numbers("cat_threshold", np.uint32)
        sets = np.split(words, self.numbers("cat_boundaries", int)[1:])
        numbers = self.numbers("threshold", float)
        coded = np.flatnonzero(self.numbers("decision_type", int) & CATEGORICAL)
        return {split: bits_of(sets[int(numbers[split])]) for split in coded.tolist()}


@dataclass(frozen=True)
class ModelText:
    """A model's header, the text of each tree, and what follows the trees."""

    head: str
    blocks: list[str]
    tail: str

    @classmethod
    def of(cls, text: str) -> "ModelText":
        trees, _, tail = text.partition(f"\n{END}")
        head, *blocks = re.split(r"\nTree=\d+\n", trees)
        return cls(head + "\n", blocks, tail)

    @property
    def settings(self) -> dict[str, str]:
        """The parameters of the last stage of training. Old files have none."""
        return dict(re.findall(r"^\[(\w+): (.*)\]$", self.tail, re.MULTILINE))

    def joined(self) -> str:
        trees = (f"Tree={number}\n{block}\n\n" for number, block in enumerate(self.blocks))
        return "".join([self.head, *trees, END, self.tail])


@dataclass(frozen=True)
class Survey:
    """What the trees themselves say. After `init_model`, the header describes only the last stage.

    Attributes
    ----------
    missing_kinds : int
        The bits ZERO_IS_MISSING and NAN_IS_MISSING of all splits on numbers.
    ambiguous : list of int
        The columns that are split both as numbers and as categories.
    """

    codes: Codes
    is_linear: bool
    missing_kinds: int
    ambiguous: list[int]

    @classmethod
    def of(cls, text: ModelText) -> "Survey":
        listed: dict[int, list[np.ndarray]] = defaultdict(list)
        numeric: set[int] = set()
        missing_kinds = 0
        is_linear = False
        for fields in map(Fields, text.blocks):
            columns = fields.numbers("split_feature", int)
            kinds = fields.numbers("decision_type", int)
            plain = kinds & CATEGORICAL == 0
            numeric.update(columns[plain].tolist())
            missing_kinds |= int(np.bitwise_or.reduce(kinds[plain]))
            is_linear |= fields.get("is_linear") == "1"
            for split, left in fields.left_codes().items():
                listed[int(columns[split])].append(left)
        ambiguous = sorted(numeric & set(listed))
        # A column of categories lists its codes, and one of numbers gives its range in brackets.
        for column, info in enumerate(Fields(text.head)["feature_infos"].split()):
            if info != "none" and info[0] != "[" and column not in numeric:
                listed[column].append(np.array(info.split(":"), dtype=int))
        every = {column: np.unique(np.concatenate(own)) for column, own in sorted(listed.items())}
        codes = {column: own[own >= 0] for column, own in every.items()}
        codes = {column: own if len(own) else np.arange(1) for column, own in codes.items()}
        return cls(codes, is_linear, missing_kinds & (ZERO_IS_MISSING | NAN_IS_MISSING), ambiguous)


def read_tree(block: str, scale: float, output: int, codes: Codes) -> Tree:
    fields = Fields(block)
    column = fields.numbers("split_feature", np.uint32)
    kind = fields.numbers("decision_type", int)
    threshold = fields.numbers("threshold", float)
    values = fields.numbers("leaf_value", float)
    children = [fields.numbers(side, np.int32) for side in ("left_child", "right_child")]
    coded = kind & CATEGORICAL > 0
    has_missing = kind & (ZERO_IS_MISSING | NAN_IS_MISSING) > 0
    left = {
        split: np.searchsorted(codes[int(column[split])], own)
        for split, own in fields.left_codes().items()
    }
    width = max(map(len, codes.values()), default=0)
    return Tree(
        column=column,
        threshold=np.where(coded, np.nan, threshold),
        missing_right=coded | np.where(has_missing, kind & MISSING_LEFT == 0, threshold < 0),
        children=np.column_stack(children),
        values=scale * values[:, None],
        rows=np.resize(fields.numbers("leaf_count", int), len(values)),
        output=output,
        categories_right=~category_table(left, len(kind), width),
    )


def tree_text(tree: Tree, missing_kind: int, codes: Codes) -> str:
    tree = other_categories_sent(tree, right=True)  # With missing values, as LightGBM sends them.
    nodes = nodes_of(tree)
    n_splits = len(tree.column)
    coded = np.isnan(tree.threshold)
    sets = [words_of(codes_sent(tree, at, codes, right=False)) for at in np.flatnonzero(coded)]
    numeric_kind = missing_kind + MISSING_LEFT * ~tree.missing_right
    fields = {
        "num_leaves": [len(tree.values)],
        "num_cat": [len(sets)],
        "split_feature": tree.column,
        "split_gain": nodes.gain,
        "threshold": np.where(coded, np.cumsum(coded) - 1, tree.threshold.clip(-1e300, 1e300)),
        "decision_type": np.where(coded, CATEGORICAL, numeric_kind),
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
