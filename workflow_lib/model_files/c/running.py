"""What the header does with its tables, in NumPy, so that they are checked without a compiler."""

import numpy as np
from scipy.special import expit, softmax

from workflow_lib.model_files.c.leaves import LeafLayout, class_bits
from workflow_lib.model_files.c.packing import Packed


def run(model: Packed, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The answers on float32 rows, and for a classifier the position of each row's label."""
    sums = _sums(model, rows)
    scores = sums.astype(float) * model.leaves.step + model.leaves.offset
    if model.classes is None:
        return {"identity": np.asarray, "exp": np.exp, "logistic": expit}[model.link](
            scores[:, 0]
        ), None
    if sums.shape[1] == 1 < len(model.classes):
        second = expit(scores) if model.link == "logistic" else scores
        labels = sums >= 0 if model.second_wins_ties else sums > 0
        return np.hstack([1 - second, second]), labels[:, 0].astype(int)
    if model.link == "softmax":
        return softmax(scores, axis=1), sums.argmax(axis=1)
    spare = 1 - scores.sum(axis=1, keepdims=True) if model.leaves.whole else 0
    return scores + spare / sums.shape[1], sums.argmax(axis=1)


def _sums(model: Packed, rows: np.ndarray) -> np.ndarray:
    tables, leaves = model.tables, model.leaves
    sums = np.tile(leaves.tables["start"], (len(rows), 1))
    questions, lefts = _nodes(model)
    root = 0
    for tree, size in enumerate(tables["sizes"].tolist()):
        node = np.full(len(rows), root)
        leaf = node + tree
        rest = np.full(len(rows), size)
        root += size
        while len(going := np.flatnonzero(rest)):
            left = lefts[node[going]]
            right = _ask(model, rows, going, questions[node[going]])
            node[going] += 1 + right * left
            leaf[going] += right * (left + 1)
            rest[going] = np.where(right, rest[going] - left - 1, left)
        _add_leaves(model, sums, tree, leaf)
    return sums if leaves.whole else sums / leaves.divisor


def _nodes(model: Packed) -> tuple[np.ndarray, np.ndarray]:
    """Each split's question, and the splits on its left."""
    if model.left_bits is not None:
        return np.divmod(model.tables["nodes"].astype(np.intp), 2**model.left_bits)
    questions, lefts = (model.tables.get(name, np.zeros(0)) for name in ("questions", "lefts"))
    return questions.astype(np.intp), lefts.astype(np.intp)


def _add_leaves(model: Packed, sums: np.ndarray, tree: int, leaf: np.ndarray) -> None:
    tables, layout = model.tables, model.leaves.layout
    row = tables["rows"][leaf] if layout is LeafLayout.SHARED else leaf
    values = tables["values"][row].astype(sums.dtype)
    if layout is LeafLayout.SINGLE:
        factor = 2 ** int(tables["shifts"][tree]) if "shifts" in tables else 1
        sums[:, tree % sums.shape[1]] += factor * values[:, 0]
    elif layout is LeafLayout.VOTES:
        for votes in values.T:
            strength, voted = np.divmod(votes, 2 ** class_bits(sums.shape[1]))
            sums[np.arange(len(sums)), voted] += strength
    else:
        sums += values


def _ask(model: Packed, rows: np.ndarray, going: np.ndarray, question: np.ndarray) -> np.ndarray:
    tables, thresholds = model.tables, model.questions.thresholds
    value = rows[going, tables["columns"][question]]
    on_sets = question >= len(thresholds.column)
    right = np.empty(len(value), dtype=bool)
    if on_sets.any():
        byte, bit = np.divmod(_slots(model, value[on_sets]), 8)
        right[on_sets] = tables["sets"][question[on_sets] - len(thresholds.column), byte] >> bit & 1
    if not on_sets.all():
        value, question = value[~on_sets], question[~on_sets]
        above = value > tables["thresholds"][question]
        if "holes" in tables:
            low, high = tables["holes"][tables["hole"][question]].T
            above ^= (value >= low) & (value <= high)
        right[~on_sets] = above | (np.isnan(value) & (question >= thresholds.first_missing_right))
    return right


def _slots(model: Packed, value: np.ndarray) -> np.ndarray:
    sets = model.questions.sets
    wanted = np.where((value > sets.floor) & (value < 0), 0, value)
    wanted = np.floor(wanted) if sets.truncated else wanted
    slot = np.searchsorted(sets.numbers, wanted).clip(max=len(sets.numbers) - 1)
    return np.where(sets.numbers[slot] == wanted, slot, len(sets.numbers) + np.isnan(value))
