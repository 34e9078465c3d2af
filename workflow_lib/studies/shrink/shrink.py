"""Rule shrink: fit a model, shrink it to each target, and score it beside its first trees."""

from collections.abc import Iterator
from copy import deepcopy
from functools import partial

from workflow_lib.artifacts import save_record
from workflow_lib.core.errors import UserError
from workflow_lib.core.job import Job
from workflow_lib.shrinking.api import shrink
from workflow_lib.shrinking.shrinker import Shrinker
from workflow_lib.studies.shrink.settings import FULL, ShrinkStepSettings, Target
from workflow_lib.studies.shrink.trial import Score, Trial, timed, trials
from workflow_lib.trees.models import is_boosted


def run(job: Job[ShrinkStepSettings]) -> None:
    settings, scores = job.settings, []
    for trial in trials(job, settings.trial):
        scores.append(trial.score(FULL, trial.full, trial.seconds))
        scores += [trial.score(one.method("first"), trial.first(one)) for one in settings.targets]
        for target in settings.contested:
            scores += _regrown(trial, target, settings.refit)
        if sizes := [one for one in settings.targets if one not in settings.contested]:
            scores += _own_trees(trial, sizes, settings.refit)
    save_record(job.output, {"scores": scores})


def _regrown(trial: Trial, target: Target, refit: bool) -> Iterator[Score]:
    """What `shrink` gives with labels and without. A budget that is too small has no score."""
    budget = trial.budget(target) if target.share else None
    for kind, y in (("shrink", trial.train.y), ("unlabelled", None)):
        fit = partial(shrink, trial.full, trial.train.X, y, target.size, max_bytes=budget)
        try:
            small, seconds = timed(partial(fit, refit=refit, random_state=deepcopy(trial.rng)))
        except UserError as error:
            if not str(error).startswith("no model fits"):
                raise
        else:
            yield trial.score(target.method(kind), small, seconds)
            if is_boosted(small):  # Its fit uses no labels, so a second one would be the same.
                yield trial.score(target.method("unlabelled"), small, seconds)
                return


def _own_trees(trial: Trial, sizes: list[Target], refit: bool) -> Iterator[Score]:
    """What `shrink` gives with `regrow=False`, which is the like of the first trees."""
    prepare = partial(Shrinker, trial.full, trial.train.X, trial.train.y, refit, trial.rng)
    shrinker, spent = timed(partial(prepare, regrow=False))
    for target in sizes:
        small, seconds = timed(partial(shrinker.of_size, target.size))
        spent += seconds  # A size builds on the work of the smaller ones.
        yield trial.score(target.method("shrink"), small, spent)
