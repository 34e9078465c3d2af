"""The progress bar of long steps."""

from collections.abc import Iterable

from tqdm import tqdm


def progress(steps: Iterable, doing: str, total: int | None = None) -> tqdm:
    """The steps, with a bar on standard error once they have taken five seconds."""
    return tqdm(steps, doing, total, leave=False, delay=5, mininterval=1)
