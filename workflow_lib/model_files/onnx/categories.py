"""Splits on categories, as thresholds on new columns that say which way each split sends a row.

The tree operator that every runtime has knows no sets.
"""

from dataclasses import replace

import numpy as np

from workflow_lib.model_files.onnx.builder import GraphBuilder, TensorColumn, columns_of
from workflow_lib.trees.form import TreeSum
from workflow_lib.trees.library import Categories


def as_codes(
    graph: GraphBuilder, listed: Categories, columns: list[TensorColumn]
) -> list[TensorColumn]:
    """The categories that the library lists become their positions, and any other is missing."""
    coded = list(columns)
    for position, column in enumerate(columns):
        known = listed.get(position, column.categories)
        if known is not None:
            codes = graph.numbers([*range(len(known)), np.nan, np.nan])
            cells = graph.rows_at(codes, graph.position_among(column, known))
            coded[position] = TensorColumn(cells, 0, 1)
    return coded


def without_sets(
    graph: GraphBuilder, form: TreeSum, columns: list[TensorColumn], near_zero: float
) -> tuple[TreeSum, list[TensorColumn]]:
    """The same model with thresholds only, and its columns, which follow the given ones."""
    trees = [
        replace(tree, column=tree.column.copy(), threshold=tree.threshold.copy())
        for tree in form.trees
    ]
    splits: dict[int, list[tuple[int, int]]] = {}
    for number, tree in enumerate(trees):
        for split in np.flatnonzero(np.isnan(tree.threshold)).tolist():
            splits.setdefault(int(tree.column[split]), []).append((number, split))
    columns = list(columns)
    for position, own in splits.items():
        count = form.n_categories[position]
        sides = [
            [*sets[:count], trees[number].missing_right[split], sets[-1]]
            for number, split in own
            for sets in [trees[number].categories_right[split]]
        ]
        distinct, which = np.unique(sides, axis=0, return_inverse=True)
        for (number, split), new in zip(own, which.ravel(), strict=True):
            trees[number].column[split] = len(columns) + new
            trees[number].threshold[split] = 0.5
        whole = _whole_numbers(graph, columns[position], near_zero)
        found = graph.position_among(whole, list(form.own_codes.get(position, range(count))))
        columns += columns_of(graph.cast(graph.rows_at(distinct.T.copy(), found)), len(distinct))
    return replace(form, trees=trees), columns


def _whole_numbers(graph: GraphBuilder, column: TensorColumn, near_zero: float) -> TensorColumn:
    """A library drops a code's fraction. One that reads tiny numbers as zero cuts toward zero."""
    cells = graph.matrix([column])
    if near_zero:
        size = graph.add("Floor", graph.cast(graph.add("Abs", cells), np.float32))
        whole = graph.add("Mul", size, graph.add("Sign", graph.cast(cells, np.float32)))
    else:
        whole = graph.add("Floor", graph.cast(cells, np.float32))
    return TensorColumn(graph.cast(whole), 0, 1)
