"""Rule votes: each member's answers on the training, validation and test rows, a file each."""

import pickle
from contextlib import ExitStack

from workflow_lib.artifacts import Artifact, write_artifact
from workflow_lib.core.job import Job
from workflow_lib.data.splits import PARTS, encode
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Rows
from workflow_lib.steps.inputs import job_dataset
from workflow_lib.steps.records import votes_record


def run(job: Job) -> None:
    dataset = job_dataset(job)
    with ExitStack() as stack:
        pools = stack.enter_context(Artifact(job.input("pool")))
        outputs = {name: stack.enter_context(write_artifact(job.outputs[name])) for name in PARTS}
        for split in job.splits:
            trained = pools.get(split)
            collector = Collector(pickle.loads(trained["pool"]))
            for name, rows in trained["rows"].items():
                part, is_train = encode(dataset, trained["rows"]["train"], rows), name == "train"
                out_of_bag = trained["out_of_bag"] if is_train else None
                votes = collector.votes(Rows(part.X), part.y, out_of_bag)
                trees = collector.trees() if is_train else None
                outputs[name].put(split, votes_record(votes, trees))
