"""Rule fit_member: one member's out-of-fold predictions and cost, and its test predictions.

The test predictions come from a fit on all rows but the test rows. They go to a file of their
own, with the test labels.
"""

import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from workflow_lib.artifacts import write_artifact
from workflow_lib.blending.folds import deal_folds
from workflow_lib.blending.timing import processor_seconds
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.data.dataset import Dataset
from workflow_lib.data.splits import Part, Split
from workflow_lib.studies.blending.member_models import (
    fitted_member,
    member_predictions,
    unfitted_member,
)
from workflow_lib.studies.blending.member_spec import FitMemberSettings
from workflow_lib.studies.common.inputs import job_splits

TIMED_ROWS = 1000

Record = dict[str, Any]


def run(job: Job[FitMemberSettings]) -> None:
    with (
        write_artifact(job.outputs["out_of_fold"]) as out_of_fold,
        write_artifact(job.outputs["test"]) as test,
    ):
        for number, split in job_splits(job, job.settings.splitting):
            # Each kind of warning reaches the log once, and not once for each fold.
            with warnings.catch_warnings(action="once"):
                known, held_back = member_records(job.settings, job.dataset, number, split)
            out_of_fold.put(number, known)
            test.put(number, held_back)


def member_records(
    settings: FitMemberSettings, name: str, number: int, split: Split
) -> tuple[Record, Record]:
    """The records of one split of the data set `name`: out of fold, and on the test rows."""
    dataset = split.dataset
    train, test = split.without_validation()
    stream = partial(named_rng, settings.splitting.seed, name, number)
    groups = None if dataset.groups is None else dataset.groups[train.rows]
    fold_of = deal_folds(train.y, settings.folds, stream("member folds"), groups)
    blank = unfitted_member(settings.member, dataset, stream("member", settings.name))
    whole = fitted_member(clone(blank), train.X, train.y, dataset)
    predict = partial(member_predictions, whole, fitted_y=train.y, dataset=dataset)
    timed_rows = train.X[np.arange(TIMED_ROWS) % len(train.y)]
    known = {
        "predictions": {settings.name: _out_of_fold(blank, train, fold_of, dataset)},
        "cost": {settings.name: 1000 * processor_seconds(partial(predict, timed_rows))},
        "y": train.y,
        "groups": groups,
        "classes": dataset.classes,
    }
    return known, {"predictions": {settings.name: predict(test.X)}, "y": test.y}


def _out_of_fold(
    blank: BaseEstimator, train: Part, fold_of: np.ndarray, dataset: Dataset
) -> np.ndarray:
    parts = []
    for fold in np.unique(fold_of):
        is_held = fold_of == fold
        y = train.y[~is_held]
        model = fitted_member(clone(blank), train.X[~is_held], y, dataset)
        parts.append(member_predictions(model, train.X[is_held], y, dataset))
    return np.concatenate(parts)[np.argsort(np.argsort(fold_of, kind="stable"))]
