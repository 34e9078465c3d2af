"""Early stopping against scikit-learn's `predict`, on forests of 501 trees and one thread."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator

from benchmarks.harness import Row, best_seconds, catalogue_split
from workflow_lib.data.spec import Shares
from workflow_lib.estimators.early_stopping import EarlyStoppingClassifier

TREES = 501
CONFIDENCE = 0.99
SINGLE_ROWS = 30
AGAINST = "scikit-learn's predict"


def measure() -> Iterator[Row]:
    for name in ("spambase", "satimage"):
        yield from _measure(name)


def _measure(name: str) -> Iterator[Row]:
    parts = catalogue_split(name, Shares(train=2, validation=0, test=1))
    train, X = parts["train"], parts["test"].X
    forest = RandomForestClassifier(TREES, n_jobs=1, random_state=0).fit(train.X, train.y)
    fast = EarlyStoppingClassifier(FrozenEstimator(forest), CONFIDENCE).fit(train.X, train.y)
    changed = float(np.mean(fast.predict(X) != forest.predict(X)))  # Compiles the walk, too.
    work = f"Early stopping on {name}, {TREES} trees"

    theirs, ours = best_seconds(partial(forest.predict, X), partial(fast.predict, X), repeats=5)
    yield Row(
        f"{work}: {len(X):,} rows",
        AGAINST,
        f"{theirs / ours:.1f}× ({1e3 * ours:.1f} ms against {1e3 * theirs:.0f} ms)",
        "at least 5×",
        theirs >= 5 * ours,
    )
    yield Row(
        f"{work}: labels changed",
        AGAINST,
        f"{changed:.2%}, asking {fast.votes_used(X).mean():.1f} trees on average",
        "at most 1%",
        changed <= 0.01,
    )
    rows = np.random.default_rng(0).choice(X, SINGLE_ROWS, replace=False)
    theirs, ours = best_seconds(*(partial(_one_by_one, model, rows) for model in (forest, fast)))
    yield Row(
        f"{work}: one row",
        AGAINST,
        f"{theirs / ours:.0f}× ({1e3 * ours / SINGLE_ROWS:.2f} ms against "
        f"{1e3 * theirs / SINGLE_ROWS:.0f} ms)",
    )


def _one_by_one(model: Any, rows: np.ndarray) -> None:
    for row in rows:
        model.predict(row[None])
