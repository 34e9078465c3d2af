"""Rule read: a data file becomes a checked table of numbers."""

import hashlib
from typing import Any

import numpy as np

from workflow_lib.artifacts import save_record
from workflow_lib.core.errors import UserError
from workflow_lib.core.job import Job
from workflow_lib.data.dataset import Dataset, Source
from workflow_lib.data.loading import load_dataset
from workflow_lib.data.vote_files import load_votes
from workflow_lib.studies.common.records import votes_record
from workflow_lib.studies.common.settings import ReadSettings


def run(job: Job[ReadSettings]) -> None:
    record = table_record(load_dataset(job.settings.source), job.settings.source)
    if table_digest(record) != job.settings.digest:
        raise UserError("its file changed during the run. Run again.")
    save_record(job.output, record)


def table_record(dataset: Dataset, source: Source) -> dict[str, Any]:
    """All that later steps read. Notes and credits stay out, as they change no result."""
    record = {key: value for key, value in vars(dataset).items() if key not in ("notes", "credit")}
    record["folds"] = {}
    for number in range(len(source.folds)):
        given = load_votes(source, number)
        parts = {"train": given.train, "held_out": given.held_out, "test": given.test}
        fold = {name: votes_record(votes) for name, votes in parts.items() if votes}
        record["folds"][number] = {**fold, "groups": given.groups, "classes": given.classes}
    return record


def table_digest(value: object) -> str:
    if isinstance(value, np.ndarray):
        digest = hashlib.sha256(f"{value.dtype}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).data)
        return digest.hexdigest()[:12]
    if isinstance(value, dict):
        value = {key: table_digest(item) for key, item in value.items()}
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
