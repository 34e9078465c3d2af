"""A sum of trees as ONNX nodes that send every row where its library does, NaN included."""

from dataclasses import replace
from typing import Any

import numpy as np
from onnx import numpy_helper

from workflow_lib.core.errors import UserError
from workflow_lib.model_files.onnx.builder import GraphBuilder
from workflow_lib.trees.form import TreeSum, rounded_down

MOST_BYTES = 2**31
NODE_BYTES = 42
WEIGHT_BYTES = 17
FAR_FROM_ZERO = 10
"""A base is that, if it is so many times the range of the widest tree."""


def check_size(form: TreeSum) -> None:
    weights = sum(np.count_nonzero(tree.values) for tree in form.trees)
    if (size := NODE_BYTES * form.n_nodes + WEIGHT_BYTES * weights) > MOST_BYTES:
        raise UserError(
            f"as ONNX this model would take about {size / 2**30:.1f} GB, and a file cannot be "
            "over 2 GB. Shrink it further, or choose another format."
        )


def add_classifier(graph: GraphBuilder, form: TreeSum, rows: str) -> None:
    """The outputs "label" and "probabilities". Ties go to the first class."""
    assert form.classes is not None
    shares = _scores(graph, form, rows, np.float32)
    if form.link == "softmax":
        shares = graph.add("Softmax", shares)
    elif form.link == "logistic":
        second = graph.add("Sigmoid", shares)
        first = graph.add("Sub", np.array(1, np.float32), second)
        shares = graph.add("Concat", first, second, axis=1)
    classes = _storable(form.classes)
    labels = graph.add("Gather", classes, graph.add("ArgMax", shares, axis=1, keepdims=0))
    graph.output(labels, "label", classes.dtype, [])
    graph.output(shares, "probabilities", np.float32, [len(classes)])


def add_regressor(graph: GraphBuilder, form: TreeSum, rows: str, dtype: type[np.floating]) -> None:
    """The output "prediction", of this type."""
    _add_prediction(graph, form, _scores(graph, _centred(form), rows, np.float64), dtype)


def add_float32_regressor(graph: GraphBuilder, form: TreeSum, rows: str) -> None:
    """The same for a library that adds its leaves in float32, one by one, from the base on.

    Far from zero the order of that sum shows in the answers, and a runtime's threads would change
    it. Each tree then has an output of its own, and those are added in order.
    """
    reach = max(np.ptp(tree.values) for tree in form.trees)
    if abs(form.base[0]) <= FAR_FROM_ZERO * reach:
        add_regressor(graph, form, rows, np.float32)
        return
    trees = [replace(tree, output=number) for number, tree in enumerate(form.trees_less(0))]
    apart = replace(form, trees=trees, base=np.zeros(len(trees)))
    running = graph.add("CumSum", _scores(graph, apart, rows, np.float32), np.array(1))
    total = graph.add("Gather", running, np.array([-1]), axis=1)
    _add_prediction(graph, form, graph.cast(total, np.float64), np.float32)


def _add_prediction(
    graph: GraphBuilder, form: TreeSum, answers: str, dtype: type[np.floating]
) -> None:
    if form.link == "exp":
        answers = graph.add("Exp", answers)
    elif form.link == "logistic":
        odds_against = graph.add("Exp", graph.add("Neg", answers))
        answers = graph.add("Div", np.array(1.0), graph.add("Add", np.array(1.0), odds_against))
    answers = graph.add("Squeeze", graph.cast(answers, dtype), np.array([1]))
    graph.output(answers, "prediction", dtype, [])


def _centred(form: TreeSum) -> TreeSum:
    """The same regressor with each tree's middle value in the base.

    The trees' sum leaves its operator as float32, which must then hold only what varies.
    """
    middles = [np.median(tree.values) for tree in form.trees]
    pairs = zip(form.trees, middles, strict=True)
    trees = [replace(tree, values=tree.values - middle) for tree, middle in pairs]
    total = np.mean(middles) if form.averaged else np.sum(middles)
    return replace(form, trees=trees, base=form.base + total)


def _scores(graph: GraphBuilder, form: TreeSum, rows: str, dtype: type[np.floating]) -> str:
    # A regressor, because runtimes give a classifier's scores special readings for two classes.
    trees = {"domain": "ai.onnx.ml", "n_targets": len(form.base), **_tree_attributes(form)}
    sums = graph.cast(graph.add("TreeEnsembleRegressor", rows, **trees), dtype)
    if form.averaged:
        sums = graph.add("Div", sums, np.array(form.n_rounds, dtype))
    return graph.add("Add", sums, form.base.astype(dtype))


def _storable(classes: np.ndarray) -> np.ndarray:
    kinds = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}
    if classes.dtype.kind in kinds:
        return classes.astype(kinds[classes.dtype.kind])
    return np.array([str(label) for label in classes], dtype=object)


def _tree_attributes(form: TreeSum) -> dict[str, Any]:
    """Each tree's splits come first, so that its root is node 0, and then its leaves."""
    attributes: dict[str, Any] = {}
    narrow = form.dtype is np.float32
    for number, tree in enumerate(form.trees):
        n_splits = len(tree.column)
        n_leaves = len(tree.values)
        children = tree.child_nodes
        of_splits = {
            "nodes_featureids": tree.column,
            "nodes_values": rounded_down(tree.threshold) if narrow else tree.threshold,
            "nodes_truenodeids": children[:, 0],
            "nodes_falsenodeids": children[:, 1],
            "nodes_missing_value_tracks_true": (~tree.missing_right).astype(int),
        }
        leaves, codes = np.nonzero(tree.values if tree.values.any() else tree.values + 1)
        own = {
            **{name: np.pad(values, (0, n_leaves)) for name, values in of_splits.items()},
            "nodes_treeids": np.full(n_splits + n_leaves, number),
            "nodes_nodeids": np.arange(n_splits + n_leaves),
            "nodes_modes": np.repeat(["BRANCH_LEQ", "LEAF"], [n_splits, n_leaves]),
            "target_treeids": np.full(len(leaves), number),
            "target_nodeids": n_splits + leaves,
            "target_ids": tree.output + codes,
            "target_weights": tree.values[leaves, codes],
        }
        for name, values in own.items():
            attributes.setdefault(name, []).extend(values.tolist())
    for name in () if narrow else ("nodes_values", "target_weights"):
        attributes[f"{name}_as_tensor"] = numpy_helper.from_array(np.array(attributes.pop(name)))
    return attributes
