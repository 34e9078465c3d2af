"""What the workflow adds to a plain loop on one core: the last commit beside release 1.

Each side runs the plain loop of its own `benchmarks/workflow.py`.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Row
from benchmarks.release_1 import checkouts, seconds_in_turns, start_python
from benchmarks.workflow import DATASETS, METHODS


@contextmanager
def _one_core() -> Iterator[None]:
    """Linux only. Processes that start meanwhile inherit the limit."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _seconds(sides: list[Path], run: int, splits: int) -> np.ndarray:
    """For each side, the time of its loop and of its workflow."""
    config = [f"splits={splits}", f"datasets={DATASETS}", f"methods={METHODS}"]
    programs = {
        f"loop-{run}": ["-c", f"import benchmarks.workflow as w; w.plain_loop({splits})"],
        f"workflow-{run}": ["-m", "workflow_lib", "run", "--cores=1", "--config", *config],
    }
    starts = [partial(start_python, at, name, *programs[name]) for at in sides for name in programs]
    return np.reshape(seconds_in_turns(*starts), (2, 2))


def measure(splits: str = "10", runs: str = "3") -> Iterator[Row]:
    with checkouts() as sides, _one_core():
        _seconds(sides, -1, 1)  # Compiles the kernels.
        times = np.array([_seconds(sides, run, int(splits)) for run in range(int(runs))])
    differences = np.diff(times)[..., 0]
    loop, added = np.median(times[..., 0], axis=0), np.median(differences, axis=0)
    now, before = (
        f"{more:.1f} s on {base:.1f} s ({more / base:+.0%})"
        for more, base in zip(added, loop, strict=True)
    )
    is_met = added[0] <= added[1] and added[0] / loop[0] <= added[1] / loop[1]
    work = f"What the workflow adds to a plain loop, {splits} splits"
    yield Row(work, "release 1", f"{now}, against {before}", "no more", bool(is_met))
    each = "; ".join(f"{own:.1f} against {old:.1f}" for own, old in differences)
    yield Row(f"{work}: seconds in each run", "release 1", each)
