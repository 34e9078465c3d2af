"""Rule shrink_rivals: what a user with labels would train instead of shrinking."""

from collections.abc import Iterator
from functools import partial

from workflow_lib.artifacts import save_record
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.judging.rivals import retrained, small_boosted
from workflow_lib.metrics import METRICS
from workflow_lib.studies.shrink.settings import RivalSettings
from workflow_lib.studies.shrink.trial import Score, Trial, timed, trials
from workflow_lib.trees.models import read


def run(job: Job[RivalSettings]) -> None:
    settings = job.settings
    scores = [row for trial in trials(job, settings.trial) for row in _scores(trial, settings)]
    save_record(job.output, {"scores": scores})


def _scores(trial: Trial, settings: RivalSettings) -> Iterator[Score]:
    X, y, form = trial.train.X, trial.train.y, read(trial.full)
    for target in settings.targets:
        budget = trial.budget(target)
        fits = {"retrained": partial(retrained, trial.full, X, y, budget)}
        if form.averaged:
            nodes = form.n_nodes * budget // trial.bytes
            fits["boosted"] = partial(small_boosted, X, y, nodes, trial.is_regression)
        for kind, fit in fits.items():
            method = target.method(kind)
            rng = named_rng(settings.trial.splitting.seed, trial.dataset, trial.number, method)
            model, seconds = timed(partial(fit, rng, METRICS[settings.metric]))
            if model is not None:
                yield trial.score(method, model, seconds)
