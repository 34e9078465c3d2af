"""Rule shrink_full: fit each split's full model on all rows but the test rows."""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

from workflow_lib.artifacts import write_artifact
from workflow_lib.core.errors import UserError
from workflow_lib.core.job import Job
from workflow_lib.data.splits import Split
from workflow_lib.judging.sizes import bytes_or_nan, weigher
from workflow_lib.studies.common.inputs import job_splits
from workflow_lib.studies.shrink.settings import FullSettings
from workflow_lib.studies.shrink.stored import Lesson, StoredModel, split_streams, timed
from workflow_lib.studies.shrink.targets import FULL, Rival, Target
from workflow_lib.studies.shrink.teachers import taking_gaps, unfitted_teacher
from workflow_lib.trees.form import Model
from workflow_lib.trees.models import count_rounds, first_rounds

Record = dict[str, Any]


def run(job: Job[FullSettings]) -> None:
    settings = job.settings
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(write_artifact(own)) for name, own in job.outputs.items()
        }
        for number, split in job_splits(job, settings.splitting):
            seed, _ = split_streams(settings.splitting.seed, job.dataset, number)
            for name, record in _records(split, settings, seed).items():
                files[name].put(number, record)


def _records(split: Split, settings: FullSettings, seed: int) -> dict[str, Record]:
    """One split's part of each output."""
    dataset = split.dataset
    train, test = split.without_validation()
    model = unfitted_teacher(settings.teacher, not dataset.is_regression, seed)
    # A category that the training rows lack is a gap too.
    has_gaps = bool(np.isnan(dataset.X).any() or np.isnan(test.X).any())
    if has_gaps:
        model = taking_gaps(model)
    full, seconds = timed(model.fit, train.X, train.y)
    weigh = weigher(settings.format, train.X)
    full_bytes = bytes_or_nan(full, weigh)
    models = {
        FULL: StoredModel.of(full, None if np.isnan(full_bytes) else int(full_bytes), seconds)
    }
    budgets = {}
    for target in settings.targets:
        if target.share and np.isnan(full_bytes):
            raise UserError(
                f"the full model has no size as {settings.format or 'a pickle'} to take a share "
                "of. Give shrink.budgets in bytes, as in [4kB, 16kB]."
            )
        budget = int(target.share * full_bytes) if target.share else target.max_bytes
        if not settings.teacher.members:
            first = first_rounds(full, _count_first(full, target, weigh))
            models[target.method(Rival.FIRST)] = StoredModel.of(first, weigh(first))
            budget = weigh(first) if target.size else budget
        assert budget is not None
        budgets[str(target)] = budget
    return {
        "train": vars(Lesson(train.X, train.y, dataset.is_regression, has_gaps, budgets)),
        "models": {name: vars(stored) for name, stored in models.items()},
        "test": {
            "X": test.X,
            "y": test.y,
            "n_classes": len(dataset.classes),
            "predicted": np.ravel(full.predict(test.X)),
        },
    }


def _count_first(full: Model, target: Target, weigh: Callable[[Model], int]) -> int:
    """How many first trees or rounds stand for the target: at least one."""
    rounds = count_rounds(full)
    if target.max_bytes is None:
        return max(target.size or round((target.share or 0) * rounds), 1)

    most = target.max_bytes

    def is_too_large(count: int) -> bool:
        """So are trees that the format cannot hold, whose bytes are NaN."""
        return not bytes_or_nan(first_rounds(full, count), weigh) <= most

    return max(bisect_left(range(1, rounds + 1), True, key=is_too_large), 1)
