"""What the workflow adds to a plain loop on one core: the last commit beside release 1.

Each side runs the plain loop of its own `benchmarks/workflow.py`.
"""

import os
import signal
import subprocess
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Row
from benchmarks.release_1 import checkouts, python_call
from benchmarks.workflow import DATASETS, METHODS

TURN = 0.5


@contextmanager
def _one_core() -> Iterator[None]:
    """Linux only. Processes that start meanwhile inherit the limit."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _seconds_in_turns(calls: list[dict[str, Any]]) -> list[float]:
    """Each process's time on the clock. One runs for `TURN` seconds while the others are stopped.

    So a slow spell of the machine, which outlasts many turns, hits them all alike.
    """
    running: dict[int, subprocess.Popen[bytes]] = {}
    seconds, waiting = [0.0] * len(calls), deque(range(len(calls)))
    try:
        while waiting:
            at, started = waiting.popleft(), time.perf_counter()
            if at not in running:  # In a group of its own, so that its workers stop with it.
                running[at] = subprocess.Popen(**calls[at], start_new_session=True)
            process = running[at]
            os.killpg(process.pid, signal.SIGCONT)
            try:
                if process.wait(TURN if waiting else None):
                    raise subprocess.CalledProcessError(process.returncode, process.args)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGSTOP)
                waiting.append(at)
            seconds[at] += time.perf_counter() - started
    finally:
        for process in running.values():
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    return seconds


def _seconds(sides: list[Path], run: int, splits: int) -> np.ndarray:
    """For each side, the time of its loop and of its workflow."""
    config = [f"splits={splits}", f"datasets={DATASETS}", f"methods={METHODS}"]
    programs = {
        f"loop-{run}": ["-c", f"import benchmarks.workflow as w; w.plain_loop({splits})"],
        f"workflow-{run}": ["-m", "workflow_lib", "run", "--cores=1", "--config", *config],
    }
    calls = [python_call(at, name, *programs[name]) for at in sides for name in programs]
    return np.reshape(_seconds_in_turns(calls), (2, 2))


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
