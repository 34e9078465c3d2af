"""The decorator behind every compiled kernel."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding
from numba.extending import intrinsic, register_jitable

from workflow_lib.core.cache import writable_cache
from workflow_lib.core.sources import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# No kernel is called from C, and a wrapper for that takes time to compile.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
LEAN_OPTIONS = {**OPTIONS, "_nrt": False}
CACHE_LINE = 64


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
    """Compile on first call, release the GIL, and cache the code outside the install.

    Each kind of `np.zeros`, `np.full` and the like in a kernel adds to a user's first run, so the
    kernels of the default study get their arrays from the caller.
    """
    return _compiled(function, OPTIONS)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no array, and so need not count the references to those that it is given.

    Counting them slows a loop that calls a helper or takes a slice, and doubles the compiling.
    """
    return _compiled(function, LEAN_OPTIONS)


def _compiled(function: Function, options: dict[str, Any]) -> Function:
    # The setting is read while decorating; restoring it leaves the user's own kernels alone.
    settings: Any = numba.config
    previous = settings.CACHE_DIR
    settings.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)))
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **options)(function))
    finally:
        settings.CACHE_DIR = previous


def helper(function: Function) -> Function:
    """A function that only kernels call. It compiles faster, as Python needs no way into it."""
    return cast(Function, register_jitable(**OPTIONS)(function))


def lean_helper(function: Function) -> Function:
    """The same for a `lean_kernel`."""
    return cast(Function, register_jitable(no_cpython_wrapper=True, **LEAN_OPTIONS)(function))


def aligned_zeros(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two lines."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, dtype=np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)


def _scratch(_context: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        with builder.goto_entry_block():
            memory = builder.alloca(context.get_data_type(numba.int32), length.literal_value)
        memory.align = CACHE_LINE
        return memory

    return numba.types.CPointer(numba.int32)(length), generate


scratch = cast(Callable[[int], Any], intrinsic(prefer_literal=True)(_scratch))
"""A constant number of unset int32 on a kernel's stack, which can stay in registers."""


def _popcount(_context: Any, _word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


popcount = cast(Callable[[Any], int], intrinsic(_popcount))
"""The number of set bits in a 64-bit word, for use inside kernels."""


def _widen(_context: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        # llvmlite's own `add` takes only the attributes on its list.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')
        return context.get_dummy_value()

    return numba.none(), generate


use_wide_vectors = cast(Callable[[], None], intrinsic(_widen))
"""Lets the calling kernel use all of AVX-512. On Intel processors, LLVM would use half of it."""
