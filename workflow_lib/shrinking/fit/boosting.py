"""Regrowing a boosted model: a few rounds whose sum comes near the full model's answers.

The loss is the one that belongs to the link: cross-entropy for probabilities, Poisson deviance
behind an exponential, and otherwise squared error. It needs no objective, since the full model's
answers already hold its quantile, class weights and the like.
"""

from dataclasses import replace

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.shrinking.fit.base import Budget
from workflow_lib.shrinking.fit.growing import Grown, grow
from workflow_lib.shrinking.progress import progress
from workflow_lib.shrinking.targets.distillation import Targets
from workflow_lib.trees.form import TreeSum

LEAST_TURNS, MOST_TURNS, GROWN_TREES = 3, 8, 120
"""How often all trees are grown: more often if they are few, until that many have been grown."""

SWEEPS = 2
"""How often all leaves are refitted after each turn."""

LONGEST_STEP = 3.0
"""No row asks for a longer Newton step. Where a model is sure and wrong, full steps diverge."""

PRIOR = 5.0
"""The weight that holds a leaf, or a category, at its present value."""

SIZE_POWER = 0.4
"""A tree's share of the leaves grows with this power of the variance that it last explained."""

TINY = 1e-12


def boosted(full: TreeSum, targets: Targets, budget: Budget) -> TreeSum:
    """Each tree in turn is grown afresh, by a Newton step on what the others leave unexplained."""
    width = len(full.base)
    most = max(min(budget.most_trees // width, full.n_rounds or np.inf), 1)
    rounds = budget.rounds or int(np.clip((budget.leaves / width) ** 0.5 / 2, 1, most))
    count, loss = rounds * width, _Loss(full, targets)
    spare, worth = max(budget.leaves_of(count) - 2 * count, 0), np.ones(count)
    grown: dict[int, Grown] = {}
    turns = min(max(GROWN_TREES // count, LEAST_TURNS), MOST_TURNS)
    for step in progress(range(turns * count), "Growing trees"):
        slot, output = step % count, step % width
        if slot == 0:
            ends = np.cumsum([0, *(worth + TINY) ** SIZE_POWER])
            sizes = 2 + np.diff(np.floor(spare * (ends / ends[-1]))).astype(int)
        old = grown[slot].tree.values[grown[slot].leaves, 0] if slot in grown else 0
        pull, weights = loss.newton(output)
        new = grown[slot] = _grown(targets, old + pull / weights, weights, sizes[slot], full)
        loss.add(output, new.tree.values[new.leaves, 0] - old)
        for number in [*grown] * SWEEPS if slot == count - 1 else ():
            worth[number] = loss.refit(number % width, grown[number])
    trees = [
        replace(one.tree, values=loss.unit * one.tree.values, output=slot % width)
        for slot, one in grown.items()
    ]
    return replace(full, trees=trees, base=loss.base)


def _grown(
    targets: Targets, wanted: np.ndarray, weights: np.ndarray, n_leaves: int, full: TreeSum
) -> Grown:
    """A new tree. Categories are ranked by their mean target, so that a threshold parts them."""
    bins, codes, ranks = targets.bins, targets.codes, {}
    codes = codes.copy() if bins.categories else codes
    for position in bins.categories:
        size, own = bins.starts[position + 1] - bins.starts[position], targets.codes[:, position]
        pull = np.bincount(own, weights * (wanted - np.average(wanted, weights=weights)), size)
        means = pull / (np.bincount(own, weights, size) + PRIOR)
        ranks[position] = np.argsort(np.argsort([*means[:-1], np.inf]))  # Missing stays last.
        codes[:, position] = ranks[position][own]
    grown = grow(
        bins, codes, wanted[:, None], weights, n_leaves, monotonic=full.monotonic, prior=PRIOR
    )
    tree = grown.tree
    coded = full.n_categories[tree.column] > 0
    if not coded.any():
        return grown
    # A category that the model does not know goes with the missing values.
    right = np.tile(tree.missing_right[:, None], full.n_categories.max() + 1)
    for split in np.flatnonzero(coded):
        position = int(np.searchsorted(bins.columns, tree.column[split]))
        known = ranks[position][bins.categories[position]]
        right[split, : len(known)] = known > tree.threshold[split]
    threshold = np.where(coded, np.nan, tree.threshold)
    return replace(grown, tree=replace(tree, threshold=threshold, categories_right=right))


class _Loss:
    """What the trees so far say on the synthetic rows, and how each output should move.

    Attributes
    ----------
    base : (outputs,)
        The best constant score, from which the trees start.
    unit : float
        Numbers are fitted in units of their spread, so that their scale changes nothing.
    """

    def __init__(self, full: TreeSum, targets: Targets) -> None:
        self._link, self._weights, self.unit = full.link, targets.weights, 1.0
        answers = targets.answers
        wanted = np.ascontiguousarray(answers[:, -len(full.base) :].T)
        mean = wanted.mean(axis=1)
        if full.link == "identity":
            self.base, self.unit = mean, float(wanted.std()) or 1.0
            wanted, start = (wanted - mean) / self.unit, 0 * mean
        else:
            odds = (mean + TINY) / (1 - mean + TINY if full.link == "logistic" else 1)
            self.base = np.log(odds)
            wanted, start = (wanted / odds, odds / odds) if full.link == "exp" else (wanted, odds)
        # Scores are held as their exponentials, unless the link is the identity.
        self._wanted, self._said = wanted, np.repeat(start[:, None], wanted.shape[1], axis=1)
        self._total = self._said.sum(axis=0) + (full.link == "logistic")

    def newton(self, output: int) -> np.ndarray:
        """Each row's negative gradient and its damped hessian, of shape (2, rows)."""
        said, wanted = self._said[output], self._wanted[output]
        if self._link == "identity":
            return np.stack([(wanted - said) * self._weights, self._weights])
        return _newton(said, self._total, wanted, self._weights, self._link != "exp", LONGEST_STEP)

    def add(self, output: int, step: np.ndarray, leaves: np.ndarray | slice = slice(None)) -> None:
        """Add `step[leaves]` to an output's scores."""
        said = self._said[output]
        change = step[leaves] if self._link == "identity" else said * np.expm1(step)[leaves]
        said += change
        self._total += change

    def refit(self, output: int, grown: Grown) -> float:
        """Take a Newton step on each leaf of a tree, in place and within its monotonic bounds.

        Returns the sum of squares that the tree explains.
        """
        values = grown.tree.values[:, 0]
        pull, weights = (np.bincount(grown.leaves, of, len(values)) for of in self.newton(output))
        new = np.clip(values + pull / (weights + PRIOR), *grown.bounds.T)
        self.add(output, new - values, grown.leaves)
        values[:] = new
        return weights @ (new - np.average(new, weights=weights)) ** 2


@kernel
def _newton(
    said: np.ndarray,
    total: np.ndarray,
    wanted: np.ndarray,
    weights: np.ndarray,
    shares: bool,
    longest: float,
) -> np.ndarray:
    table = np.empty((2, len(said)))
    for row in range(len(said)):
        answer = said[row] / total[row] if shares else said[row]
        pull, hessian = wanted[row] - answer, answer * (1 - answer) if shares else answer
        table[0, row] = weights[row] * pull
        table[1, row] = weights[row] * max(hessian, abs(pull) / longest, TINY)
    return table
