"""Rule retrain: the reference that needs no pruning, a new forest of the pruned size.

It stores its predictions and leaves their scoring to the rule scores, so that another metric does
not train it again.
"""

import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from workflow_lib.artifacts import Artifact, write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.metric import Answers, positive_class
from workflow_lib.core.seeds import draw_seed, named_rng
from workflow_lib.studies.common.inputs import job_dataset, trained_splits
from workflow_lib.studies.pruning.settings import RETRAINED, RetrainSettings


def run(job: Job[RetrainSettings]) -> None:
    positive = positive_class(job_dataset(job).y)
    with (
        Artifact(job.input("selection")) as selections,
        write_artifact(job.output, compressed=True) as output,
    ):
        for number, split, _ in trained_splits(job):
            size = len(selections.field(number, "selection")["indices"])
            (train, test), classes = split.without_validation(), split.dataset.classes
            seed = draw_seed(named_rng(job.settings.seed, job.dataset, number, RETRAINED))
            started = time.perf_counter()
            forest = RandomForestClassifier(size, random_state=seed).fit(train.X, train.y)
            seconds = time.perf_counter() - started
            shares = np.zeros((len(test.y), len(classes)))
            shares[:, forest.classes_] = forest.predict_proba(test.X)
            answers = vars(Answers(test.y, shares.argmax(axis=1), shares, positive))
            place = {"dataset": job.dataset, "split": number, "method": RETRAINED}
            row = {**place, "size": size, "voting": "average", "seconds": seconds}
            record = {"row": row, "answers": answers, "rows": test.rows, "classes": classes}
            output.put(number, record)
