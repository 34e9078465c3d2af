"""A pipeline's steps as an ONNX graph, made by skl2onnx with an imputer of our own.

ONNX Runtime's Imputer takes no float64, and float32 moves scaled values across thresholds.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from onnx import GraphProto, TensorProto
from skl2onnx import convert_sklearn
from skl2onnx.algebra import onnx_ops as ops
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, StringTensorType
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from workflow_lib.model_files.onnx.graph import OPSETS
from workflow_lib.trees.form import Model, Table


def steps_graph(steps: Sequence[Model], X: Table, precise: bool) -> GraphProto:
    """Numbers are float64 if `precise`. Texts or a ColumnTransformer need an input per column."""
    number = DoubleTensorType if precise else FloatTensorType
    inputs = [("X", number([None, X.shape[1]]))]
    if isinstance(X, pd.DataFrame):
        kinds = [
            number if pd.api.types.is_numeric_dtype(kind) else StringTensorType for kind in X.dtypes
        ]
        if StringTensorType in kinds or any(isinstance(step, ColumnTransformer) for step in steps):
            inputs = [(name, kind([None, 1])) for name, kind in zip(X.columns, kinds, strict=True)]
    return convert_sklearn(
        make_pipeline(*steps),
        initial_types=inputs,
        target_opset=OPSETS,
        custom_conversion_functions={SimpleImputer: _convert_imputer},
        custom_shape_calculators={SimpleImputer: _imputer_shape},
    ).graph


def _imputer_shape(operator: Any) -> None:
    width = len(operator.raw_operator.get_feature_names_out())
    operator.outputs[0].type = type(operator.inputs[0].type)([None, width])


def _convert_imputer(scope: Any, operator: Any, container: Any) -> None:
    """A missing text is the empty string. A column that was empty in training is dropped."""
    imputer, version = operator.raw_operator, {"op_version": OPSETS[""]}
    rows, kind = ops.OnnxConcat(*operator.inputs, axis=1, **version), operator.inputs[0].type
    marker = imputer.missing_values
    if isinstance(kind, StringTensorType):
        fills = imputer.statistics_.astype(str).astype(object)
        flags = ops.OnnxLabelEncoder(
            rows,
            keys_strings=["" if pd.isna(marker) else marker],
            values_int64s=[1],
            default_int64=0,
            op_version=2,
        )
        absent = ops.OnnxCast(flags, to=TensorProto.BOOL, **version)
    else:
        fills = imputer.statistics_.astype(
            float if isinstance(kind, DoubleTensorType) else np.float32
        )
        absent = (
            ops.OnnxIsNaN(rows, **version)
            if pd.isna(marker)
            else ops.OnnxEqual(rows, np.array([marker], fills.dtype), **version)
        )
    kept = np.flatnonzero(~pd.isna(imputer.statistics_))
    parts = [ops.OnnxGather(ops.OnnxWhere(absent, fills, rows, **version), kept, axis=1, **version)]
    if imputer.add_indicator:
        flagged = ops.OnnxGather(absent, imputer.indicator_.features_, axis=1, **version)
        parts.append(ops.OnnxCast(flagged, to=kind._get_element_onnx_type(), **version))
    joined = ops.OnnxConcat(*parts, axis=1, output_names=operator.outputs[:1], **version)
    joined.add_to(scope, container)
