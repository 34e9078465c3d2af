"""What `shrink` takes and keeps. `shrinking:regression` and `shrinking:rare` run the other parts.

The regression sets are not bundled. They are the files <name>.csv.gz, with the target last, in the
folder that ENSPRUNE_REGRESSION_DIR names. A second argument, such as `:rare:3`, limits the splits.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import mean_squared_error, roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks import rare_classes
from benchmarks.harness import Row
from workflow_lib.judging.rivals import retrained
from workflow_lib.judging.tuning import ByteLimit, Training
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.shrinking.api import shrink

ROWS, COLUMNS, TREES = 100_000, 50, 500
TEST_ROWS = 20_000


def measure(part: str = "speed", splits: str = "") -> Iterator[Row]:
    if part == "speed":
        return speed()
    return regression(int(splits or 5)) if part == "regression" else rare(int(splits or 10))


def speed() -> Iterator[Row]:
    """Times are processor seconds. The forest is fitted on all cores, and shrunk on one."""
    X, y = make_classification(
        ROWS + TEST_ROWS, COLUMNS, n_informative=20, flip_y=0.05, random_state=0
    )
    shrink(RandomForestClassifier(2).fit(X[:50], y[:50]), X[:50], y[:50], 1)  # Compiles.
    test = X[ROWS:], y[ROWS:]
    fewer, (fitting, shrinking, extra, *errors) = (
        _timed(X[:rows], y[:rows], test) for rows in (ROWS // 10, ROWS)
    )
    work = f"Shrink {TREES} trees on {ROWS:,} × {COLUMNS} to a hundredth"
    measured = f"{shrinking:.0f} s against {fitting:.0f} s"
    yield Row(work, "fitting them", measured, "≤ 1/4", shrinking <= fitting / 4)
    yield Row(f"{work}: memory", "the forest", f"{extra / 1e9:.1f} GB more", "< 4 GB", extra < 4e9)
    yield Row(f"{work}: test error", "the forest", "{:.4f} against {:.4f}".format(*errors))
    growth = shrinking / fewer[1]
    yield Row(work, "a tenth of the rows", f"{growth:.1f} times as long", "≤ 12", growth <= 12)


def _timed(X: np.ndarray, y: np.ndarray, test: tuple[np.ndarray, ...]) -> tuple[float, ...]:
    forest, results = RandomForestClassifier(TREES, n_jobs=-1, random_state=0), []
    fitting, _ = seconds_and_bytes(lambda: forest.fit(X, y))
    most = pickled_bytes(forest) / 100
    shrinking, extra = seconds_and_bytes(
        lambda: results.append(shrink(forest, X, y, max_bytes=most, n_jobs=1, random_state=0))
    )
    return fitting, shrinking, extra, 1 - results[0].score(*test), 1 - forest.score(*test)


def regression(splits: int) -> Iterator[Row]:
    """A hundredth of the bytes of 100 trees. Two-thirds of the rows are for training."""
    work, ratios = "squared error at a hundredth, over the forest's", []
    for path in sorted(Path(os.environ["ENSPRUNE_REGRESSION_DIR"]).glob("*.csv.gz")):
        table = pd.read_csv(path)
        X, y = pd.get_dummies(table.iloc[:, :-1]).to_numpy(np.float32), table.iloc[:, -1].to_numpy()
        full, *others = np.mean([_squared_errors(X, y, seed) for seed in range(splits)], axis=0)
        ratios.append(np.array(others) / full)
        ours, rival = ratios[-1]
        yield Row(f"{path.name.split('.')[0]}: {work}", f"retrained {rival:.3f}", f"{ours:.3f}")
    ours, rival = np.mean(ratios, axis=0)
    met = ours <= 1.1 and ours < rival
    yield Row(f"Mean {work}", f"retrained {rival:.3f}", f"{ours:.3f}", "≤ 1.10", met)


def _squared_errors(X: np.ndarray, y: np.ndarray, seed: int) -> list[float]:
    X, X_test, y, y_test = train_test_split(X, y, test_size=1 / 3, random_state=seed)
    forest = RandomForestRegressor(100, random_state=seed).fit(X, y)
    most = pickled_bytes(forest) / 100
    small = shrink(forest, X, y, max_bytes=most, random_state=seed)
    rival = retrained(forest, Training(X, y, np.random.default_rng(seed)), ByteLimit(most))
    assert rival is not None
    return [mean_squared_error(y_test, model.predict(X_test)) for model in (forest, small, rival)]


def rare(splits: int) -> Iterator[Row]:
    """`tolerance=0.01, metric="roc_auc"` on the splits of `rare_classes`."""
    for name, (X, y) in rare_classes.tasks():
        means = np.mean([_auc_and_bytes(X, y, seed) for seed in range(splits)], axis=0)
        for judge, (lost, share) in zip(("validation rows", "folds"), means, strict=True):
            measured, met = f"{lost:+.4f} at {share:.1%}", lost <= 0.015 and share <= 0.1
            work = f"Rare class, {name}: AUC lost and bytes, judged on {judge}"
            yield Row(work, "the forest", measured, "≤ 0.015, ≤ 10%", met)


def _auc_and_bytes(X: np.ndarray, y: np.ndarray, seed: int) -> list[tuple[float, float]]:
    train, validation, (X_test, y_test) = rare_classes.parts(X, y, seed)
    forest, results = RandomForestClassifier(100, random_state=seed).fit(*train), []
    for held_out in (validation, None):
        small = shrink(
            forest, *train, tolerance=0.01, metric="roc_auc", validation=held_out, random_state=seed
        )
        full, ours = (roc_auc_score(y_test, m.predict_proba(X_test)[:, 1]) for m in (forest, small))
        results.append((full - ours, pickled_bytes(small) / pickled_bytes(forest)))
    return results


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
