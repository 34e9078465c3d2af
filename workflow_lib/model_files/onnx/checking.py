"""An ONNX file that ONNX Runtime has shown to answer as the model does, or a refusal."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import onnxruntime
import pandas as pd
from scipy import sparse

from workflow_lib.core.chunks import chunks
from workflow_lib.core.errors import UserError
from workflow_lib.model_files.onnx.assembly import SAMPLE_ROWS, TOLERANCE, OnnxSource, spread_of
from workflow_lib.model_files.round_trip import REORDERING
from workflow_lib.model_files.tree_models import as_floats
from workflow_lib.trees.form import Table
from workflow_lib.trees.models import answers, rows_of
from workflow_lib.trees.probes import probe_rows, with_gaps
from workflow_lib.trees.rows import AbsentIsMissing

INPUT_TYPES = {"tensor(string)": object, "tensor(double)": np.float64, "tensor(float)": np.float32}

ROWS_AT_ONCE = 4096
"""Each distinct split on categories is a column of the graph, so all rows might not fit."""


def checked_onnx(source: OnnxSource) -> bytes:
    """A pipeline's steps are converted in float64 where they can be."""
    *better, last = source.precisions
    for number in better:
        with suppress(UserError), _reason_given(source):
            return _checked(source, number)
    with _reason_given(source):
        return _checked(source, last)


def most_bytes(source: OnnxSource) -> int:
    """The size of the largest file that `checked_onnx` might give."""
    *better, last = source.precisions
    sizes = []
    for number in better:
        with suppress(UserError), _reason_given(source):
            sizes.append(source.proto(number).ByteSize())
    with _reason_given(source):
        return max([*sizes, source.proto(last).ByteSize()])


@contextmanager
def _reason_given(source: OnnxSource) -> Iterator[None]:
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # The runtime and a user's steps have errors of many types.
        reason = str(error).strip().partition("\n")[0][:300].rstrip(".")
        if not source.steps:
            raise UserError(f"the model has no faithful ONNX form: {reason}.") from None
        raise UserError(
            f"the pipeline's steps have no faithful ONNX form: {reason}. Write .skops or .joblib, "
            "or shrink the last step alone on the transformed rows."
        ) from None


def _checked(source: OnnxSource, number: type[np.floating]) -> bytes:
    content = source.proto(number).SerializeToString()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    X = source.X
    if sparse.issparse(X):  # ONNX takes dense rows, so as many are checked as memory allows.
        X = X[next(chunks(*X.shape))]
    _compare(session, source, X, answers(source.model, X))
    for rows in _probes(source):
        try:
            with warnings.catch_warnings(action="ignore"):
                expected = answers(source.model, rows)
        except (ValueError, TypeError):  # Not every model takes gaps.
            continue
        _compare(session, source, rows, expected)
    return content


def _compare(
    session: onnxruntime.InferenceSession, source: OnnxSource, X: Table, expected: np.ndarray
) -> None:
    if sparse.issparse(X):
        seen = X if source.steps else rows_of(source.model, X)
        X = (seen if isinstance(seen, AbsentIsMissing) else X).toarray()
    parts = [
        session.run(None, _feed(session, X[start : start + ROWS_AT_ONCE]))
        for start in range(0, len(X), ROWS_AT_ONCE)
    ]
    outputs = list(map(np.concatenate, zip(*parts, strict=True)))
    classes = source.form.classes
    if classes is None:
        differ = ~(np.abs(outputs[0] - expected) <= _margins(source, expected))
    else:
        labels, shares = outputs
        near_best = expected >= expected.max(axis=1, keepdims=True) - TOLERANCE
        named = labels[:, None] == (classes.astype(str) if labels.dtype == object else classes)
        alike = (np.abs(shares - expected) <= TOLERANCE).all(axis=1)
        differ = ~((named & near_best).any(axis=1) & alike)
    if differ.any():
        raise UserError(
            f"ONNX Runtime answers differently on {differ.sum():,} of {len(differ):,} rows."
        )


def _margins(source: OnnxSource, expected: np.ndarray) -> np.ndarray:
    """Against how much the answers vary, plus what the library's own sums leave uncertain."""
    varying = np.abs(expected - np.median(expected)) + spread_of(expected)
    sizes = np.abs(expected)
    if source.form.link == "exp":  # An error in the score is a share of the answer.
        sizes = sizes * (1 + np.abs(np.log(sizes + np.finfo(float).tiny)))
    rounding = np.finfo(source.library.adds_in).eps * np.sqrt(1 + len(source.form.trees))
    # The leaves are stored in float32, which shows if the rows have hardly any spread.
    leaves = np.finfo(np.float32).eps * max(np.ptp(tree.values) for tree in source.form.trees)
    of_leaves = leaves * (1 if source.form.link == "identity" else np.abs(expected))
    return TOLERANCE * varying + (rounding + REORDERING) * sizes + of_leaves


def _feed(session: onnxruntime.InferenceSession, X: Table) -> dict[str, np.ndarray]:
    """A missing text is fed as the empty string."""
    inputs = session.get_inputs()
    frame = pd.DataFrame(X)
    feed = {}
    for position, entry in enumerate(inputs):
        cells = frame.iloc[:, position]
        if entry.type == "tensor(string)":
            table = cells.astype(object).map(str).mask(cells.isna(), "").to_numpy(object)[:, None]
        elif len(inputs) == 1 and isinstance(X, np.ndarray) and X.dtype != object:
            table = X
        elif len(inputs) == 1:
            table = np.column_stack([as_floats(own) for _, own in frame.items()])
        else:
            table = as_floats(cells)[:, None]
        feed[entry.name] = table.astype(INPUT_TYPES[entry.type])
    return feed


def _probes(source: OnnxSource) -> Iterator[Table]:
    """Rows with gaps. Where no step comes between, their numbers also lie beside thresholds."""
    X = source.X
    if sparse.issparse(X) and source.steps:
        return
    plain = not source.steps and not source.form.n_categories.any()
    is_frame = isinstance(X, pd.DataFrame)
    if plain and not (is_frame and "category" in map(str, X.dtypes)):
        rows = probe_rows(source.form, SAMPLE_ROWS)
        for probes in (rows, with_gaps(rows)):
            yield pd.DataFrame(probes, columns=X.columns) if is_frame else probes
        return
    sample = X[next(chunks(min(X.shape[0], SAMPLE_ROWS), X.shape[-1]))]
    frame = pd.DataFrame(sample.toarray() if sparse.issparse(X) else sample)
    gaps = np.isnan(with_gaps(np.zeros(frame.shape)))
    floats = np.array([pd.api.types.is_float_dtype(kind) for kind in frame.dtypes])
    for holed in (frame.mask(gaps & floats), frame.mask(gaps & frame.isna().any().to_numpy())):
        yield holed if is_frame else holed.to_numpy()
