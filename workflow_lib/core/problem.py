"""What a pruner may see. Test rows are never part of it."""

from dataclasses import dataclass

import numpy as np

from workflow_lib.core.metric import ERROR, Answers, Metric, positive_class
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Votes
from workflow_lib.core.voting import class_shares, leaders


@dataclass(frozen=True)
class Trees:
    """The nodes of a pool of decision trees, numbered consecutively across the pool.

    Node numbers are rows of the votes' `Probabilities.table`, which then holds the class shares
    of every node, and `Probabilities.index` holds the leaf that each row reaches.

    Attributes
    ----------
    roots : (members,) int32
    left, right : (nodes,) int32
        Children, or -1 at a leaf.
    feature : (nodes,) int32
        The split's column in the original data, or -1 at a leaf.
    n_features : int
    """

    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    n_features: int


@dataclass(frozen=True)
class Problem:
    """One pool to prune.

    Attributes
    ----------
    validation : Votes
        Always there. It has probabilities if the pruner asks for them and the members give them.
    train : Votes or None
        There if the pruner asks for "train" or "trees" and training rows were supplied.
    trees : Trees or None
        There if the pruner asks for "trees" and every member is a scikit-learn tree.
    mixed : Votes or None
        On synthetic rows: each mixes a validation row, whose label it has, with a neighbour.
        There if the pruner asks for "mixed", the members are scikit-learn trees, and there are
        at most 1,000 validation rows and 2,000 columns.
    metric : Metric
        What the user judges by, if the pruner asks for "metric". Otherwise it is the error.
    """

    validation: Votes
    train: Votes | None = None
    trees: Trees | None = None
    mixed: Votes | None = None
    metric: Metric = ERROR

    @property
    def n_members(self) -> int:
        return self.validation.n_members

    def loss(self, selection: Selection) -> float:
        """The selection's `metric` on validation, with the sign that makes lower better."""
        return self.metric.loss(answers_of(self.validation, selection))


def answers_of(votes: Votes, selection: Selection) -> Answers:
    """What the selection says about the rows of `votes`."""
    shares = class_shares(votes, selection)
    return Answers(votes.y, leaders(shares), shares, positive_class(votes.y))
