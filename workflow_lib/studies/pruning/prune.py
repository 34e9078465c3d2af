"""Rule prune: one method's selection on each split."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from workflow_lib.artifacts import Artifact, BadArtifactError, write_artifact
from workflow_lib.core.errors import UserError
from workflow_lib.core.job import Job
from workflow_lib.core.problem import Problem
from workflow_lib.core.seeds import named_rng
from workflow_lib.core.selection import Selection
from workflow_lib.core.stopwatch import stopwatch
from workflow_lib.metrics import metric_named
from workflow_lib.pruners.base import run_pruner, wanted_inputs
from workflow_lib.pruners.building import build_pruner
from workflow_lib.pruners.ordering import Ordering
from workflow_lib.studies.common.records import read_trees, read_votes
from workflow_lib.studies.pruning.settings import PruneSettings


def run(job: Job[PruneSettings]) -> None:
    with ExitStack() as stack:
        given = (part for part, paths in job.inputs.items() if paths)
        files = {part: stack.enter_context(Artifact(job.input(part))) for part in given}
        output = stack.enter_context(write_artifact(job.output))
        for split in job.splits:
            try:
                selection, seconds = _select(job, files, split)
            except BadArtifactError:
                raise
            except Exception as error:
                kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
                place = f"method {job.settings.method!r} failed on data set {job.dataset!r}"
                raise UserError(f"{place}, split {split}: {kind}{error}") from error
            output.put(split, {"selection": vars(selection), "seconds": seconds})


def _select(
    job: Job[PruneSettings], files: dict[str, Artifact], split: int
) -> tuple[Selection, float]:
    settings = job.settings
    names = settings.seed, job.dataset, split, settings.family
    # A new pruner per split: state kept in one would make results depend on the blocks.
    pruner = build_pruner(settings.use, settings.params)
    problem = _read_problem(files, split, wanted_inputs(pruner), settings.metric or "error")
    if settings.metric:
        problem.loss(Selection(np.arange(1)))  # A metric's first call imports its library.
    with stopwatch() as elapsed:
        selection = run_pruner(pruner, problem, named_rng(*names))
    seconds = elapsed.seconds
    if problem.mixed is not None:  # Work that only this kind of method causes.
        seconds += files["mixed"].field(split, "seconds")
    order = selection.diagnostics.get("order", ())
    if isinstance(pruner, Ordering) and 0 < len(order) < problem.n_members:
        # A size ends an ordering early. The report's curves need the rest, which is not timed.
        whole = build_pruner(settings.use, {**settings.params, "size": problem.n_members})
        rest = run_pruner(whole, problem, named_rng(*names)).indices
        selection.diagnostics["order"] = np.append(order, rest[~np.isin(rest, order)])
    if settings.keeps_weights:
        selection = replace(selection, weights=files["validation"].field(split, "weights"))
    elif settings.prefers_average and files["validation"].field(split, "probabilities"):
        selection = replace(selection, voting="average")
    return replace(selection, voting=settings.voting or selection.voting), seconds


def _read_problem(
    files: dict[str, Artifact], split: int, wanted: Collection[str], metric: str
) -> Problem:
    """One split's problem, from the open "validation" votes, and "train" and "mixed" if there."""
    soft, train, mixed = "probabilities" in wanted, files.get("train"), files.get("mixed")
    return Problem(
        read_votes(files["validation"], split, soft),
        read_votes(train, split, soft) if train else None,
        read_trees(train, split) if train and "trees" in wanted else None,
        read_votes(mixed, split, soft) if mixed and str(split) in mixed.names else None,
        metric_named(metric),
    )
