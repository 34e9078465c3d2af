"""Rule train: split the rows, and fit a pool on each split's training part."""

import pickle

from workflow_lib.artifacts import write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pools.training import train_pool
from workflow_lib.steps.inputs import job_dataset, split_parts


def run(job: Job) -> None:
    dataset, spec = job_dataset(job), PoolSpec(**job.settings["pool"])
    with write_artifact(job.output) as output:
        for split in job.splits:
            parts = split_parts(job, dataset, split)
            train = parts["train"]
            rng = named_rng(job.settings["seed"], job.dataset, split, "pool", spec.kind)
            pool, out_of_bag = train_pool(spec, train.X, train.y, len(dataset.classes), rng)
            rows = {name: part.rows for name, part in parts.items()}
            output.put(split, {"rows": rows, "pool": pickle.dumps(pool), "out_of_bag": out_of_bag})
