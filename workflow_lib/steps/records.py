"""Votes and selections as the records of an artifact."""

from typing import Any

from workflow_lib.artifacts import Artifact
from workflow_lib.core.problem import Trees
from workflow_lib.core.selection import Selection
from workflow_lib.core.votes import Probabilities, Votes


def votes_record(votes: Votes, trees: Trees | None = None) -> dict[str, Any]:
    return {
        "predictions": votes.predictions,
        "y": votes.y,
        "n_classes": votes.n_classes,
        "probabilities": votes.probabilities and vars(votes.probabilities),
        "out_of_bag": votes.out_of_bag,
        "trees": trees and vars(trees),
    }


def read_votes(artifact: Artifact, split: int, probabilities: bool = False) -> Votes:
    unused = ("trees", "seconds") + ("probabilities",) * (not probabilities)
    record = artifact.get(split, without=unused)
    soft = record.pop("probabilities", None)
    return Votes(**record, probabilities=soft and Probabilities(**soft))


def read_trees(artifact: Artifact, split: int) -> Trees | None:
    trees = artifact.get(split, without=("predictions", "probabilities", "out_of_bag"))["trees"]
    return trees and Trees(**trees)


def read_mixing_seconds(artifact: Artifact, split: int) -> float:
    """How long it took to mix the rows and to collect their votes."""
    record = artifact.get(split, without=("predictions", "y", "probabilities"))
    return float(record["seconds"])


def read_selection(artifact: Artifact, split: int) -> tuple[Selection, float]:
    """The selection, and the seconds that it took."""
    record = artifact.get(split)
    return Selection(**record["selection"]), record["seconds"]
