"""Rule shrink: fit a forest, shrink it to each size, and score it beside its first trees."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier

from workflow_lib.artifacts import save_record
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import draw_seed, named_rng
from workflow_lib.data.splits import Part
from workflow_lib.shrinking.quality import pickled_bytes, row_losses
from workflow_lib.shrinking.shrinker import Shrinker
from workflow_lib.studies.common.inputs import job_splits
from workflow_lib.studies.shrink.settings import StepSettings
from workflow_lib.trees.models import with_trees

FORESTS = {
    "random_forest": RandomForestClassifier,
    "extra_trees": ExtraTreesClassifier,
    "bagging": BaggingClassifier,
}


def run(job: Job[StepSettings]) -> None:
    scores = []
    for split, parts in job_splits(job, job.settings.splitting):
        dataset, (train, test) = parts.dataset, parts.without_validation()
        answers: dict[str, np.ndarray] = {}
        for method, model, seconds in _models(job, split, train):
            probabilities = np.zeros((len(test.y), len(dataset.classes)))
            probabilities[:, model.classes_] = model.predict_proba(test.X)
            answers[method] = probabilities.argmax(axis=1)
            losses = row_losses(probabilities, test.y)
            scores.append(
                {
                    "dataset": job.dataset,
                    "split": split,
                    "method": method,
                    "test_error": float(losses["error"].mean()),
                    "size": len(model.estimators_),
                    "balanced_error": float(losses["balanced_error"].mean()),
                    "log_loss": round(float(losses["log_loss"].mean()), 10),
                    "agreement": float(np.mean(answers[method] == answers["full_forest"])),
                    "bytes": pickled_bytes(model),
                    "test_ratio": len(test.y) / len(train.y),
                    "seconds": seconds,
                }
            )
    save_record(job.output, {"scores": scores})


def _models(
    job: Job[StepSettings], split: int, train: Part
) -> Iterator[tuple[str, Any, float | None]]:
    """Each model's name, the model, and the processor time that it took. The full one is first."""
    settings = job.settings.shrink
    rng = named_rng(job.settings.splitting.seed, job.dataset, split, "shrink")
    forest = FORESTS[settings.forest](n_estimators=settings.trees, random_state=draw_seed(rng))
    started = time.process_time()
    forest.fit(train.X, train.y)
    yield "full_forest", forest, time.process_time() - started
    started = time.process_time()
    shrinker = Shrinker(forest, train.X, train.y, settings.refit, rng)
    spent = time.process_time() - started
    for size in settings.sizes:
        started = time.process_time()
        small = shrinker.of_size(size)
        spent += time.process_time() - started  # A size builds on the work of the smaller ones.
        yield f"shrink_{size}", small, spent
        yield f"first_{size}", with_trees(forest, range(size)), None
