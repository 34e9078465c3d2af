"""The default method."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection, VotingRule
from workflow_lib.core.votes import Votes
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.search.quadratic import descend, greedy_order

# Set on the DEP paper's tasks, with other seeds than those of the committed reports.
SHARPNESS = 1.15
SIZES = range(7, 22, 2)  # Odd, so that confident members cannot tie on two classes.
MEMBERS_PER_SPREAD = 35.5
CLEARLY_WORSE = 0.02

BLOCK_VALUES = 2**21


@dataclass(frozen=True)
class Auto(Pruner):
    """Keep the members whose averaged probabilities have the lowest Brier score.

    Probabilities are (members, rows, classes), on validation. An average of members is less sure
    than it should be, so it is scored 15% farther from uniform; otherwise members that hedge
    would win. The score of a set is a quadratic form, which is lowered greedily and then by
    exchanges. Ties go to the lowest index.

    Without `size`, it keeps 7 to 21 members, in proportion to their spread around their mean: the
    more they differ, the more each further member cancels. It keeps fewer if the pool has too
    few good ones.

    Parameters
    ----------
    voting : "average", "majority" or None
        With "majority", votes take the place of probabilities. None averages if it can.
    """

    uses = ("probabilities",)
    source = "ensprune"

    size: Count | None = None
    voting: VotingRule | None = None

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        votes = problem.validation
        voting = self.voting or ("majority" if votes.probabilities is None else "average")
        products = residual_products(votes, voting)
        order = greedy_order(products)
        sizes = [self.size] if self.size else range(1, _size_limit(products, order) + 1, 2)
        sets = np.array([np.isin(np.arange(len(order)), order[:size]) for size in sizes])
        scores = np.array([descend(products, chosen) / chosen.sum() ** 2 for chosen in sets])
        kept = sets[scores <= scores.min() + CLEARLY_WORSE][-1]
        return Selection(order[kept[order]], voting=voting)


def residual_products(votes: Votes, voting: VotingRule) -> np.ndarray:
    """Mean inner products of the members' sharpened residuals, (members, members).

    The Brier score of a set's average is the mean of its rows and columns of this matrix.
    """
    one_hot, soft = np.eye(votes.n_classes), votes.probabilities
    targets = (one_hot + (SHARPNESS - 1) / votes.n_classes) / SHARPNESS
    products = np.zeros((votes.n_members, votes.n_members))
    step = max(1, BLOCK_VALUES // (votes.n_members * votes.n_classes))
    for start in range(0, votes.n_rows, step):
        rows = slice(start, start + step)
        if voting == "average" and soft is not None:
            shares = soft.table.take(soft.index[:, rows], axis=0)
        else:
            shares = one_hot.take(votes.predictions[:, rows], axis=0)
        residuals = (shares - targets[votes.y[rows]]).reshape(votes.n_members, -1)
        products += residuals @ residuals.T
    # Rounded, so that equal members tie whatever order the products were summed in.
    return np.round(products * SHARPNESS**2 / votes.n_rows, 10)


def _size_limit(products: np.ndarray, order: np.ndarray) -> int:
    first = products[np.ix_(order[: SIZES[-1]], order[: SIZES[-1]])]
    spread = np.sqrt(max(first.diagonal().mean() - first.mean(), 0)) / SHARPNESS
    return min(len(order), min(SIZES, key=lambda size: abs(size - MEMBERS_PER_SPREAD * spread)))
