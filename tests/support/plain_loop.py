"""A study's scores from nothing, in this process: no Snakemake, no workers, no earlier files."""

import contextlib
import csv
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from workflow_lib.artifacts import load_record
from workflow_lib.core.job import Job
from workflow_lib.data.splits import PARTS
from workflow_lib.studies.plan import block_splits, step_file
from workflow_lib.studies.registry import plan_study

COLUMNS = ("dataset", "split", "method", "test_error", "size")

# The edges of rules/pools.smk and rules/pruning.smk, written again.
READS = {
    "read": {},
    "train": {"data": "read"},
    "votes": {"data": "read", "pool": "train"},
    "mix": {"data": "read", "pool": "train"},
    "prune": {"validation": "votes.validation", "train": "votes.train", "mixed": "mix"},
    "evaluate": {"selection": "prune", "validation": "votes.validation", "test": "votes.test"},
    "retrain": {"data": "read", "pool": "train", "selection": "prune", "variants": "evaluate"},
    "scores": {"evaluated": "evaluate", "retrained": "retrain"},
}


def run_plainly(config):
    """Run the main pool's jobs in the working folder, and return its record of scores."""
    plan = plan_study(config)
    for stage in plan.stages:
        plan.place(stage, _inputs(plan, stage, stage.blocks[0]))
        for block in stage.blocks:
            ends = {part: f"{part}.npz" for part in PARTS} if stage.rule == "votes" else {"": "npz"}
            outputs = {name: Path(stage.paths(block, end)[0]) for name, end in ends.items()}
            inputs = {name: [*map(Path, own)] for name, own in _inputs(plan, stage, block).items()}
            job = Job(
                stage.rule, stage.dataset, block_splits(block), stage.settings, inputs, outputs
            )
            folder = step_file(stage.rule).parent.name
            import_module(f"workflow_lib.studies.{folder}.{stage.rule}").run(job)
        if stage.rule == "scores":
            return load_record(Path(stage.paths()[0]))
    raise AssertionError("the study has no scores")


def scores_from_nothing(folder, config):
    """Rows of `COLUMNS`, from the data files and methods that lie in `folder`."""
    search_path = list(sys.path)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for file in filter(Path.is_file, folder.iterdir()):
            shutil.copy(file, scratch)
        scores = run_plainly(config)["scores"]
    sys.path[:] = search_path
    return _typed(zip(*(scores[column] for column in COLUMNS), strict=True))


def reported_scores(reports):
    with (reports / "scores.csv").open(encoding="utf-8", newline="") as stream:
        return _typed([row[column] for column in COLUMNS] for row in csv.DictReader(stream))


def _inputs(plan, stage, block):
    found = {}
    for name, source in READS[stage.rule].items():
        rule, *ending = f"{source}.npz".split(".")
        is_wanted = name not in ("train", "mixed", "variants") or name in stage.needs
        others = [one for one in plan.of_rule(rule) if is_wanted and stage.agrees_with(one)]
        found[name] = [path for one in others for path in one.paths(block, ".".join(ending))]
    return found


def _typed(rows):
    return sorted(
        (dataset, int(split), method, float(error), int(size))
        for dataset, split, method, error, size in rows
    )
