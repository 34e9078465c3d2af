"""Rule sizing: grow one ensemble until every sizing rule is content, and note where each stops.

Members are dropped as soon as they have voted. The first ones are those of the rule train.
"""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np

from workflow_lib.artifacts import write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.data.splits import PARTS, Part
from workflow_lib.pools.members import Rows
from workflow_lib.pools.training import Grown, grow_members
from workflow_lib.sequential.sizing import (
    FIRST_SIZE,
    Sizing,
    running_accuracy,
    size_by_banfield,
    size_by_doubling,
)
from workflow_lib.sequential.vote_log import NO_VOTE, VoteLog
from workflow_lib.studies.common.inputs import job_splits
from workflow_lib.studies.vote_tests.settings import SizingSettings

KEPT_VOTES = 2048
"""The test votes of at most this many members are stored, for the check of the T^(-1/2) law."""


def run(job: Job[SizingSettings]) -> None:
    spec = job.settings.pool
    with write_artifact(job.output) as output:
        for number, split in job_splits(job, job.settings.splitting):
            parts = {name: split.part(name) for name in PARTS}
            rng = named_rng(job.settings.splitting.seed, job.dataset, number, "pool", spec.kind)
            members = grow_members(spec, parts["train"].X, parts["train"].y, rng)
            log = VoteLog(_votes(members, parts), len(split.dataset.classes))
            output.put(number, _size_by_every_rule(log, parts, job.settings))


def _votes(members: Iterator[Grown], parts: dict[str, Part]) -> Iterator[np.ndarray]:
    """Each member's votes on the training rows (out of bag only), validation rows and test rows."""
    rows = Rows(np.vstack([parts[name].X for name in PARTS]))
    for member, unseen in members:
        votes = member.predict(rows)
        votes[np.flatnonzero(~unseen)] = NO_VOTE
        yield votes


def _size_by_every_rule(
    log: VoteLog, parts: dict[str, Part], settings: SizingSettings
) -> dict[str, Any]:
    n_train, n_validation = len(parts["train"].y), len(parts["validation"].y)
    train, test = slice(n_train), slice(n_train + n_validation, None)
    cap = settings.pool.size
    sources = {"unlabelled": test}
    if n_validation:
        sources["validation"] = slice(n_train, test.start)
    if any((log.member(each)[train] != NO_VOTE).any() for each in range(min(FIRST_SIZE, cap))):
        sources["out_of_bag"] = train

    found: list[tuple[str, float | None, Sizing]] = [
        (name, confidence, size_by_doubling(log.running_counts(rows), confidence, cap))
        for name, rows in sources.items()
        for confidence in settings.confidences
    ]
    if "out_of_bag" in sources:
        accuracies = running_accuracy(log.running_counts(train), parts["train"].y)
        found.append(("banfield", None, size_by_banfield(accuracies, cap)))

    predictions = [
        next(islice(log.running_counts(test), sizing.size - 1, None)).argmax(axis=1)
        for *_, sizing in found
    ]
    return {
        "rules": [
            {"rule": rule, "confidence": confidence, **asdict(sizing)}
            for rule, confidence, sizing in found
        ],
        "predictions": np.array(predictions),
        "votes": np.array([log.member(each)[test] for each in range(min(len(log), KEPT_VOTES))]),
    }
