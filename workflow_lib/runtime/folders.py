"""Taking charge of a study's folders for one run."""

import errno
import os
import shutil
from pathlib import Path

from filelock import FileLock, Timeout

from workflow_lib.artifacts import is_partial
from workflow_lib.core.errors import UserError

NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise UserError(f"cannot write to {folder}: {nearest} is a file.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise UserError(f"cannot write to {folder}: {nearest} is read-only.")


def lock_folder(folder: Path) -> FileLock | None:
    """The system releases this lock when the process ends, so it never has to be cleared.

    Some cluster file systems have no locks. There, the run goes on without one.
    """
    lock = FileLock((folder / ".lock").absolute(), thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(
            f"another run is writing to {folder}. Wait for it, or give this study another name."
        ) from None
    except OSError as error:
        if error.errno in NO_LOCKS:
            return None
        raise UserError(f"cannot write to {folder}: {error.strerror}.") from None
    return lock


def remove_partial_files(folder: Path) -> None:
    for path in list(filter(is_partial, folder.rglob("*.partial"))):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
