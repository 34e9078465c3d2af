"""A pipeline's steps as ONNX nodes.

Encoders, scalers, the imputer and some functions are written here. skl2onnx refuses some, keeps
others to float32, which moves values across thresholds, and lags behind scikit-learn's releases.
It converts every other step.
"""

import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from onnx import TensorProto
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
)

from workflow_lib.core.errors import UserError
from workflow_lib.model_files.onnx.builder import OPSETS, GraphBuilder, TensorColumn, columns_of
from workflow_lib.model_files.step_columns import (
    ENCODERS,
    counts_seconds,
    encoded_widths,
    spells_cells,
    step_name,
    unseen_among,
    without_gaps,
)
from workflow_lib.trees.form import Model

FUNCTIONS = {np.log1p: "Log", np.log: "Log", np.sqrt: "Sqrt", np.abs: "Abs"}

SPELLED_GAPS = ("nan", "None", "<NA>", "NaT")

Columns = list[TensorColumn]


def add_step(graph: GraphBuilder, step: Model, columns: Columns) -> Columns:
    if type(step) in ENCODERS:
        return _encoded(graph, step, columns)
    if type(step) is SimpleImputer:
        return _imputed(graph, step, columns)
    if spells_cells(step):
        return [replace(column, gap_texts=SPELLED_GAPS) for column in columns]
    if counts_seconds(step):  # NumPy's missing time is the lowest int64.
        cells = graph.matrix(columns)
        lowest = graph.numbers(np.iinfo(np.int64).min)
        return columns_of(
            graph.add("Where", graph.add("IsNaN", cells), lowest, cells), len(columns)
        )
    if type(step) is FunctionTransformer and step.func in FUNCTIONS and not step.kw_args:
        cells = graph.matrix(columns)
        if step.func is np.log1p:
            cells = graph.add("Add", cells, graph.numbers(1))
        graph.inexact |= FUNCTIONS[step.func] == "Log"
        return columns_of(graph.add(FUNCTIONS[step.func], cells), len(columns))
    if operations := _scaling(step):
        cells = graph.matrix(columns)
        for operation, numbers in operations:
            cells = graph.add(operation, cells, graph.numbers(numbers))
        return columns_of(cells, len(columns))
    return _converted(graph, step, columns)


def _scaling(step: Model) -> list[tuple[str, np.ndarray]]:
    """A scaler's operations, in the order in which scikit-learn rounds. None for other steps."""
    operations = []
    if type(step) is StandardScaler:
        operations = [("Sub", step.mean_ if step.with_mean else None), ("Div", step.scale_)]
    elif type(step) is RobustScaler:
        operations = [("Sub", step.center_), ("Div", step.scale_)]
    elif type(step) is MaxAbsScaler and not getattr(step, "clip", False):
        operations = [("Div", step.scale_)]
    elif type(step) is MinMaxScaler and not step.clip:
        operations = [("Mul", step.scale_), ("Add", step.min_)]
    return [(name, numbers) for name, numbers in operations if numbers is not None]


def _encoded(graph: GraphBuilder, encoder: Model, columns: Columns) -> Columns:
    """Each column is looked up in a table of the encoder's own answers."""
    ends = np.cumsum([0, *encoded_widths(encoder)])
    encoded = []
    for position, column in enumerate(columns):
        own = slice(ends[position], ends[position + 1])
        width = int(own.stop - own.start)
        if not width:
            continue
        known = without_gaps(encoder.categories_[position])
        table = _answer_table(encoder, position, known, own)
        found = graph.position_among(column, known)
        if isinstance(encoder, OneHotEncoder):  # The place of each 1 is much less to store.
            places = np.where((table == 1).any(axis=1), table.argmax(axis=1), -1).astype(np.int32)
            every = np.arange(width, dtype=np.int32)[None]
            cells = graph.cast(graph.add("Equal", graph.rows_at(places, found), every))
        else:
            cells = graph.rows_at(graph.numbers(table), found)
        encoded += columns_of(cells, width)
    return encoded


def _answer_table(encoder: Model, position: int, known: list[object], own: slice) -> np.ndarray:
    """A row for each known category, for a gap and for an unseen one, as far as it takes those."""
    gap = next((value for value in encoder.categories_[position] if pd.isna(value)), np.nan)
    with suppress(ValueError, TypeError):
        return _answers(encoder, position, [*known, gap, unseen_among(known)], own)
    with suppress(ValueError, TypeError):
        return _answers(encoder, position, [*known, gap], own)
    return _answers(encoder, position, known, own)


def _answers(encoder: Model, position: int, values: list[object], own: slice) -> np.ndarray:
    frame = pd.DataFrame(
        {
            number: pd.Series(
                values if number == position else [categories[0]] * len(values),
                dtype=None if categories.dtype.kind in "iuf" else object,
            )
            for number, categories in enumerate(encoder.categories_)
        }
    )
    frame.columns = getattr(encoder, "feature_names_in_", frame.columns)
    with warnings.catch_warnings(action="ignore"):  # Of the unseen category.
        table = encoder.transform(frame)
    return table[:, own].toarray() if sparse.issparse(table) else np.asarray(table, float)[:, own]


def _imputed(graph: GraphBuilder, imputer: Model, columns: Columns) -> Columns:
    """A column that was empty in training is dropped, as the imputer drops it."""
    filled: dict[int, TensorColumn] = {}
    flags: dict[int, TensorColumn] = {}
    marker = imputer.missing_values
    for is_text in sorted({column.is_text for column in columns}):
        own = [position for position, column in enumerate(columns) if column.is_text == is_text]
        cells = graph.matrix([columns[position] for position in own])
        if is_text:
            fills = imputer.statistics_[own].astype(str).astype(object)
            absent = graph.equals_text(cells, "" if pd.isna(marker) else str(marker))
        elif pd.isna(marker):
            fills = graph.numbers(imputer.statistics_[own])
            absent = graph.add("IsNaN", cells)
        else:
            fills = graph.numbers(imputer.statistics_[own])
            absent = graph.add("Equal", cells, graph.numbers(marker))
        result = graph.add("Where", absent, fills, cells)
        filled.update(zip(own, columns_of(result, len(own), is_text), strict=True))
        if imputer.add_indicator:
            flags.update(zip(own, columns_of(graph.cast(absent), len(own)), strict=True))
    kept = [filled[int(position)] for position in np.flatnonzero(~pd.isna(imputer.statistics_))]
    flagged = imputer.indicator_.features_ if imputer.add_indicator else ()
    return kept + [flags[position] for position in flagged]


def _converted(graph: GraphBuilder, step: Model, columns: Columns) -> Columns:
    try:
        from skl2onnx import convert_sklearn
        from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, StringTensorType
    except ModuleNotFoundError:
        raise
    except ImportError:
        raise UserError(
            f"{step_name(step)} needs skl2onnx, which does not load with this scikit-learn"
        ) from None

    number = DoubleTensorType if graph.number is np.float64 else FloatTensorType
    kind = StringTensorType if columns[0].is_text else number
    try:
        model = convert_sklearn(
            step, initial_types=[("X", kind([None, len(columns)]))], target_opset=OPSETS
        )
    except Exception as error:  # skl2onnx has errors of many types.
        reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise UserError(f"{step_name(step)} cannot be converted ({reason})") from None
    given = model.graph.output[-1].type.tensor_type
    width = given.shape.dim[-1].dim_value or len(step.get_feature_names_out())
    cells = graph.include(model, graph.matrix(columns))
    is_text = given.elem_type == TensorProto.STRING
    return columns_of(cells if is_text else graph.cast(cells), width, is_text)
