"""The libsvm (SVMlight) format: a label, then index:value pairs. What is left out is 0.

scikit-learn's reader names no line in its errors, takes no words as labels, and is slow to import.
"""

import re
from array import array
from itertools import islice

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import quoted
from workflow_lib.data.grid import TEXT, Grid
from workflow_lib.data.limits import check_shape

_LINE = re.compile(r"[^\s:;]+(\s+qid:\d+)?(\s+\d+:[^\s:,;]+)*")


def _content(line: str) -> str:
    return line.partition("#")[0].strip()


def is_libsvm(lines: list[str]) -> bool:
    head = list(islice(filter(None, map(_content, lines)), 20))
    paired = sum(":" in line for line in head if _LINE.fullmatch(line))
    return paired > 0 and paired >= sum(len(line.split()) > 1 for line in head) / 2


def read_libsvm(lines: list[str]) -> Grid:
    labels: list[str] = []
    numbers, rows, indices, values = array("q"), array("q"), array("q"), array("d")
    for number, line in enumerate(map(_content, lines), 1):
        if not line:
            continue
        label, *pairs = line.split()
        if "," in label or ":" in label:
            raise UserError(f"line {number} must start with one label, not {quoted([label])}.")
        own = _pairs(pairs, number)
        check_shape(len(labels) + 1, max(own, default=0))
        rows.extend([len(labels)] * len(own))
        indices.extend(own)
        values.extend(own.values())
        labels.append(label)
        numbers.append(number)
    first, last = min(min(indices), 1), max(indices)
    check_shape(len(labels), last)
    dense = np.zeros((last + 1 - first, len(labels)))
    dense[np.asarray(indices) - first, np.asarray(rows)] = values
    names = ["label", *map(str, range(first, last + 1))]
    columns = [np.array(labels, dtype=TEXT), *dense]
    return Grid("libsvm", names, columns, np.asarray(numbers), label=0)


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
            raise UserError(
                f"line {line} has {quoted([pair])}, which is cut off, repeats an index or is not "
                "index:value. Correct the line, or list it under `skip_lines`."
            ) from None
    return own
