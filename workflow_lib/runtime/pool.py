"""Warm worker processes.

Starting Python and scikit-learn costs seconds, and most jobs take less, so a worker outlives its
job. Each has its own pipes: one that is killed takes only its own job with it.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from workflow_lib.core.job import Job
from workflow_lib.runtime.worker import Failure, title

# A job has one core, and its result must not depend on the machine.
ENVIRONMENT = {
    "LOKY_MAX_CPU_COUNT": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8:backslashreplace",
}

# The run's own search path, so that a worker imports the very code that was fingerprinted.
START = (
    "import sys; sys.path[:] = sys.argv[1:]; from workflow_lib.runtime.worker import serve; serve()"
)


class WorkerPool:
    """Lends a worker to each thread that calls `run`. There are as many as jobs run at once."""

    def __init__(self) -> None:
        self.interrupted = False
        self._idle: list[subprocess.Popen[bytes]] = []
        self._started: list[subprocess.Popen[bytes]] = []
        atexit.register(self._close)

    def run(self, job: Job, log: Path) -> Failure | None:
        worker = self._borrow(log)
        assert worker.stdin and worker.stdout
        if self.interrupted:
            worker.kill()
        try:
            pickle.dump((job, log, Path.cwd()), worker.stdin)
            worker.stdin.flush()
            outcome: Failure | None = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            worker.kill()
            code = worker.wait()
            self.interrupted |= code == -signal.SIGINT
            return Failure(f"{title(job)} failed: {_cause_of_death(code)}")
        self._idle.append(worker)
        return outcome

    def interrupt(self) -> None:
        """End the running jobs now, and any that are about to start."""
        self.interrupted = True
        for worker in self._started:
            worker.kill()

    def _borrow(self, log: Path) -> subprocess.Popen[bytes]:
        with suppress(IndexError):
            while (worker := self._idle.pop()).poll() is not None:
                pass
            return worker
        with log.open("ab") as stream:
            worker = subprocess.Popen(
                [sys.executable, "-u", "-c", START, *map(os.path.abspath, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stream,
                env=os.environ | ENVIRONMENT,
            )
        self._started.append(worker)
        return worker

    def _close(self) -> None:
        for worker in self._started:
            worker.kill()
            worker.wait()


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"its process exited with status {code}."
    hint = " The system does that when memory runs out." if code == -9 else ""
    return f"its process was ended by signal {-code} ({signal.strsignal(-code)}).{hint}"
