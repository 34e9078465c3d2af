"""What the benchmarks share. Each module has a `measure()` that yields rows of the table."""

import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workflow_lib.core.problem import Problem
from workflow_lib.core.seeds import named_rng
from workflow_lib.core.selection import Selection
from workflow_lib.data.loading import load_dataset
from workflow_lib.data.sources import locate
from workflow_lib.data.spec import DatasetSpec, Shares
from workflow_lib.data.splits import Part, encode, split_rows
from workflow_lib.pools.adapters import as_pool
from workflow_lib.pools.members import Rows
from workflow_lib.pools.problems import build_problem
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pools.training import train_pool
from workflow_lib.pruners.base import INPUTS, run_pruner
from workflow_lib.pruners.given import as_pruner

Labelled = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Row:
    """One line of the table."""

    work: str
    against: str
    measured: str


def best_seconds(*calls: Callable[[], object], repeats: int = 3) -> list[float]:
    """Each call's shortest time. The calls take turns, so a slow spell hits them alike."""
    times = [float("inf")] * len(calls)
    for _ in range(repeats):
        for position, call in enumerate(calls):
            started = time.perf_counter()
            call()
            times[position] = min(times[position], time.perf_counter() - started)
    return times


def catalogue_split(name: str, shares: Shares | None = None, seed: int = 0) -> dict[str, Part]:
    """The train, validation and test parts of a bundled data set; thirds by default."""
    dataset = load_dataset(locate(name, {name: DatasetSpec()}, None))
    rows = split_rows(dataset, shares or Shares(), named_rng(seed, name))
    return {part: encode(dataset, rows["train"], own) for part, own in rows.items()}


def paper_trees(train: Part, size: int = 100) -> list[Any]:
    """The DEP paper's pool, as a list of scikit-learn trees."""
    n_classes = int(train.y.max()) + 1
    pool, _ = train_pool(PoolSpec(size=size), train.X, train.y, n_classes, named_rng(0, "pool"))
    return [member.estimator for member in pool.members]


def whole_problem(ensemble: Any, validation: Labelled, train: Labelled) -> Problem:
    """All that any method asks for. Labels must be class codes."""
    rows = [(Rows(X), y) for X, y in (validation, train)]
    return build_problem(as_pool(ensemble), rows[0], rows[1], INPUTS)


def select(method: str, problem: Problem, **params: Any) -> Selection:
    """Run a method on votes that hold nothing cached from an earlier call."""
    fresh = replace(problem, validation=replace(problem.validation))
    return run_pruner(as_pruner(method, params), fresh, np.random.default_rng(0))


def peak_gigabytes() -> float:
    """The most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
