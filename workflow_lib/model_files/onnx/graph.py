"""A sum of trees as an ONNX graph that sends every row where its library does, NaN included."""

from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper

from workflow_lib.core.errors import UserError
from workflow_lib.trees.form import TreeSum, rounded_down

OPSETS = {"": 15, "ai.onnx.ml": 3}
IR_VERSION = 8
MOST_BYTES = 2**31
NODE_BYTES, WEIGHT_BYTES = 42, 17


def check_writable(form: TreeSum) -> None:
    if any(tree.categories_right.size for tree in form.trees):
        raise UserError("ONNX is not written for splits on categories. Choose another format.")
    weights = sum(np.count_nonzero(tree.values) for tree in form.trees)
    if (size := NODE_BYTES * form.n_nodes + WEIGHT_BYTES * weights) > MOST_BYTES:
        raise UserError(
            f"as ONNX this model would take about {size / 2**30:.1f} GB, and a file cannot be "
            "over 2 GB. Shrink it further, or choose another format."
        )


def onnx_model(form: TreeSum, missing: float, front: GraphProto | None = None) -> ModelProto:
    """A model with the outputs "label" and "probabilities", or "prediction" for regression.

    Its input is "X", of shape (rows, features) and the form's dtype, or else those of `front`, a
    graph whose one output is the trees' rows. Ties go to the first class.
    """
    width = helper.np_dtype_to_tensor_dtype(np.dtype(form.dtype))
    if front is None:
        table = helper.make_tensor_value_info("X", width, [None, form.n_columns])
        front = helper.make_graph([], "", [table], [table])
    nodes, constants = list(front.node), list(front.initializer)

    def add(operator: str, *inputs: str | np.ndarray, name: str = "", **attributes: Any) -> str:
        names = []
        for given in inputs:
            if not isinstance(given, str):
                constants.append(numpy_helper.from_array(given, f"trees_constant_{len(constants)}"))
            names.append(given if isinstance(given, str) else constants[-1].name)
        name = name or f"trees_{len(nodes)}"
        nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    rows = add("Cast", front.output[0].name, to=width)
    if not np.isnan(missing):
        absent = add("Equal", rows, np.array(missing, form.dtype))
        rows = add("Where", absent, np.array(np.nan, form.dtype), rows)
    # A regressor, because runtimes give a classifier's scores special readings for two classes.
    trees = {"domain": "ai.onnx.ml", "n_targets": len(form.base), **_tree_attributes(form)}
    sums = add("TreeEnsembleRegressor", rows, **trees)
    if form.averaged:
        sums = add("Div", sums, np.array(form.n_rounds, np.float32))
    else:
        sums = add("Add", sums, form.base.astype(np.float32))
    link = {"identity": "Identity", "logistic": "Sigmoid", "softmax": "Softmax", "exp": "Exp"}
    linked = add(link[form.link], sums)
    if form.classes is None:
        add("Squeeze", linked, np.array([1]), name="prediction")
        outputs = [helper.make_tensor_value_info("prediction", TensorProto.FLOAT, [None])]
    else:
        first = [add("Sub", np.array(1, np.float32), linked)] if form.link == "logistic" else []
        shares = add("Concat", *first, linked, axis=1, name="probabilities")
        add(
            "Gather",
            _storable(form.classes),
            add("ArgMax", shares, axis=1, keepdims=0),
            name="label",
        )
        outputs = [
            helper.make_tensor_value_info("label", constants[-1].data_type, [None]),
            helper.make_tensor_value_info(shares, TensorProto.FLOAT, [None, len(form.classes)]),
        ]
    return helper.make_model(
        helper.make_graph(nodes, "trees", list(front.input), outputs, constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="ensprune",
    )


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
        n_splits, n_leaves, children = len(tree.column), len(tree.values), tree.child_nodes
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
