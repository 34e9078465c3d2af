"""Labelled synthetic rows to prune on, where the real validation rows are few."""

import numpy as np

from workflow_lib.core.chunks import dense
from workflow_lib.core.votes import Votes
from workflow_lib.pools import synthetic
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Labelled, Rows

MIXED_ROWS = 2000
MOST_VALIDATION_ROWS = 1000
"""Beyond this, the real rows say enough."""

MOST_COLUMNS = 2000


def mixed_votes(collector: Collector, validation: Labelled) -> Votes | None:
    """The members' answers on `mixed_rows`, or None outside the limits above.

    None too unless the members are trees: others may refuse a row that nobody gave them. And
    None if they split on categories, whose codes cannot be mixed as numbers.
    """
    trees = collector.trees() if 2 <= len(validation[1]) <= MOST_VALIDATION_ROWS else None
    if trees is None or trees.n_features > MOST_COLUMNS or collector.pool.has_categories:
        return None
    # A tenth of a split more, so that a column which no tree tests still counts a little.
    splits = np.bincount(trees.feature[trees.feature >= 0], minlength=trees.n_features) + 0.1
    return collector.votes(*mixed_rows(validation, splits))


def mixed_rows(validation: Labelled, importance: np.ndarray) -> Labelled:
    """Mix each row with near neighbours, and keep its label. `importance` is (columns,)."""
    # Fixed, so that a method that draws nothing itself gives one answer without a seed.
    rng = np.random.default_rng(0)
    X, y = dense(validation[0].float32), validation[1]
    nearest = synthetic.nearest_rows(X, importance, np.arange(len(y)), rng)
    first, second = synthetic.draw_parents(nearest, MIXED_ROWS, rng, most_unmixed=0)
    return Rows(synthetic.mix(X[first], X[second], synthetic.continuous_columns(X), rng)), y[first]
