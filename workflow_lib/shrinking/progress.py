"""What is shown on standard error while shrinking takes long."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager

from numba.core import event
from tqdm import tqdm


def progress(steps: Iterable | None, doing: str, total: int | None = None) -> tqdm:
    """The steps, with a bar once they have taken five seconds."""
    return tqdm(steps, doing, total, leave=False, delay=5, mininterval=1)


class _Announcer(event.Listener):
    """Numba tells it of each function that it did not find in its cache."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith(
            "workflow_lib"
        ):
            self.said = True
            print("ensprune is compiling for this machine. That happens once.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


_ANNOUNCER = _Announcer()


def announcing_compilation() -> AbstractContextManager:
    return event.install_listener("numba:compile", _ANNOUNCER)
