"""What happens inside a worker process."""

import os
import threading
import time
import traceback
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

from workflow_lib.core.errors import UserError
from workflow_lib.core.job import Job


def watch_parent(parent: int) -> None:
    """Exit when the run does, even if it was killed without warning."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.3)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def execute(job: Job, log: Path) -> str | None:
    """Run the job's step, with its output in the log. Return a message if it fails."""
    with (
        log.open("w", encoding="utf-8") as stream,
        redirect_stdout(stream),
        redirect_stderr(stream),
    ):
        started = time.perf_counter()
        try:
            import_module(f"workflow_lib.steps.{job.rule}").run(job)
        except Exception as error:
            traceback.print_exc()
            if isinstance(error, UserError):
                return str(error)
            return f"{type(error).__name__}: {error}"
        print(f"{job.rule} finished in {time.perf_counter() - started:.3f} s")
    return None
