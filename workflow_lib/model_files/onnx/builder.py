"""An ONNX graph under construction, and the columns that flow through it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, compose, helper, numpy_helper

OPSETS = {"": 15, "ai.onnx.ml": 3}
IR_VERSION = 8


@dataclass(frozen=True)
class TensorColumn:
    """One column of a tensor of shape (rows, `width`). A missing text is the empty string.

    `categories` are those of a pandas column that no step has changed. `gap_texts` are what a
    step has made of a missing text.
    """

    tensor: str
    index: int
    width: int
    is_text: bool = False
    categories: tuple[object, ...] | None = None
    gap_texts: tuple[str, ...] = ()


def columns_of(tensor: str, width: int, is_text: bool = False) -> list[TensorColumn]:
    return [TensorColumn(tensor, index, width, is_text) for index in range(width)]


class GraphBuilder:
    """The names of its own tensors hold a slash, which no input's name does.

    Attributes
    ----------
    number : float32 or float64
        The type of every column of numbers.
    inexact : bool
        Whether a function is computed whose last digit depends on the runtime.
    """

    def __init__(self, number: type[np.floating]) -> None:
        self.number = number
        self.inexact = False
        self._graph = helper.make_graph([], "trees", [], [])
        self._opsets = dict(OPSETS)
        self._taken: set[str] = set()

    def input(self, name: str, width: int, is_text: bool = False) -> list[TensorColumn]:
        name = self._free(re.sub(r"^(?=\d)|[^\w+]", "_", name) or "_")
        kind = TensorProto.STRING if is_text else element_type(self.number)
        self._graph.input.append(helper.make_tensor_value_info(name, kind, [None, width]))
        return columns_of(name, width, is_text)

    def output(self, tensor: str, name: str, dtype: np.dtype | type, shape: list[int]) -> None:
        """`shape` is that of one row's answer."""
        name = self._free(name)
        self._graph.node.append(helper.make_node("Identity", [tensor], [name]))
        info = helper.make_tensor_value_info(name, element_type(dtype), [None, *shape])
        self._graph.output.append(info)

    def _free(self, name: str) -> str:
        """The name, with underscores added until no input or output has it."""
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a node, and return its output. An array becomes a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        name = f"n/{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, array: np.ndarray) -> str:
        name = f"c/{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def numbers(self, values: object) -> np.ndarray:
        return np.array(values, dtype=self.number)

    def cast(self, tensor: str, dtype: type | None = None) -> str:
        return self.add("Cast", tensor, to=element_type(dtype or self.number))

    def matrix(self, columns: Sequence[TensorColumn]) -> str:
        """These columns side by side, as one tensor."""
        parts = []
        for (tensor, width), run in groupby(columns, lambda one: (one.tensor, one.width)):
            indices = np.array([one.index for one in run])
            whole = np.array_equal(indices, np.arange(width))
            parts.append(tensor if whole else self.add("Gather", tensor, indices, axis=1))
        return parts[0] if len(parts) == 1 else self.add("Concat", *parts, axis=1)

    def position_among(self, column: TensorColumn, known: Sequence[object]) -> str:
        """Each cell's position in `known`: its length for a gap, and one more for any other."""
        cells = self.matrix([column])
        count = len(known)
        if column.is_text:
            positions = {str(value): place for place, value in enumerate(known)}
            gap = next((positions[text] for text in column.gap_texts if text in positions), count)
            positions.setdefault("", gap)
            return self._looked_up(cells, positions, count + 1)
        equal = self.cast(self.add("Equal", cells, self.numbers([known])))
        short = self.add("MatMul", equal, self.numbers(count + 1 - np.arange(count))[:, None])
        short = self.add("Add", short, self.cast(self.add("IsNaN", cells)))
        return self.cast(self.add("Sub", self.numbers(count + 1), short), np.int64)

    def equals_text(self, cells: str, text: str) -> str:
        return self.cast(self._looked_up(cells, {text: 1}, 0), np.bool_)

    def _looked_up(self, cells: str, numbers: dict[str, int], default: int) -> str:
        return self.add(
            "LabelEncoder",
            cells,
            domain="ai.onnx.ml",
            keys_strings=list(numbers),
            values_int64s=list(numbers.values()),
            default_int64=default,
        )

    def rows_at(self, table: np.ndarray, positions: str) -> str:
        """For positions of shape (rows, 1), those rows of the table. Past its end is an error."""
        return self.add("Flatten", self.add("Gather", table, positions))

    def include(self, model: ModelProto, tensor: str) -> str:
        """Add a model of one input, with the operator sets that it needs. Gives its last output."""
        graph = compose.add_prefix_graph(model.graph, f"s/{len(self._graph.node)}/")
        self._graph.node.append(helper.make_node("Identity", [tensor], [graph.input[0].name]))
        self._graph.node.extend(graph.node)
        self._graph.initializer.extend(graph.initializer)
        for opset in model.opset_import:
            self._opsets[opset.domain] = max(opset.version, self._opsets.get(opset.domain, 1))
        return graph.output[-1].name

    def model(self) -> ModelProto:
        return helper.make_model(
            self._graph,
            opset_imports=[helper.make_opsetid(*opset) for opset in self._opsets.items()],
            ir_version=IR_VERSION,
            producer_name="ensprune",
        )


def element_type(dtype: np.dtype | type) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
