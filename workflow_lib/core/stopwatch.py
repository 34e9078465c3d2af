"""Timing a method's own work."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from numba.core import event


@dataclass
class Elapsed:
    seconds: float = 0.0


@contextmanager
def stopwatch() -> Iterator[Elapsed]:
    """Time a block, less what Numba spends in it on compiling kernels or loading compiled ones.

    That is paid once, by whichever split comes first, and says nothing about the method.
    """
    elapsed = Elapsed()
    compiling: list[float] = []
    with event.install_timer("numba:compiler_lock", compiling.append):
        started = time.perf_counter()
        yield elapsed
        seconds = time.perf_counter() - started
    elapsed.seconds = max(seconds - sum(compiling), 0.0)
