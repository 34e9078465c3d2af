"""Rule shrink_scores: one method's models on the test rows."""

from typing import Any

import numpy as np

from workflow_lib.artifacts import Artifact, save_record
from workflow_lib.core.errors import UserError
from workflow_lib.core.job import Job
from workflow_lib.core.metric import Answers
from workflow_lib.core.plugins import load_reference
from workflow_lib.judging.answering import answers_of, changed
from workflow_lib.metrics import metric_named
from workflow_lib.studies.shrink.settings import ScoringSettings
from workflow_lib.studies.shrink.stored import StoredModel

Record = dict[str, Any]


def run(job: Job[ScoringSettings]) -> None:
    settings = job.settings
    if settings.use:
        load_reference(settings.use)
    (path,) = (*job.inputs["full"], *job.inputs["small"])
    scores = []
    with Artifact(path) as models, Artifact(job.input("test")) as tests:
        for split in job.splits:
            test = tests.get(split)
            for method, stored in models.get(split).items():
                try:
                    score = _score(StoredModel(**stored), test, settings.metrics)
                except Exception as error:
                    raise UserError(
                        f"the model of method {settings.method!r} could not be scored on data set "
                        f"{job.dataset!r}, split {split}: {type(error).__name__}: {error}"
                    ) from error
                scores.append({"dataset": job.dataset, "split": split, "method": method, **score})
    save_record(job.output, {"scores": scores})


def _score(stored: StoredModel, test: Record, entries: list[str]) -> Record:
    y = test["y"]
    classes = np.arange(test["n_classes"]) if test["n_classes"] else None
    answers = answers_of(stored.load(), test["X"], y, classes)
    full_answers = Answers(y, test["predicted"].astype(answers.predicted.dtype))
    change = changed(answers, full_answers)
    if classes is None:
        change["rms_change"] /= y.std() or 1
    return {
        "size": stored.size,
        **{metric.name: metric.score(answers) for metric in map(metric_named, entries)},
        **change,
        "bytes": stored.n_bytes,
        "max_bytes": stored.max_bytes,
        "seconds": stored.seconds,
    }
