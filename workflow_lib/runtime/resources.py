"""What each job asks of a cluster, and which jobs share a submission."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workflow_lib.artifacts import BadArtifactError, load_record
from workflow_lib.plan.graph import Plan, Stage, block_splits, slug
from workflow_lib.plan.pools import data_stages

BASE_MEMORY_MB = 700
"""Snakemake, and a worker with scikit-learn and Numba's compiler."""

BASE_MINUTES = 2
"""Starting Python from a shared disk, and compiling kernels for the first time."""

# Seconds for one split: a fixed part, and a part for each million (row, member) pairs. They are
# several times what a laptop needs. Fitting grows with the columns too.
SECONDS = {"votes": (1, 5), "mix": (2, 1), "prune": (20, 40), "evaluate": (1, 2)}
FITTING_SECONDS = (20, 20)
COLUMNS_PER_UNIT = 20


@dataclass(frozen=True)
class Size:
    """The shape of a data set."""

    rows: int = 1000
    columns: int = 20
    classes: int = 2


class Demands:
    """Each method takes a job's wildcards, as Snakemake's resource functions do."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._stages = {stage.key: stage for stage in plan.stages.values()}
        self._data = data_stages(plan)
        self._sizes: dict[str, Size] = {}
        self._phases: dict[str, int] = {}
        self._members: dict[str, int] = {}
        self.submitted_rules = {stage.rule for stage in self._stages.values() if _is_heavy(stage)}

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        stage = self._stages[wildcards.key]
        size = self._size(stage)
        table = 6 * 8 * size.rows * size.columns  # The table, its parts and their encoded copies.
        pool = size.rows * self._pool_size(stage) * (64 + 8 * size.classes)
        return math.ceil(BASE_MEMORY_MB + (table + pool) / 1e6) * 2 ** (attempt - 1)

    def runtime(self, wildcards: Any, attempt: int) -> int:
        """Minutes."""
        stage = self._stages[wildcards.key]
        size = self._size(stage)
        pairs = size.rows * self._pool_size(stage) / 1e6
        if stage.rule not in SECONDS:
            pairs *= max(1, size.columns / COLUMNS_PER_UNIT)
        fixed, growing = SECONDS.get(stage.rule, FITTING_SECONDS)
        splits = len(block_splits(wildcards.block)) or self._plan.config.splits
        minutes = BASE_MINUTES + splits * (fixed + growing * pairs) / 60
        return math.ceil(minutes) * 2 ** (attempt - 1)

    def group(self, wildcards: Any) -> str:
        """One submission for a block of one data set, from its pools to its scores."""
        return self._group(self._stages[wildcards.key], wildcards.block)

    def groups(self) -> set[str]:
        heavy = filter(_is_heavy, self._plan.jobs.values())
        return {self._group(stage, block) for stage in heavy for block in stage.blocks}

    def _group(self, stage: Stage, block: str) -> str:
        return f"{slug(stage.dataset or 'summary')}-{block}-{self._phase(stage)}"

    def _phase(self, stage: Stage) -> int:
        """Rises wherever work passes between submissions, so that none can wait for itself."""
        if stage.key not in self._phases:
            self._phases[stage.key] = max(
                (self._phase(one) + (not _side_by_side(one, stage)) for one in _upstream(stage)),
                default=0,
            )
        return self._phases[stage.key]

    def _pool_size(self, stage: Stage) -> int:
        """The members of the largest pool that the stage fits or reads."""
        if stage.key not in self._members:
            pool = stage.settings.get("pool")
            sizes = [self._pool_size(one) for one in _upstream(stage) if _is_heavy(one)]
            sizes += [pool["size"]] if isinstance(pool, dict) else []
            self._members[stage.key] = max(sizes, default=self._plan.config.pool.size)
        return self._members[stage.key]

    def _size(self, stage: Stage) -> Size:
        """Data sets are read before anything is submitted; only a dry run has to guess."""
        name = stage.dataset
        if name is None or name not in self._data:  # A step that generates its own rows.
            return Size()
        if name not in self._sizes:
            try:
                data = load_record(Path(self._data[name].paths()[0]))
            except (FileNotFoundError, BadArtifactError):
                return Size()
            rows, columns = data["X"].shape
            self._sizes[name] = Size(rows, columns, len(data["classes"]))
        return self._sizes[name]


def _is_heavy(stage: Stage) -> bool:
    return stage.dataset is not None and stage.rule != "read"


def _side_by_side(one: Stage, other: Stage) -> bool:
    return _is_heavy(one) and (one.dataset, one.blocks) == (other.dataset, other.blocks)


def _upstream(stage: Stage) -> list[Stage]:
    return [output.stage for outputs in stage.inputs.values() for output in outputs]
