"""Reading a job's data set and its splits."""

from workflow_lib.artifacts import load_record
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.data.dataset import Dataset
from workflow_lib.data.spec import Shares
from workflow_lib.data.splits import Part, encode, split_rows


def job_dataset(job: Job) -> Dataset:
    """The data set under the input "data"."""
    return Dataset(**load_record(job.input("data"), without=("summary",)))


def split_parts(job: Job, dataset: Dataset, split: int) -> dict[str, Part]:
    """One split's encoded parts, for a job with `plan.pools.split_settings`."""
    rng = named_rng(job.settings["seed"], job.dataset, split, "split")
    rows = split_rows(dataset, Shares(**job.settings["shares"]), rng, job.settings["sample"])
    return {part: encode(dataset, rows["train"], own) for part, own in rows.items()}
