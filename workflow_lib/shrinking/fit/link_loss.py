"""The loss that belongs to a boosted model's link, and the Newton steps that lower it."""

import numpy as np

from workflow_lib.core.compiled import lean_helper, lean_kernel
from workflow_lib.shrinking.fit.binned_tree import BinnedTree
from workflow_lib.shrinking.fit.kernels import luck
from workflow_lib.shrinking.targets.distillation import Targets
from workflow_lib.trees.form import TreeSum

LONGEST_STEP = 3.0
"""No row asks for a longer Newton step. Where a model is sure and wrong, full steps diverge."""

LEAST_HESSIAN = 0.03
"""A tree is grown on a sample of the rows with less, which stand for the others too."""

TINY = 1e-12
IDENTITY, EXPONENTIAL, SHARES = range(3)


class LinkLoss:
    """What the trees so far say on the synthetic rows, and how each output should move.

    Attributes
    ----------
    base : (outputs,)
        The best constant score, from which the trees start.
    unit : float
        Numbers are fitted in units of their spread, so that their scale changes nothing.
    """

    def __init__(self, outline: TreeSum, targets: Targets) -> None:
        self._kind = {"identity": IDENTITY, "exp": EXPONENTIAL}.get(outline.link, SHARES)
        self._weights = targets.weights
        self.unit = 1.0
        wanted = targets.answers[:, -len(outline.base) :].T
        mean = wanted.mean(axis=1, dtype=float)
        if self._kind == IDENTITY:
            self.base = mean
            self.unit = float(wanted.std()) or 1.0
            wanted, start = (wanted - mean) / self.unit, 0 * mean
        elif self._kind == EXPONENTIAL:
            self.base = np.log(np.maximum(mean, 1e-300))
            wanted, start = np.maximum(wanted, 0) / np.exp(self.base), np.ones(1)
        else:
            start = (mean + TINY) / (1 - mean + TINY if outline.link == "logistic" else 1)
            self.base = np.log(start)
        self._wanted = np.ascontiguousarray(wanted, dtype=np.float32)
        # Scores are held as their exponentials, unless the link is the identity.
        self._said = np.repeat(start[:, None], wanted.shape[1], axis=1)
        self._total = self._said.sum(axis=0) + (outline.link == "logistic")

    def newton(
        self, output: int, replaced: BinnedTree | None, draw: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (rows, 1) targets and the weights of a tree that is to stand for the `replaced` one.

        `draw` picks the sample of the rows that hardly count.
        """
        pulls, weights = self._slopes(output)
        values = np.zeros(1) if replaced is None else replaced.values[:, 0].copy()
        leaves = np.zeros(len(pulls), dtype=np.uint32) if replaced is None else replaced.leaves
        least = LEAST_HESSIAN if self._kind == SHARES else 0.0
        _as_steps(pulls, weights, values, leaves, least, draw * 2**0.5 % 1)
        return pulls[:, None], weights

    def newton_by_leaf(self, output: int, tree: BinnedTree) -> np.ndarray:
        """Each leaf's negative gradient and its damped hessian, of shape (2, leaves)."""
        sums = np.zeros((len(tree.values), 2))
        pulls, hessians = self._slopes(output)
        _sum_by_leaf(sums, pulls, hessians, tree.leaves)
        return sums.T

    def add(self, output: int, steps: np.ndarray, leaves: np.ndarray) -> None:
        """Add `steps[leaves]` to an output's scores."""
        identity = self._kind == IDENTITY
        _add(
            self._said[output],
            self._total,
            steps if identity else np.expm1(steps),
            leaves,
            identity,
        )

    def _slopes(self, output: int) -> np.ndarray:
        """Each row's negative gradient and its damped hessian, of shape (2, rows)."""
        slopes = np.empty((2, len(self._weights)), dtype=np.float32)
        said, wanted = self._said[output], self._wanted[output]
        _fill_slopes(slopes[0], slopes[1], said, self._total, wanted, self._weights, self._kind)
        return slopes


@lean_kernel
def _fill_slopes(
    pulls: np.ndarray,
    hessians: np.ndarray,
    said: np.ndarray,
    total: np.ndarray,
    wanted: np.ndarray,
    weights: np.ndarray,
    kind: int,
) -> None:
    for row in range(len(said)):
        answer = said[row] / total[row] if kind == SHARES else said[row]
        pull = wanted[row] - answer
        pulls[row] = weights[row] * pull
        hessians[row] = weights[row] * _hessian(answer, pull, kind)


@lean_helper
def _hessian(answer: float, pull: float, kind: int) -> float:
    exact = answer * (1 - answer) if kind == SHARES else answer
    return 1.0 if kind == IDENTITY else max(exact, abs(pull) * (1 / LONGEST_STEP), TINY)


@lean_kernel
def _as_steps(
    pulls: np.ndarray,
    hessians: np.ndarray,
    values: np.ndarray,
    leaves: np.ndarray,
    least: float,
    offset: float,
) -> None:
    """Turn pulls into targets. A hessian below the `least` becomes that or 0, right on average."""
    for row in range(len(pulls)):
        pulls[row] /= hessians[row]
        taken = hessians[row] > luck(row, offset) * least
        hessians[row] = max(hessians[row], least) if taken else 0.0
    for row in range(len(pulls)):
        pulls[row] += values[leaves[row]]


@lean_kernel
def _sum_by_leaf(
    sums: np.ndarray, pulls: np.ndarray, hessians: np.ndarray, leaves: np.ndarray
) -> None:
    for row in range(len(leaves)):
        sums[leaves[row], 0] += pulls[row]
        sums[leaves[row], 1] += hessians[row]


@lean_kernel
def _add(
    said: np.ndarray, total: np.ndarray, steps: np.ndarray, leaves: np.ndarray, identity: bool
) -> None:
    for row in range(len(leaves)):
        change = steps[leaves[row]] * (1.0 if identity else said[row])
        said[row] += change
        total[row] += change
