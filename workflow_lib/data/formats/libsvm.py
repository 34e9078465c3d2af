"""The libsvm (SVMlight) format: a label, then index:value pairs. What is left out is 0.

scikit-learn's reader names no line in its errors, takes no words as labels, and is slow to import.
"""

import re
from array import array
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.grid import MEND, Grid
from workflow_lib.data.limits import check_shape
from workflow_lib.data.unpacking import Line

_LINE = re.compile(r"[^\s:;]+(\s+qid:\d+)?(\s+\d+:[^\s:,;]+)*")


def is_libsvm(head: list[str]) -> bool:
    lines = [own for line in head if (own := line.partition("#")[0].strip())][:20]
    paired = sum(":" in line for line in lines if _LINE.fullmatch(line))
    return paired > 0 and paired >= sum(len(line.split()) > 1 for line in lines) / 2


def read_libsvm(lines: Iterable[Line]) -> Grid:
    labels: dict[int, str] = {}
    rows, indices, values = array("q"), array("q"), array("d")
    for number, line in lines:
        label, *pairs = line.partition("#")[0].split() or [""]
        if "," in label or ":" in label:
            raise UserError(f"line {number} must start with one label, not {quoted([label])}.")
        if label:
            own = _pairs(pairs, number)
            check_shape(len(labels) + 1, max(own, default=0))
            rows.extend([len(labels)] * len(own))
            indices.extend(own)
            values.extend(own.values())
            labels[number] = label
    first, last = min(min(indices, default=1), 1), max(indices, default=0)
    check_shape(len(labels), last)
    dense = np.zeros((last + 1 - first, len(labels)))
    dense[np.asarray(indices) - first, np.asarray(rows)] = values
    names = ["label", *map(str, range(first, last + 1))]
    columns = [pa.chunked_array([cells]) for cells in (list(labels.values()), *dense)]
    return Grid("libsvm", names, columns, np.array(list(labels)), label=0)


def _pairs(pairs: list[str], line: int) -> dict[int, float]:
    own: dict[int, float] = {}
    for pair in pairs:
        index, _, value = pair.partition(":")
        try:
            if index != "qid":
                if not index.isdigit() or int(index) in own:
                    raise ValueError(index)
                own[int(index)] = float("nan" if value == "?" else value)
        except ValueError:
            fault = "which is cut off, repeats an index or is not index:value"
            raise UserError(f"line {line} has {quoted([pair])}, {fault}. {MEND}") from None
    return own
