"""A study's scores from nothing, in this process: no Snakemake, no workers, no earlier files."""

import contextlib
import csv
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from workflow_lib.artifacts import load_record
from workflow_lib.config.loading import load_config
from workflow_lib.core.job import Job
from workflow_lib.data.splits import PARTS
from workflow_lib.plan.graph import block_splits, input_paths
from workflow_lib.plan.study import Study

COLUMNS = ("dataset", "split", "method", "test_error", "size")


def scores_from_nothing(folder, config):
    """Rows of `COLUMNS`, from the data files and methods that lie in `folder`."""
    search_path = list(sys.path)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for file in filter(Path.is_file, folder.iterdir()):
            shutil.copy(file, scratch)
        for stage in Study(load_config(config)).stages.values():
            for block in stage.blocks:
                _run(stage, block)
            if stage.rule == "scores":
                scores = load_record(Path(stage.paths()[0]))["scores"]
                sys.path[:] = search_path
                return _typed(zip(*(scores[column] for column in COLUMNS), strict=True))
    raise AssertionError("the study has no scores")


def reported_scores(reports):
    with (reports / "scores.csv").open(encoding="utf-8", newline="") as stream:
        return _typed([row[column] for column in COLUMNS] for row in csv.DictReader(stream))


def _run(stage, block):
    names = {part: f".{part}" for part in PARTS} if stage.rule == "votes" else {"output": ""}
    outputs = {name: Path(f"{stage.folder}/{block}{part}.npz") for name, part in names.items()}
    inputs = {name: list(map(Path, paths)) for name, paths in input_paths(stage, block).items()}
    job = Job(stage.rule, stage.dataset or "", block_splits(block), stage.settings, inputs, outputs)
    import_module(f"workflow_lib.steps.{stage.rule}").run(job)


def _typed(rows):
    return sorted(
        (dataset, int(split), method, float(error), int(size))
        for dataset, split, method, error, size in rows
    )
