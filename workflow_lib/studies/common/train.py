"""Rule train: split the rows, and fit a pool on each split's training part."""

import pickle
import warnings

from workflow_lib.artifacts import write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.pools.boosting import boost_pool
from workflow_lib.pools.training import train_pool
from workflow_lib.studies.common.inputs import job_splits
from workflow_lib.studies.common.settings import TrainSettings


def run(job: Job[TrainSettings]) -> None:
    spec, splitting = job.settings.pool, job.settings.splitting
    with write_artifact(job.output) as output:
        for number, split in job_splits(job, splitting):
            train, n_classes = split.part("train"), len(split.dataset.classes)
            rng = named_rng(splitting.seed, job.dataset, number, "pool", spec.kind)
            out_of_bag = weights = None
            with warnings.catch_warnings(record=True, action="always") as caught:
                if spec.kind == "adaboost":
                    pool, weights = boost_pool(spec, train.X, train.y, n_classes, rng)
                else:
                    pool, out_of_bag = train_pool(spec, train.X, train.y, n_classes, rng)
            said = {f"{one.category.__name__}: {one.message}" for one in caught or ()}
            output.put(
                number,
                {
                    "rows": split.rows,
                    "y": split.dataset.y,
                    "pool": pickle.dumps(pool),
                    "out_of_bag": out_of_bag,
                    "weights": weights,
                    "warnings": sorted(said),
                },
            )
