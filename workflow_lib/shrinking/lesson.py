"""What the small forest learns from: synthetic rows, and the probabilities to give them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from workflow_lib.core.chunks import chunks, dense
from workflow_lib.pools import synthetic
from workflow_lib.shrinking.kernels import compact, mean_probabilities
from workflow_lib.shrinking.out_of_bag import OutOfBag, out_of_bag
from workflow_lib.trees.form import Tree
from workflow_lib.trees.routing import route
from workflow_lib.trees.sklearn_forests import class_shares, member_columns

LEAST_ROWS = 20_000
ROWS_PER_LEAF = 30
MOST_LEAVES_STORED = 300_000_000  # Four bytes each.
MOST_TARGET_CELLS = 20_000_000

LEAST_LABEL_SHARE = 0.15
BLIND_LABEL_SHARE = 0.25
"""The labels' share in the targets when there are no out-of-bag rows to choose it by."""


@dataclass(frozen=True)
class Lesson:
    """`leaves` (trees, synthetic rows), compact `targets`, and the training rows' evidence."""

    leaves: np.ndarray
    targets: np.ndarray
    out_of_bag: OutOfBag | None


def prepare_lesson(
    forest: Any, trees: list[Tree], X: Any, codes: np.ndarray, rng: np.random.Generator
) -> Lesson:
    """Mix the float32 rows `X`, and aim at a blend of the forest's answer and the parents' labels.

    The forest is unsure between its training rows, where their labels often still know better.
    """
    n_classes, threads = len(forest.classes_), effective_n_jobs(forest.n_jobs)
    count = LEAST_ROWS + ROWS_PER_LEAF * sum(len(tree.values) for tree in trees) // len(trees)
    count = min(count, MOST_LEAVES_STORED // len(trees), MOST_TARGET_CELLS // n_classes)
    sample = np.sort(rng.permutation(len(codes))[:count])
    evidence = out_of_bag(forest, trees, X, codes, sample, threads)

    # Columns that no tree tests are left out, which makes wide sparse rows affordable.
    used = np.unique(np.concatenate([[0], *(tree.column for tree in trees)]))
    trees = [
        replace(tree, column=np.searchsorted(used, tree.column).astype(np.uint32)) for tree in trees
    ]
    X, codes = X[sample][:, used], codes[sample]
    order = np.lexsort((rng.random(len(codes)), route(trees[:1], X)[0]))
    nearest = synthetic.nearest_rows(X, _importance(forest)[used], order, rng)
    parents = synthetic.draw_parents(nearest, count, rng)
    continuous = synthetic.continuous_columns(X)
    leaves = np.empty((len(trees), count), dtype=np.uint32)
    for chunk in chunks(count, len(used)):
        first, second = (dense(X[rows]) for rows in parents[:, chunk])
        leaves[:, chunk] = route(trees, synthetic.mix(first, second, continuous, rng), threads)

    labels = (codes[:, None] == np.arange(n_classes)).astype(float)
    share = 0.0 if _reweighted(forest, labels) else _label_share(labels, nearest, evidence)
    targets = (1 - share) * mean_probabilities(trees, leaves)
    for rows in parents:
        targets += share / 2 * compact(labels)[rows]
    return Lesson(leaves, targets, evidence)


def _importance(forest: Any) -> np.ndarray:
    total = np.zeros(forest.n_features_in_)
    for member, columns in zip(forest.estimators_, member_columns(forest), strict=True):
        np.add.at(total, columns, member.feature_importances_)
    return np.maximum(total, 0) / len(forest.estimators_)


def _reweighted(forest: Any, labels: np.ndarray) -> bool:
    """Whether the trees saw the classes in other shares than the labels have.

    That comes from class weights, sample weights or resampling, which raw labels would undo.
    """
    seen, given = class_shares(forest), labels.mean(axis=0)
    chance = 4 * np.sqrt(given / (len(labels) * min(len(forest.estimators_), 10)))
    return bool((np.abs(seen - given) > 0.25 * given + chance).any())


def _label_share(labels: np.ndarray, nearest: np.ndarray, evidence: OutOfBag | None) -> float:
    """Grows with the weight that neighbours' votes earn beside the forest's, out of bag."""
    if evidence is None:
        return BLIND_LABEL_SHARE
    weights = 1 / np.arange(1, nearest.shape[1] + 1)
    votes = sum(weight * labels[rows] for weight, rows in zip(weights, nearest.T, strict=True))
    judged, probabilities = evidence.unseen.any(axis=0), evidence.probabilities()
    step = (votes / weights.sum() - probabilities)[judged]
    earned = ((labels - probabilities)[judged] * step).sum() / max((step**2).sum(), 1e-12)
    return LEAST_LABEL_SHARE + float(np.clip(earned, 0, 1)) / 2
