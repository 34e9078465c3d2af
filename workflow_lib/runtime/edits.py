"""Noticing that a user's code is edited while a study runs.

Fingerprints are taken at the start, and workers import later. What edited code made must not be
kept under the fingerprint of the code before the edit.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workflow_lib.core.job import Job
from workflow_lib.core.sources import PACKAGE, file_digest


class UserCode:
    """The source files outside any install that the config made the planner import."""

    def __init__(self) -> None:
        self._digests: dict[Path, str | None] = {}

    @contextmanager
    def recording(self) -> Iterator[None]:
        known = set(sys.modules)
        yield
        installed = (str(PACKAGE), sys.prefix, sys.base_prefix)
        for name in set(sys.modules) - known:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if file.endswith(".py") and not file.startswith(installed):
                self._digests[Path(file)] = _digest(Path(file))

    def edited_under(self, job: Job[object]) -> Path | None:
        """An edited file, if the job's settings name any of the user's code."""
        settings = repr(job.settings) if self._digests else ""
        if not any(_is_named(path, settings) for path in self._digests):
            return None
        return next((path for path, was in self._digests.items() if _digest(path) != was), None)


def _is_named(path: Path, settings: str) -> bool:
    module = path.parent.name if path.stem == "__init__" else path.stem
    return f"{path.name}:" in settings or (f"{module}:" in settings)


def _digest(path: Path) -> str | None:
    return file_digest(path) if path.is_file() else None


user_code = UserCode()
