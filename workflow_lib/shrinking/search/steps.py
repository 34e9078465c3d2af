"""The one search over sizes: for the first at which something holds."""

from collections.abc import Callable


def first_size(holds: Callable[[int], bool], largest: int, growth: float, stride: int = 1) -> int:
    """The first size that holds, or `largest + 1`: by growing steps, then by bisection."""
    failed, size = 0, 1
    while not holds(size):
        if size == largest:
            return largest + 1
        failed, size = size, min(max(size + stride, int(size * growth)), largest)
    while size - failed > 1:
        middle = (failed + size) // 2
        failed, size = (failed, middle) if holds(middle) else (middle, size)
    return size
