"""The body of every rule: hand the job to a worker, and keep a record if it fails."""

import atexit
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from workflow_lib.core.job import Job
from workflow_lib.runtime.edits import user_code
from workflow_lib.runtime.pool import WorkerPool
from workflow_lib.runtime.worker import Failure, title

FAILED = "\nFailed: "
"""Begins the last entry in a failed job's log. It is how a compute node tells the run."""

workers = WorkerPool()
_failures: dict[str, Failure] = {}


class JobFailedError(WorkflowError):
    """Tells Snakemake that a job failed."""


def run_job(description: str, inputs: Any, outputs: Any, log: Any) -> None:
    """Call `workflow_lib.steps.<rule>.run` in a worker, with a rule's `input`, `output`, `log`."""
    named_inputs = {
        name: [paths] if isinstance(paths, str) else paths for name, paths in inputs.items()
    }
    named_outputs = dict(outputs.items()) or {"output": outputs[0]}
    failure = attempt(make_job(description, named_inputs, named_outputs), str(log[0]))
    if failure:
        raise JobFailedError(failure.message)


def make_job(
    description: str, inputs: Mapping[str, Sequence[str]], outputs: Mapping[str, str]
) -> Job:
    """A job from `plan.graph.describe_job` and its files."""
    described = json.loads(description)
    return Job(
        **{**described, "dataset": described["dataset"] or ""},
        inputs={name: [Path(str(path)) for path in paths] for name, paths in inputs.items()},
        outputs={name: Path(str(path)) for name, path in outputs.items()},
    )


def attempt(job: Job, log: str) -> Failure | None:
    """Run the job, and return why it failed if it did."""
    _failures.pop(log, None)
    try:
        failure = workers.run(job, Path(log))
    except OSError as error:
        failure = Failure(f"{title(job)} could not start: {error}")
    if edited := user_code.edited_under(job):
        for output in job.outputs.values():
            output.unlink(missing_ok=True)
        failure = Failure(f"{title(job)} was dropped: {edited} changed during the run. Run again.")
    if failure is None:
        return None
    if failure.damaged:
        # Not before the run ends: Snakemake aborts if the input of a waiting job vanishes.
        atexit.register(_move_aside, failure.damaged.absolute())
        advice = " It is renamed to end in .damaged; run the same command to make it anew."
        failure = replace(failure, message=failure.message + advice)
    _failures[log] = failure
    with suppress(OSError), open(log, "a", encoding="utf-8", errors="replace") as stream:
        stream.write(f"{FAILED}{failure.message}\n")
    return failure


def failure_message(log: str) -> str | None:
    """Why the job with this log failed, here or on another machine."""
    if log in _failures:  # A full disk leaves nothing in the log.
        return _failures[log].message
    with suppress(OSError):
        _, found, message = Path(log).read_text("utf-8", "replace").rpartition(FAILED)
        return message.strip() if found else None
    return None


def _move_aside(path: Path) -> None:
    with suppress(OSError):
        path.replace(path.with_name(f"{path.name}.damaged"))
