"""What the workflow adds to the library's own work, and what a second core gives back.

Three runs of the whole study: the better part of a quarter of an hour.
`python -m benchmarks.workflow 3` measures a study of 3 splits instead.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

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


def _seconds(folder: str, cores: int, *arguments: str) -> float:
    """The wall time of a new Python process, kept to this many cores where the system can."""

    def confine() -> None:
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    started = time.perf_counter()
    subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env={**os.environ, **ENVIRONMENT, "PYTHONPATH": str(CHECKOUT)},
        preexec_fn=confine,
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - started


def _loop_seconds(splits: int) -> float:
    return _seconds(".", 1, "-c", f"import benchmarks.workflow as w; w.plain_loop({splits})")


def _workflow_seconds(folder: str, cores: int, splits: int) -> float:
    config = [f"splits={splits}", f"datasets={DATASETS}", f"methods={METHODS}"]
    return _seconds(folder, cores, "-m", "workflow_lib", "run", f"-c{cores}", "--config", *config)


def measure(splits: int = 30) -> Iterator[Row]:
    _loop_seconds(1)  # Compiles the kernels, for both sides.
    loop = _loop_seconds(splits)
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        one, two = _workflow_seconds(first, 1, splits), _workflow_seconds(second, 2, splits)
        idle = _workflow_seconds(second, 2, splits)
    yield Row(
        f"The workflow and its report: {len(DATASETS)} data sets × {splits} splits × the paper's "
        "methods, one core",
        "the same library calls in a plain loop",
        f"{one / loop - 1:+.0%} time ({one:.0f} s against {loop:.0f} s)",
        "at most +25%",
        one <= 1.25 * loop,
    )
    faster = f"{one / two:.2f} times faster ({two:.0f} s)"
    yield Row("That workflow on two cores", "on one", faster, "1.7 times", one >= 1.7 * two)
    yield Row("That workflow again, with nothing to do", "", f"{idle:.1f} s")


if __name__ == "__main__":
    print(*measure(*map(int, sys.argv[1:])), sep="\n")
