"""An ONNX file that ONNX Runtime has shown to answer as the model does, or a refusal."""

import json

import numpy as np
import onnxruntime
import pandas as pd
from onnx import ModelProto, helper
from scipy import sparse

from workflow_lib.core.chunks import chunks
from workflow_lib.core.errors import UserError
from workflow_lib.model_files.onnx.graph import check_writable, onnx_model
from workflow_lib.trees.form import Model, Table
from workflow_lib.trees.models import answers, library_of, rows_of
from workflow_lib.trees.probes import probe_rows, with_gaps
from workflow_lib.trees.wrappers import unwrapped

TOLERANCE = 1e-5
"""ONNX adds in float32. Labels may differ only between classes that are this close."""

PROBES = 2000


def checked_onnx(model: Model, X: Table) -> bytes:
    """The model as ONNX. A pipeline's steps are converted in float64 where they can be."""
    library, steps = library_of(model), unwrapped(model)[1]
    form = library.read()
    check_writable(form)
    if sparse.issparse(X):  # ONNX takes dense rows, so as many are checked as memory allows.
        X = (X.tocsr() if steps else rows_of(model, X))[next(chunks(*X.shape))].toarray()
    elif not isinstance(X, pd.DataFrame):
        X = np.asarray(X)
    if not steps:
        if any(kind == "category" for kind in map(str, getattr(X, "dtypes", ()))):
            raise UserError("ONNX is not written for pandas categories. Choose another format.")
        probes = probe_rows(form, PROBES)
        names = X.columns if isinstance(X, pd.DataFrame) else None
        more = [
            rows if names is None else pd.DataFrame(rows, columns=names)
            for rows in (probes, with_gaps(probes))
        ]
        return _checked(onnx_model(form, library.missing), model, X, more)
    for precise in (True, False):
        try:
            from workflow_lib.model_files.onnx.steps import steps_graph

            proto = onnx_model(form, library.missing, steps_graph(steps, X, precise))
            return _checked(proto, model, X, [_floats_missing(X)])
        except ImportError:
            raise UserError("a pipeline needs skl2onnx: pip install 'ensprune[onnx]'") from None
        except Exception as error:  # skl2onnx and the runtime have errors of many types.
            reason = str(error).strip().partition("\n")[0][:300].rstrip(".")
    raise UserError(
        f"the pipeline's steps have no faithful ONNX form: {reason}. Write .skops or .joblib, or "
        "shrink the last step alone on the transformed rows."
    )


def _checked(proto: ModelProto, model: Model, X: Table, probes: list[Table]) -> bytes:
    """The `probes` that the model itself refuses, as some refuse gaps, are left out."""
    library = library_of(model)
    names = (
        getattr(model, "feature_names_in_", None) if unwrapped(model)[1] else library.column_names
    )
    if names is not None:
        helper.set_model_props(proto, {"columns": json.dumps(list(names))})
    content, options = proto.SerializeToString(), onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    for rows in (X, *probes):
        try:
            expected = answers(model, rows)
        except ValueError:
            if rows is X:
                raise
            continue
        differ = _differ(session.run(None, _feed(session, rows)), expected, library.classes)
        if differ.any():
            raise UserError(
                f"ONNX Runtime answers differently on {differ.sum():,} of {len(differ):,} rows."
            )
    return content


def _differ(
    outputs: list[np.ndarray], expected: np.ndarray, classes: np.ndarray | None
) -> np.ndarray:
    if classes is None:
        size = np.abs(expected) + np.abs(expected).mean()
        return ~(np.abs(outputs[0] - expected) <= TOLERANCE * size)
    labels, shares = outputs
    near_best = expected >= expected.max(axis=1, keepdims=True) - TOLERANCE
    named = labels[:, None] == (classes.astype(str) if labels.dtype == object else classes)
    return ~(named & near_best).any(axis=1) | ~(np.abs(shares - expected) <= TOLERANCE).all(axis=1)


def _feed(session: onnxruntime.InferenceSession, X: Table) -> dict[str, np.ndarray]:
    """A missing text is fed as the empty string."""
    inputs, frame, feed = session.get_inputs(), pd.DataFrame(X), {}
    for position, entry in enumerate(inputs):
        cells = frame if len(inputs) == 1 else frame.iloc[:, [position]]
        if entry.type == "tensor(string)":
            feed[entry.name] = cells.astype(object).fillna("").astype(str).to_numpy(object)
        else:
            feed[entry.name] = cells.astype(
                float if "double" in entry.type else np.float32
            ).to_numpy()
    return feed


def _floats_missing(X: Table) -> Table:
    """Some rows with a fifth of the cells missing in their columns of floats."""
    frame = pd.DataFrame(X).iloc[:PROBES]
    floats = np.array([pd.api.types.is_float_dtype(kind) for kind in frame.dtypes])
    frame = frame.mask(np.isnan(with_gaps(np.zeros(frame.shape))) & floats)
    return frame if isinstance(X, pd.DataFrame) else frame.to_numpy()
