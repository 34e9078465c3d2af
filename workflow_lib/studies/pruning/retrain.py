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
    sizes = _chosen_sizes(job) if job.inputs.get("variants") else _pruned_sizes(job)
    with write_artifact(job.output, compressed=True) as output:
        for number, split, _ in trained_splits(job):
            size = sizes[number]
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


def _pruned_sizes(job: Job[RetrainSettings]) -> dict[int, int]:
    with Artifact(job.input("selection")) as selections:
        return {split: len(selections.field(split, "selection")["indices"]) for split in job.splits}


def _chosen_sizes(job: Job[RetrainSettings]) -> dict[int, int]:
    """On each split, the size of the variant that stands for a swept method there.

    As in the rule scores, that is the first with the lowest `merit`.
    """
    merits: dict[int, tuple[float, ...]] = {}
    sizes = {}
    for path in job.inputs["variants"]:
        with Artifact(path) as evaluated:
            for split in job.splits:
                merit = tuple(evaluated.field(split, "merit"))
                if split not in merits or merit < merits[split]:
                    merits[split] = merit
                    sizes[split] = evaluated.field(split, "row")["size"]
    return sizes
