"""Timing a method's own work."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

Clock = Callable[[], float]


class Elapsed(event.Listener):
    """The `seconds` of a block. Its clock stands still while Numba's compiler is at work."""

    def __init__(self, clock: Clock) -> None:
        self.seconds = 0.0
        self._clock = clock
        self._depth = 0  # Compiling one kernel compiles those that it calls.
        self._since = clock()

    def on_start(self, _event: event.Event) -> None:
        if not self._depth:
            self.stop()
        self._depth += 1

    def on_end(self, _event: event.Event) -> None:
        self._depth -= 1
        self._since = self._clock()

    def stop(self) -> None:
        self.seconds += self._clock() - self._since


@contextmanager
def stopwatch(clock: Clock = time.perf_counter) -> Iterator[Elapsed]:
    """Time a block, less what is spent in it on compiling kernels or loading compiled ones.

    That is paid once, by whichever split comes first, and says nothing about the method.
    """
    elapsed = Elapsed(clock)
    with event.install_listener("numba:compiler_lock", elapsed):
        yield elapsed
    elapsed.stop()
