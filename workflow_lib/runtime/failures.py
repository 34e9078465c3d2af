"""Why a job failed. Its log says so, which is how a compute node tells the run."""

from contextlib import suppress
from pathlib import Path

FAILED = "\nFailed: "

local_failures: dict[str, str] = {}
"""This process's messages by their logs, as a full disk leaves nothing in a log."""


def record_failure(log: str, message: str) -> None:
    local_failures[log] = message
    with suppress(OSError), open(log, "a", encoding="utf-8", errors="replace") as stream:
        stream.write(f"{FAILED}{message}\n")


def failure_message(log: str) -> str | None:
    with suppress(OSError):
        _, found, message = Path(log).read_text("utf-8", "replace").rpartition(FAILED)
        if found:
            return local_failures.get(log, message.strip())
    return local_failures.get(log)
