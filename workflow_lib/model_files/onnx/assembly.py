"""A whole model as ONNX: its inputs, its steps and its trees."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from onnx import ModelProto, helper
from scipy import sparse
from sklearn.compose import ColumnTransformer

from workflow_lib.model_files.onnx.builder import GraphBuilder, TensorColumn, columns_of
from workflow_lib.model_files.onnx.categories import as_codes, without_sets
from workflow_lib.model_files.onnx.steps import add_step
from workflow_lib.model_files.onnx.trees import (
    add_classifier,
    add_float32_regressor,
    add_regressor,
    check_size,
)
from workflow_lib.model_files.step_columns import through_steps
from workflow_lib.model_files.tree_models import (
    as_table,
    bare_library,
    clear_of_zero,
    holds_numbers,
    listed_categories,
)
from workflow_lib.trees.form import Model, Table, TreeSum
from workflow_lib.trees.models import answers, rows_of
from workflow_lib.trees.rows import AbsentIsMissing

TOLERANCE = 1e-5
"""For a probability. For a number, it is this share of how far the answers spread."""

SAMPLE_ROWS = 2000
LAST_DIGITS = 1e-14
"""A value that lay on a threshold stays below it, though a logarithm's last digits may differ."""


class OnnxSource:
    """A model and its rows, from which graphs are made.

    Attributes
    ----------
    precisions : tuple of float32 and float64
        The types in which the inputs can be taken, the better first.
    zero_is_missing : bool
        Whether the steps give a sparse matrix to a library for which an absent cell is missing.
    """

    def __init__(self, model: Model, X: Table) -> None:
        self.model = model
        self.X = X = as_table(X)
        self.library, self.steps = bare_library(model, "onnx")
        self.form = self.library.read()
        check_size(self.form)
        self.precisions = (np.float64, np.float32) if self.steps else (self.form.dtype,)
        absent_is_missing = isinstance(rows_of(model, X[:1]), AbsentIsMissing)
        self.zero_is_missing = absent_is_missing and bool(self.steps)

    def proto(self, number: type[np.floating]) -> ModelProto:
        graph = GraphBuilder(number)
        inputs = self._inputs(graph)
        columns = through_steps(self.steps, self.X, inputs, partial(add_step, graph))
        listed = listed_categories(self.library, self.X, self.steps)
        columns = self._with_gaps(graph, as_codes(graph, listed, columns))
        form = self._with_safe_thresholds(graph)
        form, columns = without_sets(graph, form, columns, self.library.near_zero)
        rows = graph.cast(graph.matrix(columns), form.dtype)
        if form.classes is not None:
            add_classifier(graph, form, rows)
        elif self.library.adds_in is np.float32:
            add_float32_regressor(graph, form, rows)
        else:
            add_regressor(graph, form, rows, self._answer_type())
        proto = graph.model()
        if (names := self._names()) is not None:
            helper.set_model_props(proto, {"columns": json.dumps(names)})
        return proto

    def _names(self) -> list[str] | None:
        if self.steps:
            fitted = getattr(self.model, "feature_names_in_", None)
            return None if fitted is None else list(fitted)
        return self.library.column_names

    def _inputs(self, graph: GraphBuilder) -> list[TensorColumn]:
        """One input, "X". Texts, categories or a ColumnTransformer on a frame need one a column."""
        X = self.X
        if sparse.issparse(X) or (not isinstance(X, pd.DataFrame) and X.dtype.kind in "biuf"):
            return graph.input("X", X.shape[1])
        frame = pd.DataFrame(X).infer_objects()
        by_name = any(isinstance(step, ColumnTransformer) for step in self.steps)
        if not by_name and all(holds_numbers(cells) for _, cells in frame.items()):
            return graph.input("X", X.shape[1])
        columns = []
        for name, cells in frame.items():
            kind = cells.dtype
            categories = kind.categories if isinstance(kind, pd.CategoricalDtype) else None
            is_number = holds_numbers(cells if categories is None else categories)
            is_text = not is_number and kind.kind not in "Mm"
            [column] = graph.input(str(name), 1, is_text)
            # A library that knows no categories reads numbers as they are.
            if categories is not None and (is_text or self._reads_codes(frame, name)):
                column = replace(column, categories=tuple(categories))
            columns.append(column)
        return columns

    def _reads_codes(self, frame: pd.DataFrame, name: object) -> bool:
        if self.steps:
            return False
        sample = frame.iloc[:SAMPLE_ROWS]
        seen = rows_of(self.model, sample)[:, frame.columns.get_loc(name)]
        return not np.array_equal(seen, sample[name].astype(seen.dtype), equal_nan=True)

    def _with_gaps(self, graph: GraphBuilder, columns: list[TensorColumn]) -> list[TensorColumn]:
        """With NaN in place of each number that the library takes for missing."""
        markers = {0.0} if self.zero_is_missing else set()
        if not np.isnan(self.library.missing):
            markers.add(self.library.missing)
        if not markers:
            return columns
        cells = graph.matrix(columns)
        dtype = self.form.dtype
        for marker in sorted(markers):
            apart = graph.add("Sub", graph.cast(cells, dtype), np.array(marker, dtype))
            reach = np.array(self.library.near_zero, dtype)
            absent = graph.add("LessOrEqual", graph.add("Abs", apart), reach)
            cells = graph.add("Where", absent, graph.numbers(np.nan), cells)
        # Where tiny numbers count as zero and zero as missing, the code 0 is still a category.
        spared = (self.form.n_categories > 0) & bool(self.library.near_zero)
        pairs = zip(columns, columns_of(cells, len(columns)), spared, strict=True)
        return [old if spare else new for old, new, spare in pairs]

    def _with_safe_thresholds(self, graph: GraphBuilder) -> TreeSum:
        trees = []
        for tree in self.form.trees:
            edges = clear_of_zero(tree.threshold, self.library.near_zero)
            if graph.inexact and self.form.dtype is np.float64:
                edges = edges * (1 + LAST_DIGITS * np.sign(edges))
            trees.append(replace(tree, threshold=edges))
        return replace(self.form, trees=trees)

    def _answer_type(self) -> type[np.floating]:
        """float32, unless the answers lie so far from zero that it would not keep them apart."""
        given = answers(self.model, self.X[:SAMPLE_ROWS])
        rounding = np.finfo(np.float32).eps * np.abs(np.median(given))
        return np.float32 if rounding <= TOLERANCE * spread_of(given) / 2 else np.float64


def spread_of(answers: np.ndarray) -> float:
    """The mean distance from the median."""
    return float(np.abs(answers - np.median(answers)).mean())
