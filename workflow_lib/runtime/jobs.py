"""Handing Snakemake's jobs to warm worker processes.

Starting Python and scikit-learn costs seconds, and most jobs take less. So rules are thin `run:`
bodies on Snakemake's threads, and each borrows a worker that outlives the job.
"""

import json
import os
import queue
from pathlib import Path
from typing import Any

from loky import ProcessPoolExecutor
from snakemake.exceptions import WorkflowError

from workflow_lib.core.job import Job
from workflow_lib.runtime.worker import execute, watch_parent

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")

# One executor per worker, so that a killed worker takes only its own job with it.
_idle: queue.LifoQueue[ProcessPoolExecutor] = queue.LifoQueue()


def run_job(description: str, inputs: Any, outputs: Any, log: Any) -> None:
    """Call `workflow_lib.steps.<rule>.run` in a worker, with a rule's `input`, `output`, `log`."""
    described = json.loads(description)
    named_outputs = dict(outputs.items()) or {"output": outputs[0]}
    job = Job(
        **{**described, "dataset": described["dataset"] or ""},
        inputs={name: [Path(path) for path in paths] for name, paths in inputs.items()},
        outputs={name: Path(path) for name, path in named_outputs.items()},
    )
    try:
        worker = _idle.get_nowait()
    except queue.Empty:
        worker = ProcessPoolExecutor(
            1,
            initializer=watch_parent,
            initargs=(os.getpid(),),
            env=dict.fromkeys(THREAD_LIMITS, "1"),
        )
    failure = worker.submit(execute, job, Path(log[0])).result()
    _idle.put(worker)
    if failure:
        raise WorkflowError(failure)
