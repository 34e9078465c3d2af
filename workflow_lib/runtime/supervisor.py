"""One run of the workflow, from reading the config to the last line."""

import atexit
import logging
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from workflow_lib.core.errors import UserError
from workflow_lib.core.words import counted
from workflow_lib.runtime.console import Console
from workflow_lib.runtime.folders import lock_folder, remove_partial_files
from workflow_lib.runtime.jobs import workers
from workflow_lib.runtime.planner import Planner
from workflow_lib.runtime.report_outputs import ReportOutputs
from workflow_lib.runtime.resources import Resources
from workflow_lib.runtime.salvage import write_incomplete_report
from workflow_lib.runtime.snakemake_shim import Snakemake


class Supervisor:
    """Plans the study, or exits with one message; then looks after its run.

    Snakemake calls neither `start` nor `salvage` on a compute node, or in a workflow that imports
    ours.
    """

    def __init__(self, workflow: object, config: dict[str, Any]) -> None:
        self._snakemake = snakemake = Snakemake(workflow, config)
        self._has_failed = False
        self._has_salvaged = False
        self._has_folders = False
        sys.path.append(str(Path.cwd()))  # For "package.module:Class", however we were started.
        try:
            self.planner = Planner(snakemake)
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        self.plan = self.planner.plan
        self.outputs = ReportOutputs(self.planner, snakemake)
        self.resources = Resources(self.plan, snakemake.users_default_resources())
        snakemake.at_start(self._before_jobs_are_laid_out)
        # Snakemake has no hook for a run with nothing to do, and prints after its other hooks.
        atexit.register(self._last_line)

    def start(self) -> None:
        """Before the first job."""
        try:
            self._take_folders()
        except UserError as error:
            Console.running = None
            raise SystemExit(f"ensprune: {error}") from None
        logging.raiseExceptions = False  # On a full disk, each log line would print a traceback.
        is_main_thread = threading.current_thread() is threading.main_thread()
        if is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt)

    def salvage(self) -> None:
        """After jobs failed, report the others."""
        self._has_failed = True
        if not workers.interrupted and not self.outputs.is_stamped and self.planner.report:
            with suppress(OSError):
                self._has_salvaged = write_incomplete_report(self.plan, self.planner.report)

    def _before_jobs_are_laid_out(self) -> None:
        """Unlike `start`, this also happens in a module, and in a run with nothing to do."""
        self._snakemake.adjust(self.plan)
        if self._snakemake.is_main_process and not self._snakemake.is_dry_run:
            with suppress(UserError):  # If there is work to do, `start` tries again and refuses.
                self._take_folders()

    def _take_folders(self) -> None:
        """Lock the results, and clear what a killed run or worker left in both folders."""
        if not self._has_folders:
            results = self._snakemake.real_path(self.plan.results)
            self._lock = lock_folder(results)
            self._has_folders = True
            remove_partial_files(results)
            remove_partial_files(self.outputs.folder)

    def _last_line(self) -> None:
        if (console := Console.running) is None or self._snakemake.is_imported:
            return
        page = self.outputs.page
        shown = page.relative_to(Path.cwd()) if page.is_relative_to(Path.cwd()) else page
        count = len(console.failures)
        failed = f"{counted(count, 'job')} failed." if count else "The run did not finish."
        if workers.interrupted:
            line = "Interrupted. Finished jobs are kept, and the same command does the rest."
        elif self._has_salvaged:
            line = f"{failed} Incomplete report: {shown}"
        elif self._has_failed:
            is_stale = page.exists() and not self.outputs.is_stamped
            line = (
                f"{failed} Finished jobs are kept." + is_stale * f" {shown} is from an earlier run."
            )
        else:
            if self.outputs.is_stamped and page.exists() and not console.has_errors:
                print(f"Report: {shown}", flush=True)
            return
        print(line, file=sys.stderr, flush=True)


def _interrupt(*_: object) -> None:
    if Console.running:
        Console.running.is_interrupted = True
    workers.interrupt()
    raise SystemExit(130)  # Snakemake cancels its jobs as on Ctrl-C, and prints no traceback.
