"""Rule shrink_rivals: what a user with labels would train instead of shrinking."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workflow_lib.artifacts import Artifact, write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.seeds import named_rng
from workflow_lib.judging.rivals import retrained, small_boosted
from workflow_lib.judging.searched import retrained_anew
from workflow_lib.judging.tuning import ByteLimit, Training
from workflow_lib.metrics import metric_named
from workflow_lib.studies.shrink.keys import USUAL_STUDENT
from workflow_lib.studies.shrink.settings import RivalSettings
from workflow_lib.studies.shrink.stored import Lesson, StoredModel, timed
from workflow_lib.studies.shrink.targets import FULL, Rival, Target
from workflow_lib.studies.shrink.teachers import taking_gaps
from workflow_lib.trees.form import Model
from workflow_lib.trees.libraries.table import FAMILIES
from workflow_lib.trees.models import first_rounds, read


def run(job: Job[RivalSettings]) -> None:
    settings = job.settings
    with (
        Artifact(job.input("train")) as lessons,
        Artifact(job.input("full")) as full_models,
        write_artifact(job.output) as output,
    ):
        for split in job.splits:
            full = StoredModel(**full_models.field(split, FULL))
            trainer = _RivalTrainer(Lesson(**lessons.get(split)), full, settings)
            models = {}
            for target in settings.targets:
                for rival in settings.rivals:
                    method = target.method(rival)
                    rng = named_rng(settings.seed, job.dataset, split, method)
                    if (stored := trainer.stored(rival, target, rng)) is not None:
                        models[method] = vars(stored)
            output.put(split, models)


@dataclass
class _RivalTrainer:
    """Trains the rivals of one split."""

    lesson: Lesson
    full: StoredModel
    settings: RivalSettings

    def stored(self, rival: Rival, target: Target, rng: np.random.Generator) -> StoredModel | None:
        """None if no model fits."""
        lesson = self.lesson
        training = Training(lesson.X, lesson.y, rng, metric_named(self.settings.metric))
        limit = ByteLimit(lesson.budgets[str(target)], lesson.weigher(self.settings.format))
        if self.settings.family or (rival is Rival.BOOSTED and self.settings.format):
            model, seconds = timed(retrained_anew, self._unfitted(), training, limit)
        elif rival is Rival.BOOSTED:
            nodes = int(read(self._full_model).n_nodes * limit.max_bytes // self._full_bytes)
            model, seconds = timed(small_boosted, training, nodes, lesson.is_regression)
        else:
            whole_trees = self.full.size * limit.max_bytes / self._full_bytes
            model, seconds = timed(retrained, self._full_model, training, limit, whole_trees)
        return None if model is None else StoredModel.of(model, limit.weigh(model), seconds)

    def _unfitted(self) -> Model:
        family = FAMILIES[self.settings.family or USUAL_STUDENT]
        # The search sets the number of trees and the seed.
        model = family.unfitted(not self.lesson.is_regression, 1, 0)
        return taking_gaps(model) if self.lesson.has_gaps else model

    @cached_property
    def _full_model(self) -> Model:
        return self.full.load()

    @cached_property
    def _full_bytes(self) -> float:
        """Estimated from its first tree, if the whole is more than the format can hold."""
        weigh = self.lesson.weigher(self.settings.format)
        return self.full.n_bytes or self.full.size * weigh(first_rounds(self._full_model, 1))
