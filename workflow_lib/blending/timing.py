"""A member's cost, as the processor time that it takes to predict."""

import time
from collections.abc import Callable

REPEATS = 3
"""The first call also pays for cold caches, and any call may be disturbed."""


def processor_seconds(predict: Callable[[], object]) -> float:
    """The shortest of a few calls, summed over all the threads that it uses."""
    return min(_one_timing(predict) for _ in range(REPEATS))


def _one_timing(predict: Callable[[], object]) -> float:
    started = time.process_time()
    calls = 0
    # Some systems' clocks tick more slowly than a small model predicts.
    while not calls or time.process_time() == started:
        predict()
        calls += 1
    return (time.process_time() - started) / calls
