"""What a step is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    """One block of one stage. `dataset` and `splits` are empty for an aggregation."""

    rule: str
    dataset: str
    splits: list[int]
    settings: dict[str, Any]
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]

    def input(self, name: str) -> Path:
        """The one file under this name."""
        (path,) = self.inputs[name]
        return path

    @property
    def output(self) -> Path:
        """The job's one output."""
        (path,) = self.outputs.values()
        return path
