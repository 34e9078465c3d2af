"""What the benchmarks share. Each module has a `measure()` that yields rows of the table."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workflow_lib.core.seeds import named_rng
from workflow_lib.data.loading import load_dataset
from workflow_lib.data.sources import locate
from workflow_lib.data.spec import DatasetSpec, Shares
from workflow_lib.data.splits import Part, encode, split_rows
from workflow_lib.pools.spec import PoolSpec
from workflow_lib.pools.training import train_pool


@dataclass(frozen=True)
class Row:
    """One line of the table. `met` is None where there is no target."""

    work: str
    against: str
    measured: str
    target: str = ""
    met: bool | None = None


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
