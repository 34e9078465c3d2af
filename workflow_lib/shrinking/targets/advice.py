"""How far the targets follow the labels of a synthetic row's parents, and not its teacher."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.shrinking.teachers.base import Teacher
from workflow_lib.shrinking.teachers.tree_teacher import TreeTeacher
from workflow_lib.trees.form import Model, Table, Tree
from workflow_lib.trees.out_of_bag import OutOfBag, out_of_bag
from workflow_lib.trees.routing import route
from workflow_lib.trees.sklearn_forests import class_shares, drawn_rows

LEAST_LABEL_SHARE = 0.15
BLIND_LABEL_SHARE = 0.25
"""The labels' share in the targets when there are no out-of-bag rows to choose it by."""

BOOSTED_SHARE = 0.15
"""With a leaf for each row, a boosted model is too sure between rows. The parents soften that."""

CHECKED_TREES = 3
POLLED_TREES = 32
MOSTLY_KNOWN = 0.9
"""A forest that backs this share of the labels knows its rows by heart."""


@dataclass(frozen=True)
class Advice:
    """What each parent row says.

    Attributes
    ----------
    labels : (parents, classes), or (parents, 1) for numbers
    shares : (parents,)
        The share in a target that a row would have if it were both its parents.
    """

    labels: np.ndarray
    shares: np.ndarray

    def targets(self, answers: np.ndarray, pairs: np.ndarray, advised: np.ndarray) -> np.ndarray:
        """The teacher's `answers`, with `advised` rows moved towards their (2, rows) parents."""
        shares = (self.shares[pairs] * advised / 2).astype(answers.dtype)[:, :, None]
        moved = answers * (1 - shares.sum(axis=0))
        for rows, share in zip(pairs, shares, strict=True):
            moved += share * self.labels[rows]
        return moved


def advice_of(
    teacher: Teacher, sample: np.ndarray, nearest: np.ndarray, answers: np.ndarray
) -> Advice | None:
    """The advice of the given rows at the positions `sample`, with these neighbours and answers."""
    if not isinstance(teacher, TreeTeacher):
        return None
    full, truth = teacher.outline, teacher.given.truth
    if teacher.forest is None:  # Labels would undo a boosted model's class weights or its quantile.
        if full.classes is None:
            return None
        share = BOOSTED_SHARE * min(teacher.n_leaves / len(teacher.given), 1)
        return Advice(answers, np.full(len(sample), share))
    if truth is None:
        return None
    every = truth[:, None].astype(float)
    if full.classes is not None:
        every = truth[:, None] == np.arange(len(full.classes))
    labels = every[sample].astype(float if full.classes is None else np.float32)
    if full.classes is not None and _reweighted(teacher.forest, labels):
        return None
    evidence = None
    if _holds_means(teacher.forest, full.trees, teacher.rows, every):
        evidence = out_of_bag(teacher.forest, full.trees, teacher.rows, sample)
        heeded = np.ones(len(sample)) if evidence is None else _drawn_enough(evidence)
    else:
        heeded = _backed(teacher, sample, labels, answers)
    if (weights := teacher.given.weights) is not None:
        heeded = heeded * np.minimum(weights[sample] / weights[sample].mean(), 1)
    return Advice(labels, heeded * _label_share(labels, heeded > 0, nearest, evidence))


def _reweighted(forest: Model, labels: np.ndarray) -> bool:
    """Whether the trees saw the classes in other shares than the labels have.

    That comes from class weights, sample weights or resampling, which raw labels would undo.
    """
    seen, given = class_shares(forest), labels.mean(axis=0)
    chance = 4 * np.sqrt(given / (len(labels) * min(len(forest.estimators_), 10)))
    return bool((np.abs(seen - given) > 0.25 * given + chance).any())


def _holds_means(forest: Model, trees: list[Tree], X: Table, labels: np.ndarray) -> bool:
    """Whether the first trees' leaves hold the plain means of these labels on their drawn rows.

    They do not if the forest was fitted on other rows or labels, or with weights.
    """
    for position, tree in enumerate(trees[:CHECKED_TREES]):
        bag = drawn_rows(forest, position)
        if bag is None or bag.max() >= X.shape[0]:
            return False
        leaves = route([tree], X)[0][bag]
        counts = np.maximum(np.bincount(leaves, minlength=len(tree.values)), 1)
        for held, own in zip(tree.values.T, labels.T, strict=True):
            means = np.bincount(leaves, own[bag], len(held)) / counts
            if not np.allclose(means, held, rtol=1e-9, atol=1e-9 * np.ptp(held)):
                return False
    return True


def _drawn_enough(evidence: OutOfBag) -> np.ndarray:
    """Newer forests draw rows by their weight, so one of little weight is seldom in a bag."""
    drawn = (~evidence.unseen).sum(axis=0)
    usual = drawn[drawn > 0].mean()
    spread = np.sqrt(usual * (1 - usual / len(evidence.trees)))
    return (drawn > max(usual - 5 * spread, 0)).astype(float)


def _backed(
    teacher: TreeTeacher, sample: np.ndarray, labels: np.ndarray, answers: np.ndarray
) -> np.ndarray:
    """Which labels the trees themselves back. The forest may have disregarded the others."""
    rows = teacher.numbers[sample]
    if teacher.outline.classes is not None:
        backed = (answers * labels).sum(axis=1) > 0.5
        # Heeding only the labels that a shallow forest agrees with would make it too sure.
        return backed * float(backed.mean() >= MOSTLY_KNOWN)
    trees = teacher.narrow.trees[:POLLED_TREES]
    said = [tree.values[leaves, 0] for tree, leaves in zip(trees, route(trees, rows), strict=True)]
    low, high = np.quantile(said, [0.25, 0.75], axis=0)
    rounding = 1e-9 * np.abs(labels[:, 0])
    return ((low - rounding <= labels[:, 0]) & (labels[:, 0] <= high + rounding)).astype(float)


def _label_share(
    labels: np.ndarray, heeded: np.ndarray, nearest: np.ndarray, evidence: OutOfBag | None
) -> float:
    """Grows with the weight that neighbours' votes earn beside the forest's, out of bag.

    The forest is unsure between its training rows, where their labels often still know better.
    """
    if evidence is None:
        return BLIND_LABEL_SHARE
    means = evidence.means()
    labels = np.where(heeded[:, None], labels, means)
    weights = 1 / np.arange(1, nearest.shape[1] + 1)
    votes = sum(weight * labels[rows] for weight, rows in zip(weights, nearest.T, strict=True))
    judged = evidence.judged & heeded
    step = (votes / weights.sum() - means)[judged]
    earned = ((labels - means)[judged] * step).sum() / max((step**2).sum(), 1e-12)
    return LEAST_LABEL_SHARE + float(np.clip(earned, 0, 1)) / 2
