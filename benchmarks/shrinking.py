"""The time and memory of `shrink`, beside retraining a small model or fitting the full one.

`shrinking:growth` makes the rows, columns, classes and trees ten times as many, one at a time.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
import psutil
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

from benchmarks.harness import Labelled, Row, best_seconds
from benchmarks.rare_classes import BUNDLED
from workflow_lib.judging.rivals import retrained
from workflow_lib.judging.tuning import ByteLimit, Training
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.shrinking.api import shrink

FIRST_CALL = """
import time
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from ensprune import shrink
X, y = load_wine(return_X_y=True)
forest = RandomForestClassifier(20, random_state=0).fit(X, y)
for call in range(2):
    started = time.process_time()
    shrink(forest, X, y, random_state=0)
    print(time.process_time() - started)
"""


@dataclass(frozen=True)
class Shape:
    rows: int = 4000
    columns: int = 30
    classes: int = 2
    trees: int = 100

    def task(self) -> Labelled:
        return make_classification(
            self.rows, self.columns, n_informative=15, n_classes=self.classes, random_state=0
        )

    def forest(self) -> RandomForestClassifier:
        return RandomForestClassifier(self.trees, random_state=0)


def measure(part: str = "speed") -> Iterator[Row]:
    """All but the row about threads run on one."""
    _load_kernels()
    return speed() if part == "speed" else growth()


def _load_kernels() -> None:
    X, y = Shape(100).task()
    for model in (Shape(trees=2).forest(), XGBClassifier(n_estimators=2, n_jobs=1)):
        shrink(model.fit(X, y), X, y, max_bytes=6000)
    for X, y in (Shape(300, classes=20).task(), _sparse_task()):
        shrink(Shape(trees=2).forest().set_params(max_leaf_nodes=40).fit(X, y), X, y, 1)


def speed() -> Iterator[Row]:
    for name in ("spambase", "magic"):
        yield from _beside_the_rival(name)
    many = Shape(classes=100)
    yield _beside_the_fit("100 classes", many.forest(), many.task())
    yield _beside_the_fit("5,000 sparse columns", Shape(trees=30).forest(), _sparse_task())
    twenty = Shape(classes=20)
    yield _beside_the_fit("tolerance=0.01, 20 classes", twenty.forest(), twenty.task(), 0.01)
    yield _two_threads()
    yield _first_call()


def growth() -> Iterator[Row]:
    usual = Shape()
    yield _beside_the_fit(str(usual), usual.forest(), usual.task())
    for name, count in vars(usual).items():
        larger = replace(usual, **{name: 10 * count})
        yield _beside_the_fit(f"{10 * count:,} {name}", larger.forest(), larger.task())


def _beside_the_rival(name: str) -> Iterator[Row]:
    """The rival is XGBoost, tuned on a held-out quarter and retrained within the same bytes."""
    table = pd.read_csv(BUNDLED / f"{name}.csv.gz").sample(4000, random_state=0)
    X = table.iloc[:, :-1].to_numpy(np.float32)
    y = pd.factorize(table.iloc[:, -1], sort=True)[0]
    boosted = XGBClassifier(n_jobs=1, random_state=0).fit(X, y)
    most = 40_000

    def retrain() -> None:
        retrained(boosted, Training(X, y, np.random.default_rng(0)), ByteLimit(most))

    models = boosted, Shape().forest().fit(X, y)
    calls = [partial(shrink, model, X, y, max_bytes=most, random_state=0) for model in models]
    rival, *times = best_seconds(retrain, *calls)
    for model, ours in zip(models, times, strict=True):
        work = f"{type(model).__name__} on 4,000 rows of {name}, to 40 kB"
        yield Row(work, "a retrained XGBoost", f"{ours:.2f} s against {rival:.2f} s")


def _beside_the_fit(
    work: str, forest: RandomForestClassifier, task: Labelled, tolerance: float | None = None
) -> Row:
    """In a new process, since an old one holds freed memory that would hide the rise."""
    with ProcessPoolExecutor(1, get_context("spawn"), _load_kernels) as process:
        measured = process.submit(_fit_and_shrink, forest, task, tolerance).result()
    return Row(work, "fitting the forest", measured)


def _fit_and_shrink(forest: RandomForestClassifier, task: Labelled, tolerance: float | None) -> str:
    """Without a `tolerance`, the forest is shrunk to a hundredth of its bytes."""
    fitting, _ = seconds_and_bytes(partial(forest.fit, *task))
    most = None if tolerance else pickled_bytes(forest) / 100
    call = partial(shrink, forest, *task, max_bytes=most, tolerance=tolerance, random_state=0)
    seconds, memory = seconds_and_bytes(call)
    return f"{seconds:.1f} s against {fitting:.2f} s; {memory / 1e6:.0f} MB more"


def _sparse_task() -> Labelled:
    """Like counts of words: 50 of 5,000 columns in a row, the first ones most often."""
    rng = np.random.default_rng(0)
    chances = 1 / np.arange(10, 5010)
    columns = rng.choice(5000, (2000, 50), p=chances / chances.sum())
    rows = np.repeat(np.arange(2000), 50)
    X = sparse.csr_matrix(
        (np.ones(columns.size, np.float32), (rows, columns.ravel())), (2000, 5000)
    )
    score = X[:, :200] @ rng.normal(size=200)
    return X, 1 * (score > np.median(score))


def _two_threads() -> Row:
    X, y = Shape().task()
    forest = Shape().forest().fit(X, y)
    made: dict[int, bytes] = {}

    def on(threads: int) -> None:
        made[threads] = pickle.dumps(shrink(forest, X, y, 5, n_jobs=threads, random_state=0))

    one, two = best_seconds(partial(on, 1), partial(on, 2))
    same = "the same model" if made[1] == made[2] else "ANOTHER model"
    return Row("Two threads, by the clock", "one thread", f"{one / two:.2f} times as fast, {same}")


def _first_call() -> Row:
    with tempfile.TemporaryDirectory() as empty:
        settings = {**os.environ, "ENSPRUNE_CACHE_DIR": empty}
        printed = subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=settings)
    first, second = map(float, printed.split())
    return Row(
        "The first call, which compiles", "the second", f"{first:.1f} s against {second:.1f} s"
    )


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
