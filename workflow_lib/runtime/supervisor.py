"""One run of the workflow, from reading the config to the last line."""

import atexit
import logging
import os
import re
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import counted
from workflow_lib.runtime.console import Console
from workflow_lib.runtime.edits import user_code
from workflow_lib.runtime.folders import check_writable, lock_folder, remove_partial_files
from workflow_lib.runtime.jobs import workers
from workflow_lib.runtime.resources import Resources
from workflow_lib.runtime.salvage import write_incomplete_report
from workflow_lib.runtime.snakemake_shim import Layers, Snakemake
from workflow_lib.studies.common.stages import add_report
from workflow_lib.studies.plan import Plan, Stage
from workflow_lib.studies.registry import config_class, plan_study


class Supervisor:
    """Plans the study, or exits with one message; then looks after its run.

    Snakemake calls neither `start` nor `salvage` on a compute node, or in a workflow that imports
    ours.
    """

    def __init__(self, workflow: object, config: dict[str, Any]) -> None:
        self._snakemake = snakemake = Snakemake(workflow)
        self._has_failed = self._has_salvaged = False
        self._folder = Path.cwd()  # Snakemake leaves a `--directory` before the last line.
        sys.path.append(str(self._folder))  # For "package.module:Class", however we were started.
        try:
            self.plan = _plan(snakemake.config_layers(config))
        except (UserError, OSError) as error:
            raise SystemExit(f"ensprune: {error}") from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        self.resources = Resources(self.plan, snakemake.users_default_resources())
        snakemake.adjust_at_start(self.plan)

    def add_report(self, inputs: dict[str, list[str]]) -> Stage:
        self._report = add_report(self.plan, inputs)
        self._stamp = self._folder / self._snakemake.real_path(self._report.paths()[0])
        if self._snakemake.is_main_process and not self._stamp.exists():
            try:  # Now, or Snakemake would stumble over them while it lays out the jobs.
                for folder in (self.plan.results, self.plan.reports):
                    check_writable(self._snakemake.real_path(folder))
            except UserError as error:
                raise SystemExit(f"ensprune: {error}") from None
        # Snakemake has no hook for a run with nothing to do, and prints after its other hooks.
        atexit.register(self._last_line)
        return self._report

    def freshness_file(self) -> str:
        """An input of the report that is newer than it exactly when its stamp is missing.

        Asked for `scores.csv` by name, Snakemake would otherwise accept that of an earlier config.
        """
        name = f".snakemake/ensprune/{self.plan.config.name}.freshness"
        if self._snakemake.is_main_process:
            path = self._snakemake.real_path(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(str(time.time_ns()), encoding="utf-8")
            if self._stamp.exists():
                os.utime(path, (1, 1))
        return name

    def start(self) -> None:
        """Before the first job: take the folders, and clear what a killed run left there."""
        try:
            self._lock = lock_folder(Path(self.plan.results))
        except UserError as error:
            Console.running = None
            raise SystemExit(f"ensprune: {error}") from None
        remove_partial_files(Path(self.plan.results))
        remove_partial_files(Path(self.plan.reports))
        logging.raiseExceptions = False  # On a full disk, each log line would print a traceback.
        is_main_thread = threading.current_thread() is threading.main_thread()
        if is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt)

    def salvage(self) -> None:
        """After jobs failed, report the others."""
        self._has_failed = True
        if not workers.interrupted and not self._stamp.exists():
            with suppress(OSError):
                self._has_salvaged = write_incomplete_report(self.plan, self._report)

    def _last_line(self) -> None:
        if (console := Console.running) is None or self._snakemake.is_imported:
            return
        page = self._folder / self.plan.reports / "index.html"
        shown = page.relative_to(Path.cwd()) if page.is_relative_to(Path.cwd()) else page
        count = len(console.failures)
        failed = f"{counted(count, 'job')} failed." if count else "The run did not finish."
        if workers.interrupted:
            line = "Interrupted. Finished jobs are kept, and the same command does the rest."
        elif self._has_salvaged:
            line = f"{failed} Incomplete report: {shown}"
        elif self._has_failed:
            is_stale = page.exists() and not self._stamp.exists()
            line = (
                f"{failed} Finished jobs are kept." + is_stale * f" {shown} is from an earlier run."
            )
        else:
            if self._stamp.exists() and page.exists() and not console.has_errors:
                print(f"Report: {shown}", flush=True)
            return
        print(line, file=sys.stderr, flush=True)


def _plan(layers: Layers) -> Plan:
    try:
        with user_code.recording():
            return plan_study({key: value for _, keys in layers for key, value in keys.items()})
    except UserError as error:
        raise UserError(_with_origin(str(error), layers)) from None


def _with_origin(message: str, layers: Layers) -> str:
    """Begin a message about a key with the name of the file that set it."""
    about, known = re.match(r"(\w+)[.: ]", message), set(config_class().model_fields)
    for origin, keys in reversed(layers):
        if (message.startswith("unknown key") and set(keys) - known) or (
            about and about[1] in keys
        ):
            return f"{origin}: {message}"
    return message


def _interrupt(*_: object) -> None:
    if Console.running:
        Console.running.is_interrupted = True
    workers.interrupt()
    raise SystemExit(130)  # Snakemake cancels its jobs as on Ctrl-C, and prints no traceback.
