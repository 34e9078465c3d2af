"""An observation on Table 3: the published MD beside a pool that is not ordered at all."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workflow_lib.artifacts import Artifact
from workflow_lib.core.metric import ERROR
from workflow_lib.core.problem import Problem, answers_of
from workflow_lib.core.words import counted
from workflow_lib.pruners.baselines import PoolOrder
from workflow_lib.report.section import Section
from workflow_lib.report.words import fixed
from workflow_lib.studies.common.records import read_votes
from workflow_lib.studies.dep_paper.published import published_tables

MANY_CLASSES = "3"


def unordered_cells(validation_files: Sequence[Path], test_files: Sequence[Path]) -> pd.DataFrame:
    """By task of Table 3: the mean test `error` and `size` of the method `pool_order`."""
    tasks = published_tables()[MANY_CLASSES].datasets
    tests = {_block(path): path for path in test_files}
    rows = [
        row
        for path in validation_files
        if _task(path) in tasks and _block(path) in tests
        for row in _scores(path, tests[_block(path)])
    ]
    return pd.DataFrame(rows, columns=["dataset", "error", "size"]).groupby("dataset").mean()


def _task(votes: Path) -> str:
    return votes.parents[2].name


def _block(votes: Path) -> Path:
    return votes.with_name(votes.name.partition(".")[0])


def _scores(validation_path: Path, test_path: Path) -> Iterator[dict[str, Any]]:
    with Artifact(validation_path) as validation, Artifact(test_path) as test:
        for split in map(int, validation.names):
            problem = Problem(read_votes(validation, split))
            kept = PoolOrder().select(problem, np.random.default_rng(0))
            error = ERROR.score(answers_of(read_votes(test, split), kept))
            yield {"dataset": _task(test_path), "error": error, "size": kept.size}


def add_md_observation(section: Section, cells: pd.DataFrame, unordered: pd.DataFrame) -> None:
    """`cells` are ours of Table 3, and `unordered` is from `unordered_cells`."""
    published = published_tables()[MANY_CLASSES]
    errors = pd.DataFrame(
        {
            "published MD": published.cells.query("method == 'md'").set_index("dataset")["error"],
            "our MD": cells.query("method == 'md'").set_index("dataset")["error"],
            "no ordering": unordered["error"],
        }
    ).dropna()
    if errors.empty:
        return
    gaps = errors.sub(errors["published MD"], axis=0).abs().mean()
    published_size = published.summary.set_index("method")["size"]["md"]
    text = (
        f"On {counted(len(errors), 'task')} with more than two classes, our MD has a mean absolute "
        f"gap of {gaps['our MD']:.3f} to the published MD. The pool in its own order, cut at its "
        f"best prefix, has a gap of {gaps['no ordering']:.3f}, and keeps "
        f"{unordered['size'][errors.index].mean():.1f} members against the published "
        f"{published_size:.1f}."
    )
    if gaps["no ordering"] < gaps["our MD"] / 2:
        text += " So the published MD behaves there as if it did not order the members at all."
    section.heading("MD with more than two classes")
    section.text(f"{text} This is an observation on the figures: we have no code of the authors.")
    table = errors.map(lambda error: fixed(error, 3)).rename_axis("dataset").reset_index()
    section.table("md-and-no-ordering", table, "Mean test error. No ordering is pool_order.")
