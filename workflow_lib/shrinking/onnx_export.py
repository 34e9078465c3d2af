"""An ONNX file that ONNX Runtime has shown to answer as the model does, or a refusal."""

import json
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd
from onnx import GraphProto, helper
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from workflow_lib.core.errors import UserError
from workflow_lib.pools.refusals import unwrapped
from workflow_lib.shrinking.onnx_graph import OPSETS, forest_model
from workflow_lib.trees.form import rounded_down
from workflow_lib.trees.sklearn_forests import flatten

TOLERANCE = 1e-5
"""ONNX adds in float32. Labels may differ only between classes that are this close."""

PROBES = 2000


def checked_onnx(model: Any, X: Any) -> bytes:
    """The model as ONNX. skl2onnx converts a pipeline's steps, in float64 where it can."""
    forest, steps = unwrapped(model)
    if not steps:
        return _checked(model, None, [X, *_probes(forest, X)])
    by_column = isinstance(X, pd.DataFrame) and (
        any(isinstance(step, ColumnTransformer) for step in steps) or not all(_numeric(X))
    )
    for precise in (True, False):
        try:
            front = _converted(steps, X, by_column, precise)
            return _checked(model, front, [X, *_with_gaps(model, X)])
        except ImportError:
            raise UserError("a pipeline needs skl2onnx: pip install 'ensprune[onnx]'") from None
        except Exception as error:  # skl2onnx and the runtime have errors of many types.
            reason = str(error).strip().partition("\n")[0][:300].rstrip(".")
    raise UserError(
        f"the pipeline's steps have no faithful ONNX form: {reason}. Write .skops or .joblib, or "
        "shrink the forest alone on the transformed rows."
    )


def _numeric(frame: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]


def _converted(steps: tuple[Any, ...], X: Any, by_column: bool, precise: bool) -> GraphProto:
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, StringTensorType

    number = DoubleTensorType if precise else FloatTensorType
    inputs = [("X", number([None, X.shape[1]]))]
    if by_column:
        kinds = zip(X.columns, _numeric(X), strict=True)
        inputs = [(name, (number if flag else StringTensorType)([None, 1])) for name, flag in kinds]
    return convert_sklearn(make_pipeline(*steps), initial_types=inputs, target_opset=OPSETS).graph


def _checked(model: Any, front: GraphProto | None, batches: list[Any]) -> bytes:
    proto = forest_model(unwrapped(model)[0], front)
    if hasattr(model, "feature_names_in_"):
        helper.set_model_props(proto, {"columns": json.dumps(model.feature_names_in_.tolist())})
    content, options = proto.SerializeToString(), onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    for X in batches:
        labels, answers = session.run(None, _feed(session, X))
        expected = model.predict_proba(X)
        near_best = expected >= expected.max(axis=1, keepdims=True) - TOLERANCE
        classes = model.classes_.astype(str) if labels.dtype == object else model.classes_
        differ = ~((labels[:, None] == classes) & near_best).any(axis=1)
        differ |= ~(np.abs(answers - expected) <= TOLERANCE).all(axis=1)
        if differ.any():
            raise UserError(
                f"ONNX Runtime answers differently on {differ.sum():,} of {len(differ):,} rows."
            )
    return content


def _feed(session: Any, X: Any) -> dict[str, np.ndarray]:
    """A missing text is fed as the empty string."""
    inputs, frame, feed = session.get_inputs(), pd.DataFrame(X), {}
    for position, entry in enumerate(inputs):
        cells = frame if len(inputs) == 1 else frame.iloc[:, [position]]
        if entry.type == "tensor(string)":
            feed[entry.name] = cells.astype(object).fillna("").astype(str).to_numpy(object)
        else:
            feed[entry.name] = cells.to_numpy(float if "double" in entry.type else np.float32)
    return feed


def _probes(forest: Any, X: Any) -> list[Any]:
    """Rows that the data may lack: with cells on either side of a threshold, and missing."""
    rng, trees = np.random.default_rng(0), flatten(forest)
    columns = np.concatenate([tree.column for tree in trees])
    edges = rounded_down(np.concatenate([tree.threshold for tree in trees]))
    splits = np.flatnonzero(np.abs(edges) < np.finfo(np.float32).max)
    rows = np.asarray(X, dtype=np.float32)[rng.integers(len(X), size=PROBES)]
    for toward in (None, np.float32("inf")) * 4 if len(splits) else ():
        drawn = rng.choice(splits, PROBES)
        values = edges[drawn] if toward is None else np.nextafter(edges[drawn], toward)
        rows[np.arange(PROBES), columns[drawn]] = values
    probes = pd.DataFrame(rows, columns=X.columns) if isinstance(X, pd.DataFrame) else rows
    return [probes, *_with_gaps(forest, X)]


def _with_gaps(model: Any, X: Any) -> list[Any]:
    """Some rows with a fifth of their numbers missing, if the model takes such rows."""
    frame = pd.DataFrame(X).iloc[:PROBES]
    floats = np.array([pd.api.types.is_float_dtype(kind) for kind in frame.dtypes])
    frame = frame.mask((np.random.default_rng(0).random(frame.shape) < 0.2) & floats)
    rows = frame if isinstance(X, pd.DataFrame) else frame.to_numpy()
    try:
        model.predict_proba(rows)
    except ValueError:
        return []
    return [rows]
