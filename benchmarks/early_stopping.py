"""Four ways to predict with a forest of 201 trees, each on one thread."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator

from benchmarks.harness import Row, best_seconds, catalogue_split
from workflow_lib import EarlyStoppingClassifier, export, shrink
from workflow_lib.data.spec import Shares

TREES, SHRUNK_TREES, SINGLE_ROWS = 201, 10, 100
EARLY, WHOLE = "Early stopping", "The whole forest in ONNX Runtime"
SHRUNK = f"Shrunk to {SHRUNK_TREES} trees, in ONNX Runtime"

Predict = Callable[[np.ndarray], np.ndarray]


def measure() -> Iterator[Row]:
    for name in ("spambase", "satimage"):
        yield from _measure(name)


def _measure(name: str) -> Iterator[Row]:
    parts = catalogue_split(name, Shares(train=2, validation=0, test=1))
    train, X, y = parts["train"], parts["test"].X.astype(np.float32), parts["test"].y
    forest = RandomForestClassifier(TREES, random_state=0).fit(train.X, train.y)
    early = EarlyStoppingClassifier(FrozenEstimator(forest)).fit(train.X, train.y)
    small = shrink(forest, train.X, train.y, SHRUNK_TREES, random_state=0)
    ways: dict[str, Predict] = {
        EARLY: early.predict,
        WHOLE: _in_onnx_runtime(forest, X),
        SHRUNK: _in_onnx_runtime(small, X),
        "The whole forest in scikit-learn": forest.predict,
    }
    rows = np.random.default_rng(0).choice(X, SINGLE_ROWS, replace=False)
    singly = best_seconds(*(partial(_one_by_one, way, rows) for way in ways.values()), repeats=5)
    at_once = best_seconds(*(partial(way, X) for way in ways.values()), repeats=15)
    for work, times in (("one row", singly), ("a batch", at_once)):
        ratio, _, shrunk, _ = times[1] / np.array(times)
        yield Row(f"{EARLY}: {name}, {work}", WHOLE, f"{ratio:.1f}× faster")
        yield Row(f"{SHRUNK}: {name}, {work}", WHOLE, f"{shrunk:.1f}× faster")
    for (way, predict), one, batch in zip(ways.items(), singly, at_once, strict=True):
        labels = predict(X)
        yield Row(
            f"{way}: {name}",
            "",
            f"one row {1e6 * one / SINGLE_ROWS:.0f} µs; {len(X):,} rows {1e3 * batch:.1f} ms; "
            f"error {np.mean(labels != y):.2%}; changed {np.mean(labels != forest.predict(X)):.2%}"
            + f"; asks {early.votes_used(X).mean():.1f} trees"
            * (way == EARLY),
        )


def _in_onnx_runtime(model: Any, X: np.ndarray) -> Predict:
    """Asks for the labels alone, as `predict` does."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        session = onnxruntime.InferenceSession(export(model, Path(folder, "m.onnx"), X), options)
    given, wanted = session.get_inputs()[0].name, [session.get_outputs()[0].name]
    return lambda rows: session.run(wanted, {given: rows})[0]


def _one_by_one(predict: Predict, rows: np.ndarray) -> None:
    for row in rows:
        predict(row[None])
