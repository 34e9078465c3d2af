"""Rule prune: one method's selection on each split."""

import time
from collections.abc import Collection
from contextlib import ExitStack

from workflow_lib.artifacts import Artifact, write_artifact
from workflow_lib.core.errors import UserError
from workflow_lib.core.job import Job
from workflow_lib.core.problem import Problem
from workflow_lib.core.seeds import named_rng
from workflow_lib.pruners.base import run_pruner, wanted_inputs
from workflow_lib.pruners.building import build_pruner
from workflow_lib.steps.records import read_mixing_seconds, read_trees, read_votes


def run(job: Job) -> None:
    name, seed = job.settings["method"], job.settings["seed"]
    with ExitStack() as stack:
        files = {part: stack.enter_context(Artifact(job.input(part))) for part in job.inputs}
        output = stack.enter_context(write_artifact(job.output))
        for split in job.splits:
            # A new pruner per split: state kept in one would make results depend on the blocks.
            pruner = build_pruner(job.settings["use"], job.settings["params"])
            problem = read_problem(files, split, wanted_inputs(pruner))
            started = time.perf_counter()
            try:
                selection = run_pruner(pruner, problem, named_rng(seed, job.dataset, split, name))
            except Exception as error:
                kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
                place = f"method {name!r} failed on data set {job.dataset!r}, split {split}"
                raise UserError(f"{place}: {kind}{error}") from error
            seconds = time.perf_counter() - started
            if problem.mixed is not None:  # Work that only this kind of method causes.
                seconds += read_mixing_seconds(files["mixed"], split)
            output.put(split, {"selection": vars(selection), "seconds": seconds})


def read_problem(files: dict[str, Artifact], split: int, wanted: Collection[str]) -> Problem:
    """One split's problem, from the open "validation" votes, and "train" and "mixed" if there."""
    soft, train, mixed = "probabilities" in wanted, files.get("train"), files.get("mixed")
    return Problem(
        read_votes(files["validation"], split, soft),
        read_votes(train, split, soft) if train else None,
        read_trees(train, split) if train and "trees" in wanted else None,
        read_votes(mixed, split, soft) if mixed and str(split) in mixed.names else None,
    )
