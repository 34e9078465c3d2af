"""One split of one data set: its full model, and how any model is scored on it."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from workflow_lib.core.job import Job
from workflow_lib.core.metric import Answers
from workflow_lib.core.seeds import draw_seed, named_rng
from workflow_lib.data.splits import Split
from workflow_lib.judging.quality import changed
from workflow_lib.metrics import METRICS
from workflow_lib.model_files.pickles import pickled_bytes
from workflow_lib.shrinking.answers import answers_from
from workflow_lib.studies.common.inputs import job_splits
from workflow_lib.studies.shrink.settings import Target, TrialSettings
from workflow_lib.trees.form import Model
from workflow_lib.trees.models import count_rounds, first_rounds

Score = dict[str, Any]

# Each family's module, the start of its classes' names, and what we change of its defaults.
FAMILIES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "random_forest": ("sklearn.ensemble", "RandomForest", {}),
    "extra_trees": ("sklearn.ensemble", "ExtraTrees", {}),
    "bagging": ("sklearn.ensemble", "Bagging", {}),
    "gradient_boosting": ("sklearn.ensemble", "GradientBoosting", {}),
    "hist_gradient_boosting": (
        "sklearn.ensemble",
        "HistGradientBoosting",
        {"early_stopping": False},
    ),
    "lightgbm": ("lightgbm", "LGBM", {"n_jobs": 1, "verbose": -1}),
    "xgboost": ("xgboost", "XGB", {"n_jobs": 1}),
}


class Trial:
    """The `full` model is fitted on all rows but the test rows. `rng` has seeded it."""

    def __init__(self, dataset: str, number: int, split: Split, settings: TrialSettings) -> None:
        self.dataset, self.number = dataset, number
        self.train, self.test = split.without_validation()
        self.is_regression = split.dataset.is_regression
        self._classes = None if self.is_regression else np.arange(len(split.dataset.classes))
        self.rng = named_rng(settings.splitting.seed, dataset, number, "shrink")
        model = _unfitted(settings, self.is_regression, draw_seed(self.rng))
        if settings.family == "gradient_boosting" and np.isnan(split.dataset.X).any():
            model = make_pipeline(SimpleImputer(), model)  # It alone takes no missing values.
        self.full, self.seconds = timed(partial(model.fit, self.train.X, self.train.y))
        self.bytes, self._full_answers = pickled_bytes(self.full), self._answers(self.full)

    def first(self, target: Target) -> Model:
        """The first trees or rounds. A share of the bytes gets that share of them, or one."""
        count = target.size or round((target.share or 0) * count_rounds(self.full))
        return first_rounds(self.full, max(count, 1))

    def budget(self, target: Target) -> int:
        """The bytes of a share, or those of the first trees."""
        return int(target.share * self.bytes) if target.share else pickled_bytes(self.first(target))

    def score(self, method: str, model: Model, seconds: float | None = None) -> Score:
        """Every metric of the task, so that choosing others reruns no fit."""
        answers = self._answers(model)
        metrics = [each for each in METRICS.values() if each.for_regression == self.is_regression]
        change = changed(answers, self._full_answers)
        if self.is_regression:
            change["rms_change"] /= self.test.y.std() or 1
        return {
            "dataset": self.dataset,
            "split": self.number,
            "method": method,
            "size": count_rounds(model),
            **{each.name: each.score(answers) for each in metrics},
            **change,
            "bytes": pickled_bytes(model),
            "seconds": seconds,
        }

    def _answers(self, model: Model) -> Answers:
        return answers_from(model, self.test.X, self.test.y, self._classes)


def trials(job: Job[object], settings: TrialSettings) -> Iterator[Trial]:
    for number, split in job_splits(job, settings.splitting):
        yield Trial(job.dataset, number, split, settings)


def timed(fit: Callable[[], Model]) -> tuple[Model, float]:
    """What it returns, and the processor time that it took."""
    started = time.process_time()
    return fit(), time.process_time() - started


def _unfitted(settings: TrialSettings, regression: bool, seed: int) -> Model:
    module, start, params = FAMILIES[settings.family]
    kind = getattr(import_module(module), start + ("Regressor" if regression else "Classifier"))
    count = "max_iter" if start == "HistGradientBoosting" else "n_estimators"
    return kind(random_state=seed, **{count: settings.trees}, **params)
