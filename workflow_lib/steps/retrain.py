"""Rule retrain: the reference that needs no pruning, a new forest of the pruned size."""

import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from workflow_lib.artifacts import Artifact, write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import draw_seed, named_rng
from workflow_lib.data.splits import encode
from workflow_lib.steps.inputs import job_dataset
from workflow_lib.steps.records import read_selection


def run(job: Job) -> None:
    dataset, name = job_dataset(job), job.settings["method"]
    with (
        Artifact(job.input("selection")) as selections,
        Artifact(job.input("pool")) as pools,
        write_artifact(job.output) as output,
    ):
        for split in job.splits:
            size = read_selection(selections, split)[0].size
            rows = pools.get(split, without=("pool", "out_of_bag"))["rows"]
            known = np.union1d(rows["train"], rows["validation"])
            train, test = encode(dataset, known, known), encode(dataset, known, rows["test"])
            seed = draw_seed(named_rng(job.settings["seed"], job.dataset, split, name))
            started = time.perf_counter()
            forest = RandomForestClassifier(size, random_state=seed).fit(train.X, train.y)
            seconds = time.perf_counter() - started
            row = {
                "dataset": job.dataset,
                "split": split,
                "method": name,
                "test_error": float(np.mean(forest.predict(test.X) != test.y)),
                "validation_error": None,  # It was fitted on the validation rows.
                "size": size,
                "voting": "average",
                "evaluations": None,
                "seconds": seconds,
            }
            output.put(split, {"row": row, "curve": None})
