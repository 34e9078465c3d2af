"""By which means a model is to be shrunk, whatever its size."""

from dataclasses import dataclass
from enum import Enum, auto


class Means(Enum):
    """How far the result may depart from the model's own trees."""

    REGROW = auto()
    REFIT = auto()
    KEEP = auto()


@dataclass(frozen=True)
class Options:
    """
    Attributes
    ----------
    into : str or None
        The student's family.
    format : str
        The name of the format in which the result will ship.
    for_labels : bool
        Whether rows near a tie count for more than others. They do unless probabilities are judged.
    """

    means: Means = Means.REGROW
    into: str | None = None
    format: str = "pickle"
    for_labels: bool = True
    n_jobs: int | None = None
