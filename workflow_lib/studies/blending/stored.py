"""The members' predictions and the methods' blends, as the study's files hold them."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from workflow_lib.artifacts import Artifact
from workflow_lib.blending.mixtures import Affine, Average, LogPooling, Mixture
from workflow_lib.blending.predictions import RowOrder, stacked_predictions
from workflow_lib.core.job import Job

POOLINGS = {kind.__name__: kind for kind in (Affine, Average, LogPooling)}


@dataclass(frozen=True)
class StoredPool:
    """One part of one split. `predictions` has the members first, in the order of `names`."""

    names: list[str]
    predictions: np.ndarray
    y: np.ndarray
    cost: dict[str, float]
    groups: np.ndarray | None


def stored_pools(job: Job[object], name: str) -> Iterator[tuple[int, StoredPool]]:
    """Each split's number, and the members of all the files under the input `name`."""
    with ExitStack() as stack:
        files = [stack.enter_context(Artifact(path)) for path in job.inputs[name]]
        for number in job.splits:
            records = [file.get(number) for file in files]
            members = {key: own for one in records for key, own in one["predictions"].items()}
            cost = {key: own for one in records for key, own in (one.get("cost") or {}).items()}
            y = records[0]["y"]
            first = next(iter(members.values()))
            classes = None if first.ndim == 1 else np.arange(first.shape[1])
            predictions = stacked_predictions(members, RowOrder(len(y), None, "y"), classes)
            y = y if classes is None else y.astype(np.intp)
            yield number, StoredPool(list(members), predictions, y, cost, records[0].get("groups"))


def mixture_record(mixture: Mixture) -> dict[str, Any]:
    kind = type(mixture.pooling).__name__
    return {"weights": mixture.weights, "pooling": kind, "settings": vars(mixture.pooling)}


def mixture_in(record: dict[str, Any]) -> Mixture:
    return Mixture(record["weights"], POOLINGS[record["pooling"]](**record["settings"]))
