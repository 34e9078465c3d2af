"""Rule limit: the test votes of a very large ensemble, which stands for an infinite one.

Each member is counted and dropped. None of them is in an ensemble that is compared with the limit.
"""

from itertools import islice

import numpy as np

from workflow_lib.artifacts import write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.pools.members import Rows
from workflow_lib.pools.training import grow_members
from workflow_lib.studies.common.inputs import job_splits
from workflow_lib.studies.vote_tests.settings import GrowthSettings


def run(job: Job[GrowthSettings]) -> None:
    spec = job.settings.pool
    with write_artifact(job.output) as output:
        for number, split in job_splits(job, job.settings.splitting):
            train, test = split.part("train"), split.part("test")
            rng = named_rng(job.settings.splitting.seed, job.dataset, number, "limit", spec.kind)
            rows, every_row = Rows(test.X), np.arange(len(test.y))
            counts = np.zeros((len(test.y), len(split.dataset.classes)), dtype=np.int32)
            for member, _ in islice(grow_members(spec, train.X, train.y, rng), spec.size):
                counts[every_row, member.predict(rows)] += 1
            output.put(number, {"counts": counts, "y": test.y})
