"""Regrowing a forest: a few new trees whose mean comes near the targets."""

from dataclasses import replace

import numpy as np

from workflow_lib.shrinking.distillation import Budget, Targets, progress
from workflow_lib.shrinking.growing import grow
from workflow_lib.shrinking.kernels import compact, expanded
from workflow_lib.trees.form import TreeSum

TURNS = 3


def regrown(full: TreeSum, targets: Targets, budget: Budget, rng: np.random.Generator) -> TreeSum:
    """Each tree in turn is grown afresh, on what the others leave unexplained."""
    count = budget.rounds or max(min(6, budget.most_trees), 1)
    leaves, classifies = max(budget.leaves_of(count) // count, 2), full.classes is not None
    wanted = compact(targets.scores + targets.label_share * (targets.labels - targets.scores))
    parts, trees = {}, {}
    for step in progress(range(TURNS * count), "Growing trees"):
        parts.pop(step % count, None)
        grown = grow(
            targets.bins,
            targets.codes,
            (len(parts) + 1) * wanted - sum(parts.values()),
            targets.weights,
            leaves,
            probabilities=classifies,
            monotonic=full.monotonic,
        )
        trees[step % count], parts[step % count] = grown.tree, grown.tree.values[grown.leaves]
    width = len(full.base)
    return replace(
        full, trees=[replace(t, values=expanded(t.values, width)) for t in trees.values()]
    )
