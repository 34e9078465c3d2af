"""Rule read: a data file becomes a checked table of numbers."""

from workflow_lib.artifacts import save_record
from workflow_lib.core.job import Job
from workflow_lib.data.dataset import Source
from workflow_lib.data.loading import load_dataset


def run(job: Job) -> None:
    dataset = load_dataset(Source(**job.settings))
    summary = {"data set": job.dataset, **dataset.summary()}
    save_record(job.output, {**vars(dataset), "summary": summary})
