"""Inside a worker process: jobs arrive on its input, and outcomes leave on its output."""

import faulthandler
import gc
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from workflow_lib.artifacts import BadArtifactError
from workflow_lib.core.errors import UserError
from workflow_lib.core.job import Job
from workflow_lib.studies.plan import step_file


@dataclass(frozen=True)
class Failure:
    """Why a job failed, and the input that is to blame, if one is."""

    message: str
    damaged: Path | None = None


def serve() -> None:
    """Run jobs until the run ends."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The steps, and users' code in them, must not touch the two pipes.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable()
    gc.set_threshold(20_000)  # Importing and compiling make many objects, and few that die.
    waiting: queue.SimpleQueue[tuple[Job, Path, Path]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    while True:
        pickle.dump(_execute(*waiting.get()), replies)
        replies.flush()


def _listen(requests: BinaryIO, waiting: queue.SimpleQueue[tuple[Job, Path, Path]]) -> None:
    """The pipe closes however the run ends, even by `kill -9`, and takes this worker with it."""
    try:
        while True:
            waiting.put(pickle.load(requests))
    finally:
        os._exit(0)


def _execute(job: Job, log: Path, folder: Path) -> Failure | None:
    started = time.perf_counter()
    try:
        os.chdir(folder)
        with log.open("ab") as stream:  # By descriptor, to catch what compiled code prints too.
            os.dup2(stream.fileno(), 1)
            os.dup2(stream.fileno(), 2)
        import_module(f"workflow_lib.studies.{step_file(job.rule).parent.name}.{job.rule}").run(job)
    except BaseException as error:  # A method may even call sys.exit.
        with suppress(OSError):
            traceback.print_exc(file=sys.stdout)
        return _failure(job, error)
    with suppress(OSError):
        print(f"{job.rule} finished in {time.perf_counter() - started:.3f} s")
    return None


def _failure(job: Job, error: BaseException) -> Failure:
    if isinstance(error, BadArtifactError):
        return Failure(str(error), error.path)
    if isinstance(error, UserError):
        is_placed = not job.dataset or repr(job.dataset) in str(error)
        return Failure(str(error) if is_placed else f"{title(job)} failed: {error}")
    if isinstance(error, OSError) and error.strerror:
        file = f" ({error.filename})" if error.filename else ""
        return Failure(f"{title(job)} failed: {error.strerror}{file}.")
    return Failure(f"{title(job)} failed: {type(error).__name__}: {error}")


def title(job: Job) -> str:
    """As in "method 'dep' on data set 'sonar', splits 0-9"."""
    is_method = job.rule == "prune"
    words = f"method {job.settings.method!r}" if is_method else f"step {job.rule}"
    if job.dataset:
        words += f" on data set {job.dataset!r}"
    if len(job.splits) == 1:
        words += f", split {job.splits[0]}"
    elif job.splits:
        words += f", splits {job.splits[0]}-{job.splits[-1]}"
    return words
