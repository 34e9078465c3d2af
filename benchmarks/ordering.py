"""The slowest ordering methods beside `cp`, and others beside asking the members once."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import Row, best_seconds, catalogue_split, paper_trees, select
from workflow_lib import prune
from workflow_lib.core.problem import Problem
from workflow_lib.core.votes import Votes

ROWS = 1500
SLOWEST = ("drep", "comep")
METHODS = {"cp": {}, "reduce_error": {}, "md": {}, "kappa": {}, "drep": {"rho": 0.5}}


def _on(dataset: str) -> Iterator[Row]:
    parts = catalogue_split(dataset)
    trees = paper_trees(parts["train"])
    rows = np.random.default_rng(0).permutation(len(parts["validation"].y))[:ROWS]
    X, y = parts["validation"].X[rows].astype(np.float32), parts["validation"].y[rows]

    def ask() -> list[np.ndarray]:
        return [tree.predict(X) for tree in trees]

    problem = Problem(Votes(np.array(ask()), y, len(trees[0].classes_)))
    orderings = [partial(select, name, problem, **params) for name, params in METHODS.items()]
    asking, *seconds = best_seconds(ask, *orderings, repeats=9)
    shares = (f"{name} {own / asking:.2f}" for name, own in zip(METHODS, seconds, strict=True))
    yield Row(
        f"Ordering 100 members on {ROWS:,} rows of {dataset} (DREP per ρ)",
        f"one `predict` by each member, {asking * 1000:.0f} ms",
        f"share of that time: {', '.join(shares)}",
    )


def _against_cp() -> Iterator[Row]:
    X, y = make_classification(
        23_000, 20, n_informative=12, n_classes=10, class_sep=2, random_state=0
    )
    forest = RandomForestClassifier(500, random_state=0).fit(X[:3000], y[:3000])
    calls = [partial(prune, forest, X[3000:], y[3000:], method) for method in ("cp", *SLOWEST)]
    cp, *seconds = best_seconds(*calls)
    for method, own in zip(SLOWEST, seconds, strict=True):
        work = f"{method.upper()}, 500 members × 20,000 rows × 10 classes"
        measured = f"{own / cp:.1f} times its time ({own:.1f} s, {cp:.1f} s)"
        yield Row(work, "`cp`", measured)


def measure() -> Iterator[Row]:
    yield from _against_cp()
    yield from _on("spambase")
    yield from _on("satimage")
