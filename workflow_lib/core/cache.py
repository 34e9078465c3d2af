"""Where compiled kernels and downloads are kept."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_dir


def cache_root() -> Path:
    """`ENSPRUNE_CACHE_DIR`, else the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("ENSPRUNE_CACHE_DIR") or user_cache_dir("ensprune"))


def writable_cache(*parts: str) -> Path:
    """A folder in the cache; one that lasts for this process if the cache is read-only."""
    folder = cache_root().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = _scratch().joinpath(*parts)
        folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="ensprune-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
