"""A model as the constant tables of a header.

A tree's splits stand in preorder, and so do its leaves. A split stores its question and the number
of splits on its left, from which both children's places follow, so there are no pointers.
"""

from dataclasses import dataclass, replace

import numpy as np

from workflow_lib.model_files.c.grids import grid_of
from workflow_lib.model_files.c.inputs import Inputs
from workflow_lib.model_files.c.leaves import Leaves, floating_leaves, narrowest, whole_leaves
from workflow_lib.model_files.c.questions import Questions, questions_of
from workflow_lib.model_files.tree_models import bare_library
from workflow_lib.trees.form import Link, Model, Table, Tree, TreeSum


@dataclass(frozen=True)
class Packed:
    """All that the header's code depends on.

    Attributes
    ----------
    tables : dict of arrays
        The members of the header's one constant, the widest type first so that none is padded.
    left_bits : int or None
        If given, "nodes" has a split's left size in so many low bits, and its question above
        them. If not, they are the tables "lefts" and "questions".
    link : str
        A forest's probabilities have the identity.
    """

    tables: dict[str, np.ndarray]
    left_bits: int | None
    questions: Questions
    leaves: Leaves
    link: Link
    classes: np.ndarray | None
    second_wins_ties: bool


def packed_model(model: Model, X: Table) -> tuple[Packed, Inputs]:
    form = bare_library(model, "C")[0].read()
    inputs = Inputs(model, X, form)
    return packed(form, inputs), inputs


def packed(form: TreeSum, inputs: Inputs) -> Packed:
    form = replace(form, trees=_in_turns(form))
    questions = questions_of(form, inputs)
    orders = [_Preorder(tree) for tree in form.trees]
    sizes = [len(tree.column) for tree in form.trees]
    by_tree = np.split(questions.of_splits, np.cumsum(sizes)[:-1])
    asked = np.concatenate([own[order.splits] for own, order in zip(by_tree, orders, strict=True)])
    left_bits, nodes = _node_tables(asked, np.concatenate([order.lefts for order in orders]))

    adds_in = inputs.library.adds_in
    leaf_orders = [order.leaves for order in orders]
    if grid := grid_of(form, adds_in):
        leaves = whole_leaves(grid, leaf_orders)
    else:
        leaves = floating_leaves(form, leaf_orders, adds_in)

    tables = {"sizes": narrowest(sizes), **nodes, **_question_tables(questions), **leaves.tables}
    if leaves.n_sums == 1 or not tables["start"].any():  # The code holds it instead.
        del tables["start"]
    by_width = dict(sorted(tables.items(), key=lambda item: -item[1].itemsize))
    second = inputs.library.second_wins_ties and not leaves.whole
    return Packed(by_width, left_bits, questions, leaves, form.link, form.classes, second)


def _in_turns(form: TreeSum) -> list[Tree]:
    """A tree for each output in turn. Each output keeps the order of its own."""
    outputs = 1 + max(tree.output for tree in form.trees)
    own = [[tree for tree in form.trees if tree.output == output] for output in range(outputs)]
    return [tree for turn in zip(*own, strict=True) for tree in turn]


class _Preorder:
    """A tree's splits and leaves in preorder, and how many splits lie left of each of those."""

    def __init__(self, tree: Tree) -> None:
        children = tree.children.tolist()
        below = [1] * len(children)
        for split in reversed(range(len(children))):
            below[split] += sum(below[child] for child in children[split] if child >= 0)
        nodes, waiting = [], [0 if children else ~0]
        while waiting:
            nodes.append(node := waiting.pop())
            waiting += reversed(children[node]) if node >= 0 else ()
        order = np.array(nodes)
        self.splits = order[order >= 0]
        self.leaves = ~order[order < 0]
        left = tree.children.reshape(-1, 2)[self.splits, 0]
        self.lefts = np.array([*below, 0])[np.maximum(left, -1)]


def _node_tables(asked: np.ndarray, lefts: np.ndarray) -> tuple[int | None, dict[str, np.ndarray]]:
    if not len(asked):
        return None, {}
    bits = int(lefts.max()).bit_length()
    together = narrowest(asked << bits | lefts)
    apart = {"questions": narrowest(asked), "lefts": narrowest(lefts)}
    if together.nbytes < sum(table.nbytes for table in apart.values()):
        return bits, {"nodes": together}
    return None, apart


def _question_tables(questions: Questions) -> dict[str, np.ndarray]:
    thresholds, sets = questions.thresholds, questions.sets
    tables = {
        "columns": narrowest(np.concatenate([thresholds.column, sets.column])),
        "thresholds": thresholds.threshold,
        "sets": np.packbits(sets.right, axis=1, bitorder="little"),
    }
    if thresholds.hole.any():
        tables |= {"hole": narrowest(thresholds.hole), "holes": thresholds.holes}
    if sets.searched:
        tables["categories"] = sets.numbers
    return {name: table for name, table in tables.items() if table.size}  # C has no empty arrays.
