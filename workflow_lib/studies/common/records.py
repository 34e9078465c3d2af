"""Votes as the records of an artifact."""

from dataclasses import replace
from typing import Any

import numpy as np

from workflow_lib.artifacts import Artifact
from workflow_lib.core.problem import Trees
from workflow_lib.core.seeds import named_rng
from workflow_lib.core.votes import Probabilities, Votes
from workflow_lib.data.resampling import Splitting
from workflow_lib.data.splits import noisy_labels, split_held_out


def votes_record(votes: Votes, trees: Trees | None = None) -> dict[str, Any]:
    return {
        "predictions": votes.predictions,
        "y": votes.y,
        "n_classes": votes.n_classes,
        "probabilities": votes.probabilities and vars(votes.probabilities),
        "out_of_bag": votes.out_of_bag,
        "trees": trees and vars(trees),
    }


def _votes_in(record: dict[str, Any]) -> Votes:
    soft = record.get("probabilities")
    counted = record["predictions"], record["y"], record["n_classes"]
    return Votes(*counted, soft and Probabilities(**soft), record["out_of_bag"])


def read_votes(artifact: Artifact, split: int, probabilities: bool = False) -> Votes:
    unused = ("trees", "rows", "margins") + ("probabilities",) * (not probabilities)
    return _votes_in(artifact.get(split, without=unused))


def read_trees(artifact: Artifact, split: int) -> Trees | None:
    trees = artifact.field(split, "trees")
    return trees and Trees(**trees)


def given_parts(
    fold: dict[str, Any], dataset: str, split: int, how: Splitting
) -> dict[str, tuple[Votes, np.ndarray]]:
    """One split of votes that were made elsewhere: each part's, with its rows in its file."""
    names = {"train": "train", "held_out": "validation", "test": "test"}
    whole = {part: _votes_in(fold[key]) for key, part in names.items() if key in fold}
    parts = {part: (votes, np.arange(votes.n_rows)) for part, votes in whole.items()}
    if "test" not in parts:
        held_out, rng = whole["validation"], named_rng(how.seed, dataset, split, "split")
        rows = split_held_out(held_out.y, fold["groups"], how.shares, rng, how.sample)
        parts |= {part: (held_out.of_rows(own), own) for part, own in rows.items()}
    noise = named_rng(how.seed, dataset, split, "noise")
    for part, (votes, own) in parts.items():
        if how.label_noise and part != "test":
            y = noisy_labels(votes.y, votes.n_classes, how.label_noise, noise)
            parts[part] = replace(votes, y=y), own
    return parts
