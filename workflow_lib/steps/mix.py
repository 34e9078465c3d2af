"""Rule mix: each member's answers on mixed rows, for the methods that ask for them."""

import pickle
import time

from workflow_lib.artifacts import Artifact, write_artifact
from workflow_lib.core.job import Job
from workflow_lib.data.splits import encode
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Rows
from workflow_lib.pools.mixed import mixed_votes
from workflow_lib.steps.inputs import job_dataset
from workflow_lib.steps.records import votes_record


def run(job: Job) -> None:
    dataset = job_dataset(job)
    with Artifact(job.input("pool")) as pools, write_artifact(job.output) as output:
        for split in job.splits:
            trained = pools.get(split)
            rows, collector = trained["rows"], Collector(pickle.loads(trained["pool"]))
            validation = encode(dataset, rows["train"], rows["validation"])
            started = time.perf_counter()
            votes = mixed_votes(collector, (Rows(validation.X), validation.y))
            seconds = time.perf_counter() - started
            if votes is not None:
                output.put(split, {**votes_record(votes), "seconds": seconds})
