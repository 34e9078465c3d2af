"""The decorator behind every compiled kernel."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.extending import intrinsic

from workflow_lib.core.cache import writable_cache
from workflow_lib.core.sources import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _cache_folder(source: Path) -> str:
    """One folder per processor type and per state of the sources.

    Numba notices an edit to a kernel's own file, but not to a kernel that it calls in another.
    And unlike nodes of a cluster must not race for one index file.
    """
    identity = [numba.__version__, binding.get_host_cpu_features().flatten(), source_digest(source)]
    key = hashlib.sha256("".join(identity).encode()).hexdigest()[:16]
    return str(writable_cache("kernels", f"{source.stem}-{key}"))


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the code outside the install."""
    # The setting is read while decorating; restoring it leaves the user's own kernels alone.
    settings: Any = numba.config
    previous = settings.CACHE_DIR
    settings.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)))
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    finally:
        settings.CACHE_DIR = previous


def _popcount(_context: Any, _word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


popcount = cast(Callable[[Any], int], intrinsic(_popcount))
"""The number of set bits in a 64-bit word, for use inside kernels."""
