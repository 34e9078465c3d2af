"""Rule shrink: one method's small model at each target. No test row is among the inputs."""

from dataclasses import replace

from workflow_lib.artifacts import Artifact, write_artifact
from workflow_lib.core.errors import UserError
from workflow_lib.core.job import Job
from workflow_lib.core.plugins import load_reference
from workflow_lib.shrinking.errors import NothingFits
from workflow_lib.studies.shrink.settings import CompressorSettings
from workflow_lib.studies.shrink.stored import Lesson, StoredModel, split_streams, timed
from workflow_lib.studies.shrink.targets import FULL, Target


def run(job: Job[CompressorSettings]) -> None:
    settings = job.settings
    with (
        Artifact(job.input("train")) as lessons,
        Artifact(job.input("full")) as full_models,
        write_artifact(job.output) as output,
    ):
        for split in job.splits:
            lesson = Lesson(**lessons.get(split))
            full = StoredModel(**full_models.field(split, FULL))
            models = {}
            for target in settings.targets:
                try:
                    small = _compressed(job, split, lesson, full, target)
                except Exception as error:
                    kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
                    place = f"method {settings.method!r} failed on data set {job.dataset!r}"
                    raise UserError(f"{place}, split {split}: {kind}{error}") from error
                if small is not None:
                    models[target.method(settings.method)] = vars(small)
            output.put(split, models)


def _compressed(
    job: Job[CompressorSettings], split: int, lesson: Lesson, full: StoredModel, target: Target
) -> StoredModel | None:
    """None if `shrink` finds that no model fits. The method gets copies, which it may change."""
    settings = job.settings
    by_size = settings.takes_size and target.size is not None
    max_bytes = None if by_size else lesson.budgets[str(target)]
    keywords = {**settings.params, **({"size": target.size} if settings.takes_size else {})}
    _, rng = split_streams(settings.seed, job.dataset, split)
    arguments = full.load(), lesson.X.copy(), lesson.y.copy(), max_bytes, rng
    try:
        small, seconds = timed(load_reference(settings.use), *arguments, **keywords)
    except NothingFits:
        return None
    if not hasattr(small, "predict"):
        raise UserError(f"it returned a {type(small).__name__}, and not a model that predicts.")
    n_bytes = lesson.weigher(settings.format)(small)
    return replace(StoredModel.of(small, n_bytes, seconds), max_bytes=max_bytes)
