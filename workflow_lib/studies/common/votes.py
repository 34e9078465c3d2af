"""Rule votes: each member's answers on the training, validation and test rows, a file each."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from workflow_lib.artifacts import load_record, write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.metric import positive_class
from workflow_lib.core.votes import Votes
from workflow_lib.core.voting import class_counts
from workflow_lib.data.resampling import Splitting
from workflow_lib.data.splits import PARTS
from workflow_lib.measures.margins import margin_histogram
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Rows
from workflow_lib.studies.common.inputs import job_dataset, pool_in, trained_splits
from workflow_lib.studies.common.records import given_parts, votes_record

Records = Iterator[tuple[int, str, dict[str, Any]]]
"""A split's number, a part's name, and the record of its votes."""


def run(job: Job[Splitting | None]) -> None:
    """The settings are None unless the votes were made elsewhere, and are split here."""
    positive = positive_class(job_dataset(job).y)
    with ExitStack() as stack:
        outputs = {name: stack.enter_context(write_artifact(job.outputs[name])) for name in PARTS}
        for number, part, record in _given(job, job.settings) if job.settings else _asked(job):
            outputs[part].put(number, record | {"positive": positive} if part == "test" else record)


def _asked(job: Job[object]) -> Records:
    for number, split, trained in trained_splits(job):
        collector = Collector(pool_in(trained))
        train, validation, test = (split.part(name) for name in PARTS)
        votes = collector.votes(Rows(train.X), train.y, trained["out_of_bag"])
        yield number, "train", votes_record(votes, collector.trees())
        votes = collector.votes(Rows(validation.X), validation.y)
        training = {key: trained[key] for key in ("weights", "warnings")}
        yield number, "validation", votes_record(votes) | training
        votes = collector.votes(Rows(test.X), test.y)
        yield number, "test", _test_record(votes, test.rows, split.dataset.classes)


def _given(job: Job[object], splitting: Splitting) -> Records:
    """Without training votes, that file holds no record."""
    folds = load_record(job.input("data"), without=("X",))["folds"]
    for number in job.splits:
        fold = folds[str(number % len(folds))]
        parts = given_parts(fold, job.dataset, number, splitting)
        yield number, "test", _test_record(*parts.pop("test"), fold["classes"])
        yield from ((number, part, votes_record(votes)) for part, (votes, _) in parts.items())


def _test_record(votes: Votes, rows: np.ndarray, classes: list[str]) -> dict[str, Any]:
    shares = class_counts(votes.predictions, votes.n_classes) / votes.n_members
    margins = margin_histogram(shares, votes.y)
    return votes_record(votes) | {"rows": rows, "classes": classes, "margins": margins}
