"""One run of the workflow, from reading the config to the last line."""

import atexit
import logging
import os
import re
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from workflow_lib.config.loading import load_config
from workflow_lib.config.schema import Config
from workflow_lib.core.errors import UserError
from workflow_lib.plan.study import Study
from workflow_lib.runtime.console import Console
from workflow_lib.runtime.edits import user_code
from workflow_lib.runtime.engine import Engine, Layers
from workflow_lib.runtime.jobs import workers
from workflow_lib.runtime.salvage import write_incomplete_report


class Supervisor:
    """Plans the study, or exits with one message; then looks after its run.

    The lock, the terminal and the incomplete report are left alone on a compute node, and in a
    workflow that imports ours.
    """

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._engine = engine = Engine(workflow)
        self._is_in_charge = engine.is_main_process and not engine.is_imported
        self._console: Console | None = None
        self._has_failed = self._has_salvaged = self._has_errors = False
        self._folder = Path.cwd()  # Snakemake leaves a `--directory` before the last line.
        sys.path.append(str(self._folder))  # For "package.module:Class", however we were started.
        try:
            self.plan = _plan(engine.config_layers(config))
            self.plan.report_inputs["freshness"] = [self._freshness_file()]
        except (UserError, OSError) as error:
            raise SystemExit(f"ensprune: {error}") from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        engine.listen(self._on_record)

    def sweep(self) -> None:
        """Remove the unfinished files of a run that was killed."""
        for folder in (self.plan.results, self.plan.reports):
            for path in list(Path(folder).rglob("*.partial")):
                if path.is_dir():
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    path.unlink(missing_ok=True)

    def salvage(self) -> None:
        """After jobs failed, report the others."""
        self._has_failed = True
        failures = sorted(set(self._console.failures.values())) if self._console else []
        if failures and not workers.interrupted and not self._stamp.exists():
            with suppress(OSError):
                self._has_salvaged = write_incomplete_report(self.plan, failures)

    @property
    def _stamp(self) -> Path:
        return self._folder / self._engine.real_path(self.plan.stamp)

    def _freshness_file(self) -> str:
        """An input of the report that is newer than it exactly when its stamp is missing.

        Asked for `scores.csv` by name, Snakemake would otherwise accept that of an earlier config.
        """
        study = self._engine.real_path(self.plan.results)
        path = self._folder / ".snakemake" / "ensprune" / f"{'-'.join(study.parts)}.freshness"
        if self._engine.is_main_process:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not self._stamp.exists():
                path.write_text(str(time.time_ns()), encoding="utf-8")
            else:
                path.touch()
                os.utime(path, (1, 1))
        return str(path)

    def _on_record(self, record: logging.LogRecord) -> None:
        event = getattr(record, "event", None)
        if event == "workflow_started":
            self._engine.prepare(self.plan)
            if self._is_in_charge and not self._engine.is_dry_run:
                self._take_charge()
        elif self._console:
            self._has_errors |= event == "error"
            self._console.follow(record)

    def _take_charge(self) -> None:
        self._lock = _locked(self.plan.results)
        is_terse = not self._engine.is_verbose
        self._console = Console(shows_progress=is_terse and not self._engine.is_quiet)
        if is_terse:
            self._engine.filter_terminal(self._console.filter)
            logging.raiseExceptions = (
                False  # On a full disk, each log line would print a traceback.
            )
        is_main_thread = threading.current_thread() is threading.main_thread()
        if is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt)
        # Snakemake has no hook for a run with nothing to do, and prints after the others.
        atexit.register(self._last_line, self._console)

    def _last_line(self, console: Console) -> None:
        console.end_line()
        page = self._folder / self.plan.reports / "index.html"
        shown = page.relative_to(Path.cwd()) if page.is_relative_to(Path.cwd()) else page
        count = len(console.failures)
        failed = f"{count} job{'s' * (count != 1)} failed." if count else "The run did not finish."
        if workers.interrupted:
            console.say("Interrupted. Finished jobs are kept, and the same command does the rest.")
        elif self._has_salvaged:
            console.say(f"{failed} Incomplete report: {shown}")
        elif self._has_failed:
            stale = page.exists() and not self._stamp.exists()
            earlier = f" {shown} is from an earlier run." if stale else ""
            console.say(f"{failed} Finished jobs are kept.{earlier}")
        elif self._stamp.exists() and page.exists() and not self._has_errors:
            print(f"Report: {shown}", flush=True)


def _plan(layers: Layers) -> Study:
    try:
        given = {key: value for _, keys in layers for key, value in keys.items()}
        with user_code.recording():
            return Study(load_config(given))
    except UserError as error:
        raise UserError(_with_origin(str(error), layers)) from None


def _with_origin(message: str, layers: Layers) -> str:
    """Begin a message about a key with the name of the file that set it."""
    about = re.match(r"(\w+)[.: ]", message)
    for origin, keys in reversed(layers):
        is_unknown = message.startswith("unknown key") and set(keys) - set(Config.model_fields)
        if is_unknown or (about and about[1] in keys):
            return f"{origin}: {message}"
    return message


def _locked(results: str) -> FileLock | None:
    """The system releases this lock when the process ends, so it never has to be cleared."""
    try:
        Path(results).mkdir(parents=True, exist_ok=True)
        lock = FileLock(Path(results, ".lock").absolute(), thread_local=False)
        lock.acquire(timeout=0)
    except Timeout:
        raise SystemExit(
            f"ensprune: another run is writing to {results}. "
            "Wait for it, or give this study another name."
        ) from None
    except NotImplementedError:  # Some cluster file systems have no locks.
        return None
    except OSError as error:
        raise SystemExit(f"ensprune: cannot write to {results}: {error.strerror}.") from None
    return lock


def _interrupt(*_: object) -> None:
    workers.interrupt()
    raise SystemExit(130)  # Snakemake cancels its jobs as on Ctrl-C, and prints no traceback.
