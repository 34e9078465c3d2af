"""What a second core gives the workflow, and how long it takes to find nothing to do."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import Row
from workflow_lib.core.problem import Problem, answers_of
from workflow_lib.core.seeds import draw_seed, named_rng
from workflow_lib.data.loading import load_dataset
from workflow_lib.data.resampling import Splitting
from workflow_lib.data.sources import locate
from workflow_lib.data.splits import PARTS, make_split
from workflow_lib.metrics import METRICS
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Rows
from workflow_lib.pools.training import train_pool
from workflow_lib.pruners.base import run_pruner
from workflow_lib.pruners.building import build_pruner
from workflow_lib.pruners.registry import method_reference
from workflow_lib.runtime.pool import ENVIRONMENT
from workflow_lib.studies.pruning.evaluate import ordering_curve
from workflow_lib.studies.pruning.settings import RETRAINED
from workflow_lib.studies.registry import load_config

CHECKOUT = Path(__file__).resolve().parents[1]
DATASETS = [
    *("breast", "diabetes", "german", "glass", "ionosphere"),
    *("letter-ah", "sonar", "vehicle", "vote", "wine"),
]
METHODS = list(load_config({"preset": "dep-paper"}).methods)


def plain_loop(splits: int) -> None:
    """The workflow's library calls with its seeds, and no file, statistic or report."""
    config = load_config({"datasets": DATASETS})
    splitting = Splitting(config.seed, config.shares, None, None, 0)
    for name in DATASETS:
        dataset = load_dataset(locate(name, config.datasets, None))
        for split in range(splits):
            made = make_split(dataset, name, split, splitting)
            parts = {part: made.part(part) for part in PARTS}
            rng = named_rng(0, name, split, "pool", config.pool.kind)
            X, y = parts["train"].X, parts["train"].y
            pool, out_of_bag = train_pool(config.pool, X, y, len(dataset.classes), rng)
            collector = Collector(pool)
            train, validation, test = (
                collector.votes(Rows(parts[part].X), parts[part].y, bag)
                for part, bag in (("train", out_of_bag), ("validation", None), ("test", None))
            )
            problem, sizes = Problem(validation, train, collector.trees()), {}
            for method in (method for method in METHODS if method != RETRAINED):
                pruner = build_pruner(method_reference(method), {})
                selection = run_pruner(pruner, problem, named_rng(0, name, split, method))
                for votes in (validation, test):
                    METRICS["error"].score(answers_of(votes, selection))
                ordering_curve(selection, test, METRICS["error"], 1)
                sizes[method] = selection.size
            seen, unseen = made.without_validation()
            seed = draw_seed(named_rng(0, name, split, RETRAINED))
            forest = RandomForestClassifier(sizes["dep"], random_state=seed)
            forest.fit(seen.X, seen.y).predict(unseen.X)


def study_call(folder: str, cores: int, splits: int) -> dict[str, Any]:
    """`Popen`'s keywords for the study that `plain_loop` stands for."""
    config = [f"splits={splits}", f"datasets={DATASETS}", f"methods={METHODS}"]
    return python_call(folder, "-m", "workflow_lib", "run", f"-c{cores}", "--config", *config)


def python_call(folder: str, *arguments: str) -> dict[str, Any]:
    """`Popen`'s keywords for Python with this checkout's code."""
    return {
        "args": [sys.executable, *arguments],
        "cwd": folder,
        "env": {**os.environ, **ENVIRONMENT, "PYTHONPATH": str(CHECKOUT)},
        "stdout": sys.stderr,
    }


@contextmanager
def confined_to(cores: int) -> Iterator[None]:
    """Linux only. Processes that start meanwhile inherit the limit."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _seconds(folder: str, cores: int, splits: int) -> float:
    with confined_to(cores):
        started = time.perf_counter()
        subprocess.run(**study_call(folder, cores, splits), check=True)
        return time.perf_counter() - started


def measure(splits: str = "10") -> Iterator[Row]:
    """`workflow:30` measures a study of 30 splits."""
    plain_loop(1)  # Compiles the kernels.
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        one = _seconds(first, 1, int(splits))
        two = _seconds(second, 2, int(splits))
        idle = _seconds(second, 2, int(splits))
    work = f"The workflow on two cores: {len(DATASETS)} data sets × {splits} splits"
    yield Row(work, "on one", f"{one / two:.2f}× faster ({two:.0f} s, {one:.0f} s)")
    yield Row("That workflow again, with nothing to do", "", f"{idle:.1f} s")
