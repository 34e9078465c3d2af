"""What the steps of the DEP paper's study are told."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class DrawSettings:
    seed: int


@dataclass(frozen=True)
class Departures:
    """The keys, methods and data sets that the config sets otherwise than the paper.

    `display_names` replace the paper's names of methods in the tables and figures.
    """

    keys: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    datasets: list[str] = field(default_factory=list)
    display_names: dict[str, str] = field(default_factory=dict)
