"""The body of every rule: hand the job to a worker, and keep a record if it fails."""

import atexit
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.iocontainers import InputFiles, Log, OutputFiles

from workflow_lib.core.job import Job
from workflow_lib.runtime.edits import user_code
from workflow_lib.runtime.failures import local_failures, record_failure
from workflow_lib.runtime.pool import WorkerPool
from workflow_lib.runtime.worker import Failure, title
from workflow_lib.studies.plan import Plan, Stage, Wildcards, block_splits

workers = WorkerPool()


def run_job(
    plan: Plan, wildcards: Wildcards, inputs: InputFiles, outputs: OutputFiles, log: Log
) -> None:
    """Call `run(job)` of the module under `studies/` that has the rule's name, in a worker."""
    named = dict(outputs.items()) or {"output": outputs[0]}
    run_stage(plan.stage_of(wildcards), wildcards.block, inputs, named, log)


def run_stage(
    stage: Stage, block: str, inputs: InputFiles, outputs: Mapping[str, str], log: Log
) -> None:
    files = {name: [paths] if isinstance(paths, str) else paths for name, paths in inputs.items()}
    job = make_job(stage, block, files, outputs)
    if message := attempt(job, str(log[0])):
        raise WorkflowError(message)


def make_job(
    stage: Stage, block: str, inputs: Mapping[str, Sequence[str]], outputs: Mapping[str, str]
) -> Job[object]:
    return Job(
        stage.rule,
        stage.dataset,
        block_splits(block),
        stage.settings,
        {name: [Path(str(path)) for path in paths] for name, paths in inputs.items()},
        {name: Path(str(path)) for name, path in outputs.items()},
    )


def attempt(job: Job[object], log: str) -> str | None:
    """Run the job, and return why it failed if it did."""
    local_failures.pop(log, None)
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
    message = failure.message
    if failure.damaged:
        # Not before the run ends: Snakemake aborts if the input of a waiting job vanishes.
        atexit.register(_move_aside, failure.damaged.absolute())
        message += " It is renamed to end in .damaged; run the same command to make it anew."
    record_failure(log, message)
    return message


def _move_aside(path: Path) -> None:
    with suppress(OSError):
        path.replace(path.with_name(f"{path.name}.damaged"))
