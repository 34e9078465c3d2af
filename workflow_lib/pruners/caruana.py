"""Ensemble selection with replacement."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.compiled import kernel
from workflow_lib.core.metric import ERROR, Answers, Metric, positive_class
from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import ROW_COST, Votes
from workflow_lib.core.voting import TIE_TOLERANCE, leaders
from workflow_lib.metrics import metric_named
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.pruners.by_metric import MetricName


@dataclass(frozen=True)
class Caruana(Pruner):
    """Add, with replacement, the member that gives the averaged probabilities the best metric.

    Probabilities are (members, rows, classes), on validation. The metric is `metric`, or else the
    problem's. In the error, a tied row costs its share. Equal values go to the lower Brier score,
    then to the lowest index. A member's weight is how often it was added. Without `size`, the best
    of the `rounds` steps is kept; with it, the last, and the choice is narrowed just enough to end
    with that many distinct members.
    """

    needs = ("probabilities",)
    uses = ("metric",)
    source = "Caruana, Niculescu-Mizil, Crew and Ksikes, 2004"

    size: Count | None = None
    rounds: Count = 50
    metric: MetricName | None = None

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        votes, soft = problem.validation, problem.validation.probabilities
        assert soft is not None
        metric = metric_named(self.metric) if self.metric else problem.metric
        totals = np.zeros((votes.n_rows, votes.n_classes))
        used = np.zeros(votes.n_members, dtype=bool)
        picks, scores = [], []
        rounds = max(self.rounds, self.size or 0)
        for count in range(1, rounds + 1):
            costs, briers = _scores_if_added(soft.table, soft.index, votes.y, totals, count)
            if metric.name != ERROR.name:
                costs = _losses_if_added(metric, votes, totals, count)
            candidates = self._candidates(used, rounds - count + 1)
            best = candidates[np.lexsort((briers[candidates].round(9), costs[candidates]))[0]]
            picks.append(best)
            scores.append((costs[best], round(briers[best], 9)))
            totals += soft.of(best)
            used[best] = True
        kept = picks if self.size else picks[: scores.index(min(scores)) + 1]
        members = np.array(list(dict.fromkeys(kept)))
        return Selection(members, np.bincount(kept)[members], "average")

    def _candidates(self, used: np.ndarray, rounds_left: int) -> np.ndarray:
        missing = self.size - used.sum() if self.size else None
        if missing == 0:
            return np.flatnonzero(used)
        return np.flatnonzero(~used) if missing == rounds_left else np.arange(len(used))


def _losses_if_added(metric: Metric, votes: Votes, totals: np.ndarray, count: int) -> np.ndarray:
    """Each member's loss, were it the `count`-th in the average, (members,)."""
    assert votes.probabilities is not None
    positive, losses = positive_class(votes.y), np.empty(votes.n_members)
    for member in range(votes.n_members):
        shares = (totals + votes.probabilities.of(member)) / count
        losses[member] = metric.loss(Answers(votes.y, leaders(shares), shares, positive))
    return np.nan_to_num(losses).round(9)  # Where it is undefined, the Brier score decides.


@kernel
def _scores_if_added(
    table: np.ndarray, index: np.ndarray, y: np.ndarray, totals: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each member's total cost and mean Brier score, were it the `count`-th in the average."""
    n_members, n_rows = index.shape
    costs, briers = np.zeros(n_members, dtype=np.int64), np.zeros(n_members)
    tolerance = TIE_TOLERANCE * count
    for member in range(n_members):
        cost, squares = 0, 0.0
        for row in range(n_rows):
            leaf, label = np.uint32(index[member, row]), np.uint16(y[row])
            true = totals[row, label] + table[leaf, label]
            ahead, level, row_squares = 0, 0, count * (count - 2 * true)
            for answer in range(table.shape[1]):
                total = totals[row, answer] + table[leaf, answer]
                ahead += total > true + tolerance
                level += total >= true - tolerance
                row_squares += total * total
            squares += row_squares
            if level > 1:
                cost += ROW_COST if ahead else ROW_COST - ROW_COST // level
        costs[member], briers[member] = cost, squares / (count * count * n_rows)
    return costs, briers
