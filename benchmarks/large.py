"""Large pools and wide data. Each runs in a new process, whose peak memory is the figure."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import Row, peak_gigabytes, select, whole_problem
from workflow_lib import prune
from workflow_lib.core.plugins import load_reference
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.pruners.registry import BUILT_IN, method_reference

TRAIN_ROWS = 3000


def _many_members() -> tuple[str, float]:
    X, y = make_classification(
        TRAIN_ROWS + 100_000, 20, n_informative=12, n_classes=10, class_sep=2, random_state=0
    )
    train, validation = (X[:TRAIN_ROWS], y[:TRAIN_ROWS]), (X[TRAIN_ROWS:], y[TRAIN_ROWS:])
    forest = RandomForestClassifier(1000, random_state=0).fit(*train)
    started = time.process_time()
    problem = whole_problem(forest, validation, train)
    seconds = {"collecting the votes": time.process_time() - started}
    classes = {name: load_reference(method_reference(name)) for name in BUILT_IN}
    for method in [
        "dep",
        "auto",
        *(name for name in classes if issubclass(classes[name], Ordering)),
    ]:
        started = time.process_time()
        select(method, problem)
        seconds[method] = time.process_time() - started
    return ", ".join(f"{name} {own:.1f} s" for name, own in seconds.items()), peak_gigabytes()


def _many_columns() -> tuple[str, float]:
    X, y = make_classification(2 * TRAIN_ROWS, 5000, n_informative=50, random_state=0)
    X = X.astype(np.float32)
    train = X[:TRAIN_ROWS], y[:TRAIN_ROWS]
    forest = RandomForestClassifier(100, random_state=0).fit(*train)
    started = time.process_time()
    prune(forest, X[TRAIN_ROWS:], y[TRAIN_ROWS:], method="dep", train=train, random_state=0)
    return f"{time.process_time() - started:.1f} s", peak_gigabytes()


def _row(work: str, case: Callable[[], tuple[str, float]]) -> Row:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        times, peak = process.submit(case).result()
    return Row(work, "", f"peak {peak:.1f} GB; {times}")


def measure() -> Iterator[Row]:
    yield _row("1,000 members × 100,000 rows × 10 classes", _many_members)
    yield _row("DEP on 100 members × 5,000 columns", _many_columns)
