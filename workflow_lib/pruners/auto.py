"""The default method."""

from dataclasses import dataclass, replace

import numpy as np

from workflow_lib.core.metric import ERROR
from workflow_lib.core.problem import Problem
from workflow_lib.core.selection import Selection, VotingRule
from workflow_lib.core.voting import leaders
from workflow_lib.measures.shares import mean_payoffs, mean_shares, residual_products
from workflow_lib.metrics import metric_named
from workflow_lib.pruners.base import Count, Pruner
from workflow_lib.pruners.by_metric import (
    MetricName,
    balanced_products,
    ranking_products,
    size_to_score_by,
)
from workflow_lib.search.quadratic import descend, greedy_order

# Set on the DEP paper's tasks, with other seeds than those of the committed reports.
SHARPNESS = 1.15
SIZES = range(7, 22, 2)  # Odd, so that confident members cannot tie on two classes.
MEMBERS_PER_SPREAD = 35.5
CLEARLY_WORSE = 0.015
PILOT_SIZE = 21
CLOSE_MARGIN = 0.3
AGREEMENT_WEIGHT = 0.25
PULL_TO_EQUAL_WEIGHTS = 5.0
LEAST_WEIGHT = 0.1
BALANCES = (0, 0.5, 1)


@dataclass(frozen=True)
class Auto(Pruner):
    """Keep the members whose averaged probabilities have the lowest corrected Brier score.

    Probabilities are (members, rows, classes), on validation. An average of members is less sure
    than it should be, so it is scored 15% farther from uniform; otherwise members that hedge
    would win. The score of a set is a quadratic form, which is lowered greedily and then by
    exchanges. Ties go to the lowest index.

    The first 21 members by that score are a pilot, which corrects it for the final choice. A
    member gains by its margin on the rows that the pilot finds close. With training rows, it loses
    if it agrees with the pilot more on the validation rows, which chose the pilot, than on those.
    The Brier score on mixed rows, where there are any, is added in full. The weights lower the
    same score, under a penalty that holds them near equal.

    Without `size`, it keeps 7 to 21 members, in proportion to their spread around their mean: the
    more they differ, the more each further member cancels. It keeps fewer if the pool has too
    few good ones.

    A metric of probabilities, such as ROC AUC, raises that size, to at most half the pool. It does
    not choose the members: a few rare rows would mislead it more than they do the Brier score. A
    ranking metric replaces the corrections by one that stresses the low scores. For another metric
    of labels than the error, the classes count as they occur, then half-way to equally, then
    equally. The metric picks among the three results, and a tie goes to the first.

    Parameters
    ----------
    voting : "average", "majority" or None
        With "majority", votes take the place of probabilities. None averages if it can.
    weighted : bool
        Whether averaged members get weights. Under "majority" they never do.
    metric : str or None
        None takes the problem's.
    """

    uses = ("probabilities", "train", "mixed", "metric")
    source = "ensprune"

    size: Count | None = None
    voting: VotingRule | None = None
    weighted: bool = True
    metric: MetricName | None = None

    def select(self, problem: Problem, rng: np.random.Generator) -> Selection:
        if self.metric:
            problem = replace(problem, metric=metric_named(self.metric))
        votes = problem.validation
        voting = self.voting or ("majority" if votes.probabilities is None else "average")
        products = residual_products(votes, voting, SHARPNESS)
        order = greedy_order(products)
        pilot = order[:PILOT_SIZE]
        distances = _squared_distances(products, pilot)
        size = self.size or _automatic_size(products, order, np.sqrt(distances[pilot].mean()))
        if not self.size and problem.metric.needs_probabilities:
            size = size_to_score_by(problem, voting, size)

        if problem.metric.ranks:
            ranking = ranking_products(votes, voting)
            # On the scale that the weights' penalty expects.
            ranking *= products.trace() / max(ranking.trace(), 1e-12)
            return self._lowest(ranking, size, voting, distances)

        gains = _gains(problem, voting, pilot)
        # The pilot says little about a set that is much smaller than it.
        corrected = products - min(1, size / PILOT_SIZE) * np.add.outer(gains, gains) / 2
        if problem.mixed is not None:
            corrected += residual_products(problem.mixed, voting, SHARPNESS)
        if problem.metric.name == ERROR.name or problem.metric.needs_probabilities:
            return self._lowest(corrected, size, voting, distances)
        shift = balanced_products(votes, voting, SHARPNESS) - products
        found = (self._lowest(corrected + b * shift, size, voting, distances) for b in BALANCES)
        return min(found, key=problem.loss)

    def _lowest(
        self, matrix: np.ndarray, size: int, voting: VotingRule, distances: np.ndarray
    ) -> Selection:
        order = greedy_order(matrix)
        kept, _ = _improved(matrix, order[:size])
        members = order[kept[order]]
        if not self.weighted or voting == "majority":
            return Selection(members, voting=voting)
        penalty = PULL_TO_EQUAL_WEIGHTS * (distances[members].mean() + 1e-6)
        return Selection(members, _weights(matrix[np.ix_(members, members)], penalty), voting)


def _weights(matrix: np.ndarray, penalty: float) -> np.ndarray:
    """The w of mean 1 with the lowest w'(matrix + penalty I)w, then raised to `LEAST_WEIGHT`."""
    identity = np.eye(len(matrix))
    centring = identity - 1 / len(matrix)
    curvature = centring @ matrix @ centring + penalty * identity
    weights = 1 - np.linalg.solve(curvature, centring @ matrix.sum(axis=1))
    # Rounded, so that equal members get equal weights.
    return np.maximum(weights.round(6), LEAST_WEIGHT)


def _improved(matrix: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, float]:
    """The set that exchanges lead to, (members,) bool, and its score."""
    kept = np.isin(np.arange(len(matrix)), members)
    return kept, descend(matrix, kept) / len(members) ** 2


def _squared_distances(products: np.ndarray, pilot: np.ndarray) -> np.ndarray:
    """Of each member's shares from the pilot's average, on a mean row."""
    with_pilot = products[:, pilot].mean(axis=1)
    return np.maximum(products.diagonal() - 2 * with_pilot + with_pilot[pilot].mean(), 0)


def _automatic_size(products: np.ndarray, order: np.ndarray, spread: float) -> int:
    limit = min(len(order), min(SIZES, key=lambda size: abs(size - MEMBERS_PER_SPREAD * spread)))
    scores = {size: _improved(products, order[:size])[1] for size in range(1, limit + 1, 2)}
    return max(size for size in scores if scores[size] <= min(scores.values()) + CLEARLY_WORSE)


def _gains(problem: Problem, voting: VotingRule, pilot: np.ndarray) -> np.ndarray:
    """What the pilot takes off each member's score, (members,)."""
    votes, train = problem.validation, problem.train
    shares = mean_shares(votes, voting, pilot)
    payoffs = _close_margin_payoffs(shares, votes.y)
    if train is None or (voting == "average" and train.probabilities is None):
        return mean_payoffs(votes, voting, payoffs)
    on_validation = mean_payoffs(votes, voting, payoffs - AGREEMENT_WEIGHT * shares)
    on_train = mean_payoffs(train, voting, AGREEMENT_WEIGHT * mean_shares(train, voting, pilot))
    return on_validation + on_train


def _close_margin_payoffs(shares: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(rows, classes): for the true class and against its nearest rival, most where they tie."""
    one_hot = np.eye(shares.shape[1])
    contest = one_hot[y] - one_hot[leaders(shares - 2 * one_hot[y])]
    margins = (contest * shares).sum(axis=1, keepdims=True)
    return contest * np.exp(-((margins / CLOSE_MARGIN) ** 2))
