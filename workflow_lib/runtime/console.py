"""What a run shows: the job counts, progress, and one message for each failure.

Snakemake's own account stays whole in `.snakemake/log/`, and `--verbose` shows it.
"""

import logging
import sys
import time
from collections import Counter
from pathlib import Path

from workflow_lib.runtime.jobs import JobFailedError, failure_message, workers

ROUTINE_EVENTS = {
    "workflow_started",
    "resources_info",
    "job_info",
    "job_started",
    "job_finished",
    "group_info",
    "progress",
}
ROUTINE_LINES = (
    "Building DAG",
    "Using shell",
    "Group jobs",
    "Select jobs",
    "Job rate limit",
    "Job failed, going on",
    "Exiting because",
    "Shutting down",
    "Terminating processes",
    "Complete log",
    "Elapsed time",
    "--keep-incomplete",
    "Removing output files",
    "Cleaning up SLURM log",
)
LAST_ERROR = "At least one job did not complete successfully"
FAILURES_SHOWN = 3
"""For each step of each method. A broken method fails on every block of every data set."""

SECONDS_BETWEEN_LINES = 10


class Console:
    """Follows Snakemake's log records, and says which of them to hide.

    Attributes
    ----------
    failures : dict
        The message of each failed job, by the path of its log.
    """

    def __init__(self, shows_progress: bool) -> None:
        self.failures: dict[str, str] = {}
        self._shows_progress = shows_progress
        self._shown: Counter[tuple[str, str]] = Counter()
        self._said: set[str] = set()
        self._began = self._last_line = time.monotonic()
        self._line_is_open = False

    def follow(self, record: logging.LogRecord) -> None:
        event = getattr(record, "event", None)
        if event == "progress" and self._shows_progress:
            self._progress(vars(record)["done"], vars(record)["total"])
        elif event == "job_info":  # A retry may yet succeed.
            for log in vars(record)["log"]:
                self.failures.pop(str(log), None)
        elif not workers.interrupted:
            for log, message in _explained(record).items():
                self._fail(log, message)

    def filter(self, record: logging.LogRecord) -> bool:
        """Whether Snakemake's handler should still print the record."""
        event, text = getattr(record, "event", None), str(record.msg)
        if event in ROUTINE_EVENTS or text.startswith(ROUTINE_LINES) or _explained(record):
            return False
        if event == "job_error" and vars(record).get("indent"):  # Its submission's record told all.
            return False
        if event == "error" and (JobFailedError.__name__ in text or LAST_ERROR in text):
            return False
        if event == "error" and "[Errno " in text:  # Snakemake's own files did not fit on the disk.
            self.say(f"ensprune: {text[text.rindex('[Errno ') :].splitlines()[0]}")
            return False
        self.end_line()
        return True

    def say(self, text: str) -> None:
        self.end_line()
        print(text, file=sys.stderr, flush=True)

    def end_line(self) -> None:
        if self._line_is_open:
            self._line_is_open = False
            print(file=sys.stderr, flush=True)

    def _fail(self, log: str, message: str) -> None:
        is_new = message not in self._said
        self._said.add(message)
        self.failures[log] = message
        stage = Path(log).parent
        kind = (stage.parent.name, stage.name.rpartition("-")[0])
        self._shown[kind] += is_new
        if is_new and self._shown[kind] <= FAILURES_SHOWN:
            self.say(f"ensprune: {message}\n  Log: {log}")

    def _progress(self, done: int, total: int) -> None:
        now = time.monotonic()
        minutes, seconds = divmod(round(now - self._began), 60)
        line = f"{done} of {total} steps ({100 * done // total}%) done, {minutes}:{seconds:02}"
        if self.failures:
            line += f", {len(self.failures)} failed"
        if sys.stderr.isatty():
            self._line_is_open = True
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        elif done in (1, total) or now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            self.say(line)


def _explained(record: logging.LogRecord) -> dict[str, str]:
    """A message for each job that this record reports as failed, by the path of its log."""
    event, fields = getattr(record, "event", None), vars(record)
    if event == "job_error" and not fields.get("indent"):
        jobs = [fields]
    elif event == "group_error":
        jobs = fields["job_error_info"]
    else:
        return {}
    logs = [str(log) for job in jobs for log in job["log"][:1]]
    messages = {log: message for log in logs if (message := failure_message(log))}
    if event == "group_error" and not messages and fields["aux_logs"]:
        cause = "It may have run out of memory or time."
        return {str(fields["aux_logs"][0]): f"submission {fields['groupid']} failed. {cause}"}
    return messages
