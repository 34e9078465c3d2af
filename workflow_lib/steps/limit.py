"""Rule limit: the test votes of a very large ensemble, which stands for an infinite one.

Each member is counted and dropped. None of them is in an ensemble that is compared with the limit.
"""

from itertools import islice

import numpy as np

from workflow_lib.artifacts import write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.pools.members import Rows
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pools.training import grow_members
from workflow_lib.steps.inputs import job_dataset, split_parts


def run(job: Job) -> None:
    dataset, spec = job_dataset(job), PoolSpec(**job.settings["pool"])
    with write_artifact(job.output) as output:
        for split in job.splits:
            parts = split_parts(job, dataset, split)
            train, test = parts["train"], parts["test"]
            rng = named_rng(job.settings["seed"], job.dataset, split, "limit", spec.kind)
            rows, every_row = Rows(test.X), np.arange(len(test.y))
            counts = np.zeros((len(test.y), len(dataset.classes)), dtype=np.int32)
            for member, _ in islice(grow_members(spec, train.X, train.y, rng), spec.size):
                counts[every_row, member.predict(rows)] += 1
            output.put(split, {"counts": counts, "y": test.y})
