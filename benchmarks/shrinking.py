"""Shrinking a large forest against fitting it. The fit takes over ten processor minutes."""

import threading
import time
from collections.abc import Callable, Iterator

import psutil
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import Row
from workflow_lib.shrinking.api import shrink

ROWS, COLUMNS, TREES, SIZE = 100_000, 50, 500, 50
TEST_ROWS = 20_000


def measure() -> Iterator[Row]:
    """Fitting and shrinking both get one thread."""
    X, y = make_classification(
        ROWS + TEST_ROWS, COLUMNS, n_informative=20, flip_y=0.05, random_state=0
    )
    X, y, X_test, y_test = X[:ROWS], y[:ROWS], X[ROWS:], y[ROWS:]
    shrink(RandomForestClassifier(2).fit(X[:50], y[:50]), X[:50], y[:50], 1)  # Compiles.
    forest, results = RandomForestClassifier(TREES, random_state=0), []
    fitting, _ = seconds_and_bytes(lambda: forest.fit(X, y))
    shrinking, extra = seconds_and_bytes(
        lambda: results.append(shrink(forest, X, y, SIZE, random_state=0))
    )
    work = f"Shrink {TREES} trees on {ROWS:,} × {COLUMNS} to {SIZE}"
    measured = f"{shrinking:.0f} s against {fitting:.0f} s"
    yield Row(work, "fitting them", measured, "no longer", shrinking <= fitting)
    yield Row(f"{work}: memory", "the forest", f"{extra / 1e9:.1f} GB more", "< 4 GB", extra < 4e9)
    errors = [1 - model.score(X_test, y_test) for model in (results[0], forest)]
    yield Row(f"{work}: test error", "the forest", "{:.4f} against {:.4f}".format(*errors))


def seconds_and_bytes(call: Callable[[], object]) -> tuple[float, int]:
    """The processor time taken, and the highest rise in resident memory, sampled every 10 ms."""
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            samples.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    started = time.process_time()
    try:
        call()
    finally:
        done.set()
        watcher.join()
    return time.process_time() - started, max(samples) - samples[0]
