"""What the workflow and its report add to the same library calls in a plain loop, on one core."""

import os
import signal
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.harness import Row
from benchmarks.workflow import confined_to, plain_loop, python_call, study_call

TURN = 0.5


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


def _loop_and_workflow(splits: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        loop = python_call(folder, "-c", f"import benchmarks.workflow as w; w.plain_loop({splits})")
        return _seconds_in_turns([loop, study_call(folder, 1, splits)])


def measure(splits: str = "10", runs: str = "3") -> Iterator[Row]:
    """`overhead:10:5` takes the median of five runs of 10 splits."""
    plain_loop(1)  # Compiles the kernels.
    with confined_to(1):
        loops, workflows = np.transpose([_loop_and_workflow(int(splits)) for _ in range(int(runs))])
    loop = np.median(loops)
    added = np.median(workflows - loops)
    yield Row(
        f"The workflow and its report, {splits} splits",
        "the same library calls in a plain loop",
        f"{added / loop:.0%} more time ({added:.1f} s on {loop:.1f} s)",
    )
