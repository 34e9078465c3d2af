"""Ten times the validation rows: what does every method pay in time and memory?"""

import time
import tracemalloc
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, paper_trees, select, whole_problem
from workflow_lib.core.problem import Problem
from workflow_lib.data.generators import generate
from workflow_lib.data.splits import Part
from workflow_lib.pruners.registry import BUILT_IN

FEW, MANY = 20_000, 200_000


def _cost(method: str, problem: Problem) -> tuple[float, int]:
    """CPU seconds, the best of up to five runs; and the peak of newly allocated bytes."""
    tracemalloc.start()
    started = time.process_time()
    select(method, problem)
    seconds = [time.process_time() - started]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    while sum(seconds) < 2 and len(seconds) < 5:
        started = time.process_time()
        select(method, problem)
        seconds.append(time.process_time() - started)
    return min(seconds), peak


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    train, validation = generate("threenorm", 2000, rng), generate("threenorm", MANY, rng)
    trees = paper_trees(Part(*train, np.arange(2000)))
    warm, few, many = (
        whole_problem(trees, (validation[0][:rows], validation[1][:rows]), train)
        for rows in (100, FEW, MANY)
    )
    times, memories = {}, {}
    for method in BUILT_IN:
        select(method, warm)
        times[method], memories[method] = np.divide(_cost(method, many), _cost(method, few))
    for name, ratios in (("time", times), ("memory", memories)):
        worst = sorted(ratios, key=ratios.__getitem__, reverse=True)
        yield Row(
            f"All {len(ratios)} methods at {MANY:,} validation rows: {name}",
            f"at {FEW:,}",
            f"median {np.median(list(ratios.values())):.1f}×; highest "
            + ", ".join(f"{method} {ratios[method]:.1f}×" for method in worst[:3]),
        )
