"""Reading a job's data set, its splits and its pools."""

import pickle
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from workflow_lib.artifacts import Artifact, load_record
from workflow_lib.core.job import Job
from workflow_lib.data.dataset import Dataset
from workflow_lib.data.resampling import Splitting
from workflow_lib.data.splits import Split, make_split
from workflow_lib.pools.members import Pool


def job_dataset(job: Job[object]) -> Dataset:
    """The data set under the input "data"."""
    return Dataset(**load_record(job.input("data"), without=("folds",)))


def job_splits(job: Job[object], splitting: Splitting) -> Iterator[tuple[int, Split]]:
    """Each of the job's splits, with its number."""
    dataset = job_dataset(job)
    for number in job.splits:
        yield number, make_split(dataset, job.dataset, number, splitting)


def trained_splits(job: Job[object]) -> Iterator[tuple[int, Split, dict[str, Any]]]:
    """Each split as the rule train made it, with its number and its record of the input "pool"."""
    dataset = job_dataset(job)
    with Artifact(job.input("pool")) as pools:
        for number in job.splits:
            record = pools.get(number)
            yield number, Split(replace(dataset, y=record["y"]), record["rows"]), record


def pool_in(record: dict[str, Any]) -> Pool:
    return pickle.loads(record["pool"])
