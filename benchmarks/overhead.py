"""What the workflow adds to a plain loop on one core: the last commit beside release 1.

Each side runs the plain loop of its own `benchmarks/workflow.py`.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.harness import Row
from benchmarks.release_1 import checkouts, python_seconds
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


def _loop_and_workflow(checkout: Path, turn: int, splits: int) -> tuple[float, float]:
    loop = ["-c", f"import benchmarks.workflow as w; w.plain_loop({splits})"]
    config = [f"splits={splits}", f"datasets={DATASETS}", f"methods={METHODS}"]
    workflow = ["-m", "workflow_lib", "run", "--cores=1", "--config", *config]
    return (
        python_seconds(checkout, f"loop-{turn}", *loop),
        python_seconds(checkout, f"workflow-{turn}", *workflow),
    )


def measure(splits: str = "10", turns: str = "3") -> Iterator[Row]:
    """The four runs take turns, so a slow spell hits them alike."""
    with checkouts() as sides, _one_core():
        for side in sides:
            _loop_and_workflow(side, -1, 1)  # Compiles the kernels.
        times = np.array(
            [
                [_loop_and_workflow(side, turn, int(splits)) for side in sides]
                for turn in range(int(turns))
            ]
        )
    loop, workflow = np.median(times, axis=0).T
    added = workflow - loop
    now, before = (
        f"{more:.1f} s on {base:.1f} s ({more / base:+.0%})"
        for more, base in zip(added, loop, strict=True)
    )
    is_met = added[0] <= added[1] and added[0] / loop[0] <= added[1] / loop[1]
    work = f"What the workflow adds to a plain loop, {splits} splits"
    yield Row(work, "release 1", f"{now}, against {before}", "no more", bool(is_met))
    each = "; ".join(f"{own:.1f} against {old:.1f}" for own, old in np.diff(times)[..., 0])
    yield Row(f"{work}: seconds in each turn", "release 1", each)
