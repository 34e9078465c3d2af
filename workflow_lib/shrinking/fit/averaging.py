"""A few new trees whose mean comes near the targets.

The trees are improved in turn, each on what the others leave unexplained. Every leaf holds an
answer that the forest could give, so their mean does too, on any row. The loss is the squared
distance to the targets. A classifier's has a second term that is steep where two classes nearly
tie, so that leaves go where labels would change. Both are least at the targets.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from workflow_lib.core.compiled import lean_helper, lean_kernel
from workflow_lib.shrinking.fit import turns
from workflow_lib.shrinking.fit.base import Budget
from workflow_lib.shrinking.fit.binned_tree import BinnedTree
from workflow_lib.shrinking.fit.growing import LeafRules, TreeGrower
from workflow_lib.shrinking.fit.kernels import add_leaf_values, compact, expanded, project
from workflow_lib.shrinking.fit.resplitting import Spread, resplit
from workflow_lib.shrinking.progress import progress
from workflow_lib.shrinking.targets.distillation import Targets
from workflow_lib.trees.form import Tree, TreeSum

SMALL_TREE = 64
"""In leaves."""

FOCUS = 3.0
SHARPNESS = 5.0
"""The weight of the loss at a tie, and how fast that fades with the margin."""

REACH = 0.2
"""How far a row's value in a tree is expected to move when the splits are improved."""

MOST_OUTPUTS = 31
"""With more classes, each tree is grown once, on this many random combinations of them."""

VALUE_BITS = 10
"""Leaves are short binary fractions, so that files compress."""


@dataclass(frozen=True)
class Averaging:
    """
    Attributes
    ----------
    limits : (lowest, highest) or None
        Of a regressor's answers. By default they are those of the targets.
    focus : float
        With 0, all probabilities count alike.
    leaf_form : function or None
        From (leaves, classes) means to the nearest values that a format can store.
    """

    outline: TreeSum
    limits: tuple[float, float] | None
    focus: float
    threads: int
    leaf_form: Callable[[np.ndarray], np.ndarray] | None = None

    def fitted(self, targets: Targets, budget: Budget) -> TreeSum:
        """The trees have equal shares of the leaves."""
        count = budget.rounds or tree_count(budget, self.outline.classes is None)
        leaves = max(budget.leaves_of(count), 2 * count)
        mean = _Mean(self, targets, count)
        n_rows = len(targets.rows)
        plan = turns.turns_for(self._usual_turns(leaves / count), budget.effort, count * n_rows)
        steps = [(turn, slot) for turn in plan for slot in range(count)]
        with ThreadPoolExecutor(self.threads) as workers:
            for turn, slot in progress(steps, "Growing trees"):
                mean.use_rows(int(turn.share * n_rows))
                if turn.regrows:
                    mean.regrow(slot, (leaves + slot) // count)
                else:
                    mean.resplit(slot, workers.map if self.threads > 1 else map)
        return replace(self.outline, trees=mean.trees(), base=0 * self.outline.base)

    def _usual_turns(self, leaves_per_tree: float) -> tuple[turns.Turn, ...]:
        if len(self.outline.base) > MOST_OUTPUTS:
            return turns.FOR_LARGE_TREES
        if self.leaf_form:
            return turns.FOR_COARSE_LEAVES
        return turns.FOR_SMALL_TREES if leaves_per_tree <= SMALL_TREE else turns.FOR_LARGE_TREES


def tree_count(budget: Budget, regression: bool) -> int:
    """Five trees for a hundred leaves, and slowly more. A regressor takes twice as many."""
    count = (1 + regression) * min(5 * (budget.leaves / 100) ** 0.4, 16)
    return max(min(round(count), int(budget.leaves / (3 + 2 * budget.tree_cost))), 1)


class _Mean:
    """The trees so far, and for each row the total of their values.

    Numbers are fitted in units of their spread, so that their scale changes nothing.
    """

    def __init__(self, settings: Averaging, targets: Targets, count: int) -> None:
        outline, answers = settings.outline, targets.answers
        self._grown: dict[int, BinnedTree] = {}
        self._outline = outline
        self._all_targets = targets
        self._targets = targets.first(0)
        self._leaf_form = settings.leaf_form
        self._focus = settings.focus if len(outline.base) > 1 else 0.0
        self._centre = 0.0
        self._unit = 1.0
        self._limits = 0.0, 1.0
        if outline.classes is None:
            self._centre = float(answers.mean())
            self._unit = float(answers.std()) or 1.0
            self._limits = settings.limits or (answers.min(), answers.max())
            answers = (answers - self._centre) / self._unit
        self._all_wanted = compact(answers).astype(np.float32, copy=False)
        lowest, highest = ((end - self._centre) / self._unit for end in self._limits)
        self._rules = LeafRules((lowest, highest), simplex=self._all_wanted.shape[1] > 1)
        self._constrained = outline.monotonic.any() or outline.interactions is not None
        self._rng = np.random.default_rng(0)

    def use_rows(self, count: int) -> None:
        """From now on, fit the first so many rows."""
        if count == len(self._targets.rows):
            return
        self._targets = self._all_targets.first(count)
        self._wanted = self._all_wanted[:count]
        self._total = np.zeros_like(self._wanted)
        self._grower = TreeGrower(self._targets.rows, self._outline)
        self._grown = {slot: tree.on(self._targets.rows) for slot, tree in self._grown.items()}
        for tree in self._grown.values():
            add_leaf_values(self._total, tree.leaves, tree.values)

    def regrow(self, slot: int, n_leaves: int) -> None:
        aims, weights = self._aims(slot, 1.0)
        n_outputs = aims.shape[1]
        if n_outputs <= MOST_OUTPUTS:
            tree = self._grower.grow(aims, weights, n_leaves, self._rules)
            self._put(slot, self._refitted(tree, aims, weights) if self._leaf_form else tree)
            return
        mixing = np.linalg.qr(self._rng.normal(size=(n_outputs, MOST_OUTPUTS)))[0]
        tree = self._grower.grow(aims @ mixing.astype(np.float32), weights, n_leaves, LeafRules())
        even = np.full((len(tree.values), n_outputs), 1 / n_outputs)
        self._put(slot, self._refitted(replace(tree, values=even), aims, weights))

    def resplit(self, slot: int, spread: Spread) -> None:
        """Improve the splits and leaves of the tree that is there. Constraints fix its splits."""
        aims, weights = self._aims(slot, REACH)
        tree = self._grown[slot]
        if not self._constrained:
            tree = resplit(tree, self._targets.rows, aims, weights, spread)
        self._put(slot, self._refitted(tree, aims, weights))

    def _put(self, slot: int, tree: BinnedTree) -> None:
        if slot in self._grown:
            add_leaf_values(self._total, self._grown[slot].leaves, -self._grown[slot].values)
        add_leaf_values(self._total, tree.leaves, tree.values)
        self._grown[slot] = tree

    def trees(self) -> list[Tree]:
        bins, n_categories = self._targets.rows.bins, self._outline.n_categories
        trees = [grown.as_tree(bins, n_categories) for grown in self._grown.values()]
        return [replace(tree, values=self._rounded(tree.values)) for tree in trees]

    def _aims(self, slot: int, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """The targets and weights for which a tree in this slot would leave the least loss."""
        count = len(self._grown) + (slot not in self._grown)
        values = np.zeros((1, self._wanted.shape[1]))
        leaves = np.zeros(len(self._wanted), dtype=np.uint32)
        if slot in self._grown:
            values, leaves = self._grown[slot].values, self._grown[slot].leaves
        aims, weights = np.empty_like(self._wanted), self._targets.weights.copy()
        set_aims(
            aims, weights, self._wanted, self._total, values, leaves, count, self._focus, reach
        )
        return aims, weights

    def _refitted(self, tree: BinnedTree, aims: np.ndarray, weights: np.ndarray) -> BinnedTree:
        """A leaf's present value counts as one row, so an empty leaf keeps it."""
        sums, counts = tree.values.copy(), np.ones(len(tree.values))
        _add_rows(sums, counts, aims, weights, tree.leaves)
        values = sums / counts[:, None]
        if self._leaf_form:
            values = self._leaf_form(values)
        elif self._rules.simplex:
            project(values)
        else:
            values = values.clip(tree.bounds[:, :1], tree.bounds[:, 1:])
        return replace(tree, values=values)

    def _rounded(self, values: np.ndarray) -> np.ndarray:
        if self._leaf_form:
            return values
        if self._outline.classes is None:
            step = np.ldexp(1.0, np.frexp(self._unit)[1] - VALUE_BITS)
            return (np.round((self._centre + self._unit * values) / step) * step).clip(
                *self._limits
            )
        # Rounding the running sums keeps a leaf's probabilities adding up to 1.
        sums = np.round(np.cumsum(values, axis=1) * 2**VALUE_BITS) / 2**VALUE_BITS
        return expanded(np.diff(sums, axis=1, prepend=0), len(self._outline.base))


@lean_kernel
def _add_rows(
    sums: np.ndarray, counts: np.ndarray, aims: np.ndarray, weights: np.ndarray, leaves: np.ndarray
) -> None:
    for row in range(len(leaves)):
        leaf, weight = leaves[row], weights[row]
        counts[leaf] += weight
        if aims.shape[1] == 1:
            sums[leaf, 0] += weight * aims[row, 0]
            continue
        for output in range(aims.shape[1]):
            sums[leaf, output] += weight * aims[row, output]


@lean_kernel
def set_aims(
    aims: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
    total: np.ndarray,
    values: np.ndarray,
    leaves: np.ndarray,
    count: int,
    focus: float,
    reach: float,
) -> None:
    """Write one tree's least-squares problem, and scale the `weights` for it.

    `total` sums all `count` trees, and this one's part in it is `values[leaves]`.

    A margin is half the lead of the row's wanted class over its nearest rival. At ties, the loss's
    slope is `focus` times `_squashed(margin) - _squashed(wanted margin)`. That is taken as straight
    over the margins within `reach` of the tree's own.
    """
    if aims.shape[1] == 1:
        for row in range(len(aims)):
            aims[row, 0] = values[leaves[row], 0]
        flat_aims, flat_wanted, flat_total = aims.reshape(-1), wanted.reshape(-1), total.reshape(-1)
        for row in range(len(aims)):
            own, goal = flat_aims[row], flat_wanted[row]
            others = flat_total[row] - own
            held = others - (count - 1) / 2
            shift, factor = _at_tie(goal - 0.5, held, own - 0.5, count, focus, reach)
            flat_aims[row] = count * goal - others + shift
            weights[row] *= factor
        return
    for row in range(len(aims)):
        own = values[leaves[row]]
        for code in range(aims.shape[1]):
            aims[row, code] = count * wanted[row, code] - total[row, code] + own[code]
        if not focus:
            continue
        first = second = 0
        highest = rival = np.float32(-1)
        for code in range(aims.shape[1]):
            if wanted[row, code] > highest:
                first, highest = code, wanted[row, code]
        for code in range(aims.shape[1]):
            if code != first and total[row, code] + wanted[row, code] > rival:
                second, rival = code, total[row, code] + wanted[row, code]
        goal = (wanted[row, first] - wanted[row, second]) / 2
        now = (own[first] - own[second]) / 2
        held = (total[row, first] - total[row, second]) / 2 - now
        shift, factor = _at_tie(goal, held, now, count, focus, reach)
        aims[row, first] += shift
        aims[row, second] -= shift
        weights[row] *= factor


@lean_helper
def _at_tie(
    goal: float, held: float, now: float, count: int, focus: float, reach: float
) -> tuple[float, float]:
    """How far a row's aim moves, and the factor on its weight."""
    low = (held + max(now - reach, -0.5)) / count
    high = (held + min(now + reach, 0.5)) / count
    slope = (_squashed(high) - _squashed(low)) / (high - low) if focus else 0.0
    bend = _squashed(goal) - _squashed(low) - slope * (goal - low)
    return count * focus * bend / (1 + focus * slope), 1 + focus * slope


@lean_helper
def _squashed(margin: float) -> float:
    return 0.5 * SHARPNESS * margin / np.sqrt(1 + (SHARPNESS * margin) ** 2)
