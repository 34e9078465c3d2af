"""A forest as an ONNX graph that sends every row where scikit-learn does, NaN included."""

from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper

from workflow_lib.trees.form import Tree, rounded_down
from workflow_lib.trees.sklearn_forests import flatten

OPSETS = {"": 15, "ai.onnx.ml": 3}
IR_VERSION = 8


def forest_model(forest: Any, front: GraphProto | None = None) -> ModelProto:
    """A model with the outputs "label" and "probabilities". Ties go to the first class.

    Its input is "X", float32 of shape (rows, features), or else those of `front`, a graph whose
    one output is the forest's rows.
    """
    trees, classes = flatten(forest), _storable(forest.classes_)
    if front is None:
        shape = [None, int(forest.n_features_in_)]
        inputs, source = [helper.make_tensor_value_info("X", TensorProto.FLOAT, shape)], "X"
    else:
        inputs, source = list(front.input), front.output[0].name
    # A regressor, because runtimes give a classifier's scores special readings for two classes.
    nodes = [
        helper.make_node("Cast", [source], ["forest_rows"], to=TensorProto.FLOAT),
        helper.make_node(
            "TreeEnsembleRegressor",
            ["forest_rows"],
            ["forest_sums"],
            domain="ai.onnx.ml",
            n_targets=len(classes),
            **_tree_attributes(trees),
        ),
        helper.make_node("Div", ["forest_sums", "forest_size"], ["probabilities"]),
        helper.make_node("ArgMax", ["forest_sums"], ["forest_codes"], axis=1, keepdims=0),
        helper.make_node("Gather", ["forest_classes", "forest_codes"], ["label"]),
    ]
    labels = numpy_helper.from_array(classes, "forest_classes")
    constants = [labels, numpy_helper.from_array(np.array(len(trees), np.float32), "forest_size")]
    outputs = [
        helper.make_tensor_value_info("label", labels.data_type, [None]),
        helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [None, len(classes)]),
    ]
    if front is not None:
        nodes, constants = [*front.node, *nodes], [*front.initializer, *constants]
    return helper.make_model(
        helper.make_graph(nodes, "forest", inputs, outputs, constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="ensprune",
    )


def _storable(classes: np.ndarray) -> np.ndarray:
    kinds = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}
    if classes.dtype.kind in kinds:
        return classes.astype(kinds[classes.dtype.kind])
    return np.array([str(label) for label in classes], dtype=object)


def _tree_attributes(trees: list[Tree]) -> dict[str, Any]:
    """Each tree's splits come first, so that its root is node 0, and then its leaves."""
    attributes: dict[str, list[Any]] = {}
    for number, tree in enumerate(trees):
        n_splits, n_leaves = len(tree.column), len(tree.values)
        children = np.where(tree.children < 0, n_splits + ~tree.children, tree.children)
        of_splits = {
            "nodes_featureids": tree.column,
            "nodes_values": rounded_down(tree.threshold),
            "nodes_truenodeids": children[:, 0],
            "nodes_falsenodeids": children[:, 1],
            "nodes_missing_value_tracks_true": (~tree.missing_right).astype(int),
        }
        leaves, codes = np.nonzero(tree.values)
        own = {
            **{name: np.pad(values, (0, n_leaves)) for name, values in of_splits.items()},
            "nodes_treeids": np.full(n_splits + n_leaves, number),
            "nodes_nodeids": np.arange(n_splits + n_leaves),
            "nodes_modes": np.repeat(["BRANCH_LEQ", "LEAF"], [n_splits, n_leaves]),
            "target_treeids": np.full(len(leaves), number),
            "target_nodeids": n_splits + leaves,
            "target_ids": codes,
            "target_weights": tree.values[leaves, codes],
        }
        for name, values in own.items():
            attributes.setdefault(name, []).extend(values.tolist())
    return attributes
