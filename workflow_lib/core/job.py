"""What a step is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

StepSettings = TypeVar("StepSettings", covariant=True)


@dataclass(frozen=True)
class Job(Generic[StepSettings]):
    """One block of one stage. `dataset` and `splits` are empty for a summary."""

    rule: str
    dataset: str
    splits: list[int]
    settings: StepSettings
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
