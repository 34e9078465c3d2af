"""A pool from AdaBoost, whose members depend on each other and carry weights."""

import numpy as np

from workflow_lib.core.errors import UserError
from workflow_lib.pools.members import Member, Pool, Rows
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pools.training import Grower

LEAF_ROWS = 5
"""A fully grown tree makes no training error, which would leave nothing to reweigh."""


def boost_pool(
    spec: PoolSpec, X: np.ndarray, y: np.ndarray, n_classes: int, rng: np.random.Generator
) -> tuple[Pool, np.ndarray]:
    """SAMME (Zhu, Zou, Rosset and Hastie, 2009): the pool, and its weights of shape (members,).

    scikit-learn's AdaBoost refuses missing cells, and stops at a tree that is perfect or no better
    than chance. Here the rows' weights then start again from a bootstrap sample, as in Bauer and
    Kohavi (1999), so the pool always has its size. A perfect tree counts as wrong on half a row.
    """
    grower = Grower(spec, np.asfortranarray(X, dtype=np.float32), y.astype(np.intp), rng)
    rows, rivals = Rows(X), max(len(np.unique(y)) - 1, 1)
    row_weights = np.ones(len(y))
    members: list[Member] = []
    weights = []
    for _ in range(10 * spec.size):
        member, _unseen = grower.tree(row_weights, min_samples_leaf=LEAF_ROWS)
        wrong = member.predict(rows) != y
        error = np.average(wrong, weights=row_weights)
        odds = rivals * (1 - error) / (error or 0.5 / len(y))
        if odds > 1:
            members.append(member)
            weights.append(np.log(odds))
        if len(members) == spec.size:
            return Pool(tuple(members), np.arange(n_classes), X.shape[1]), np.array(weights)
        if odds > 1 and error:
            row_weights = row_weights * np.where(wrong, odds, 1)
            row_weights /= row_weights.mean()
        else:
            row_weights = grower.bootstrap().astype(float)
    raise UserError("AdaBoost finds too few trees that are better than chance on these rows.")
