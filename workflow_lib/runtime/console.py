"""What a run shows: the job counts, progress, and one message for each failure.

This is a Snakemake logger plugin, which the default profile turns on. Snakemake's own account
stays whole in `.snakemake/log/`, and `--verbose` shows it.
"""

import logging
import sys
import time
from collections import Counter
from pathlib import Path
from typing import ClassVar

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from workflow_lib.runtime.failures import failure_message, local_failures

FAILURES_SHOWN = 3
"""For each step of each method. A broken method fails on every block of every data set."""

PROGRESS = "{n} of {total} steps ({percentage:.0f}%) done, {elapsed}{postfix}"
SECONDS_BETWEEN_LINES = 10


class Console(LogHandlerBase):
    """Prints Snakemake's log records, or our own words in their place.

    Attributes
    ----------
    running : Console or None
        The one whose run has begun. A dry run has none.
    failures : dict
        The message of each failed job, by the path of its log.
    """

    running: ClassVar["Console | None"] = None
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.failures: dict[str, str] = {}
        self.has_errors = self.is_interrupted = False
        self._shown: Counter[tuple[str, str]] = Counter()
        self._said: set[str] = set()
        self._bar: tqdm | None = None
        self._began = self._last_line = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        event, settings = getattr(record, "event", None), self.common_settings
        if event == LogEvent.WORKFLOW_STARTED and not settings.dryrun:
            Console.running = self
        self.has_errors |= event == LogEvent.ERROR
        is_explained = Console.running is self and self._follow(event, record)
        is_verbose = settings.verbose or settings.debug_dag or settings.show_failed_logs
        if is_verbose or not (is_explained or self._is_routine(event, record)):
            tqdm.write(self.format(record), sys.stdout if settings.stdout else sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        super().close()

    def _is_routine(self, event: LogEvent | None, record: logging.LogRecord) -> bool:
        if Console.running is not self:
            return record.levelno == logging.INFO and record.module == "api"
        if event in (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR):
            return self.is_interrupted or bool(vars(record).get("indent"))  # Part of its group's.
        # After a failure that has its own message, Snakemake says in many ways that it stops.
        is_aftermath = self.failures or local_failures or self.is_interrupted
        return event != LogEvent.RUN_INFO and bool(record.levelno <= logging.INFO or is_aftermath)

    def _follow(self, event: LogEvent | None, record: logging.LogRecord) -> bool:
        """Note progress and failures. True if our own message takes the record's place."""
        fields = vars(record)
        if event == LogEvent.PROGRESS:
            self._progress(fields["done"], fields["total"])
        elif event == LogEvent.JOB_INFO:  # A retry may yet succeed.
            for log in fields["log"]:
                self.failures.pop(str(log), None)
        elif event == LogEvent.ERROR and fields.get("exception") == "OSError":
            # Snakemake's own files did not fit on the disk. Its traceback would not help.
            tqdm.write(f"ensprune: {record.getMessage().strip().splitlines()[-1]}", sys.stderr)
            return True
        messages = {} if self.is_interrupted else _failures_in(event, record)
        for log, message in messages.items():
            self._fail(log, message)
        return bool(messages)

    def _fail(self, log: str, message: str) -> None:
        is_new = message not in self._said
        self._said.add(message)
        self.failures[log] = message
        stage = Path(log).parent
        kind = (stage.parent.name, stage.name.rpartition("-")[0])
        self._shown[kind] += is_new
        if is_new and self._shown[kind] <= FAILURES_SHOWN:
            tqdm.write(f"ensprune: {message}\n  Log: {log}", sys.stderr)

    def _progress(self, done: int, total: int) -> None:
        failed, now = f"{len(self.failures)} failed" if self.failures else "", time.monotonic()
        if sys.stderr.isatty():
            if self._bar is None:
                self._bar = tqdm(total=total, bar_format=f"{{bar:20}} {PROGRESS}")
            self._bar.set_postfix_str(failed, refresh=False)
            self._bar.update(done - self._bar.n)
        elif done in (1, total) or now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            line = tqdm.format_meter(
                done, total, now - self._began, bar_format=PROGRESS, postfix=failed
            )
            tqdm.write(line, sys.stderr)


def _failures_in(event: LogEvent | None, record: logging.LogRecord) -> dict[str, str]:
    """A message for each job that this record reports as failed, by the path of its log."""
    fields = vars(record)
    if event == LogEvent.JOB_ERROR and not fields.get("indent"):
        jobs = [fields]
    elif event == LogEvent.GROUP_ERROR:
        jobs = fields["job_error_info"]
    else:
        return {}
    logs = [str(log) for job in jobs for log in job["log"][:1]]
    messages = {log: message for log in logs if (message := failure_message(log))}
    if event == LogEvent.GROUP_ERROR and not messages and fields["aux_logs"]:
        cause = "It may have run out of memory or time."
        return {str(fields["aux_logs"][0]): f"submission {fields['groupid']} failed. {cause}"}
    return messages
