"""What each job asks of a cluster, and which jobs share a submission."""

import math
from collections.abc import Collection

from workflow_lib.studies.common.stages import facts_of
from workflow_lib.studies.plan import Plan, Wildcards, block_splits

BASE_MEMORY_MB = 700
"""Snakemake, and a worker with scikit-learn and Numba's compiler."""

BASE_MINUTES = 2
"""Starting Python from a shared disk, and compiling kernels for the first time."""

USUAL_COLUMNS = 20
GENERATED = {"rows": 3000, "features": USUAL_COLUMNS, "classes": 2}
"""For a step that makes its own rows."""


def submission(wildcards: Wildcards) -> str:
    """One group for a block of one data set, from its pools to its scores."""
    return f"{wildcards.dataset}-{wildcards.block}"


class Resources:
    """Estimates for the rules. `given` names the resources for which the user set a default."""

    def __init__(self, plan: Plan, given: Collection[str]) -> None:
        self._plan, self._given = plan, given

    def estimated(
        self, seconds: float, per_million_votes: float, fits: bool = False
    ) -> dict[str, object]:
        """A rule's `resources`. Each retry doubles the memory and the run time.

        The arguments give the seconds for one split: a fixed part, and a part that grows with rows
        times members. They are several times what a laptop needs. Fitting grows with the columns.
        """

        def mem_mb(wildcards: Wildcards, attempt: int) -> int:
            rows, columns, classes, members = self._sizes(wildcards)
            table = 6 * 8 * rows * columns  # The table, its parts and their encoded copies.
            pool = rows * members * (64 + 8 * classes)
            return math.ceil(BASE_MEMORY_MB + (table + pool) / 1e6) * 2 ** (attempt - 1)

        def runtime(wildcards: Wildcards, attempt: int) -> int:
            rows, columns, _, members = self._sizes(wildcards)
            votes = rows * members / 1e6 * (max(1, columns / USUAL_COLUMNS) if fits else 1)
            work = len(block_splits(wildcards.block)) * (seconds + per_million_votes * votes)
            return math.ceil(BASE_MINUTES + work / 60) * 2 ** (attempt - 1)

        own = {"mem_mb": mem_mb, "runtime": runtime, "slots": 1}
        return {name: value for name, value in own.items() if name not in self._given}

    def _sizes(self, wildcards: Wildcards) -> tuple[int, int, int, int]:
        """Rows, columns, classes and members."""
        stage = self._plan.stage_of(wildcards)
        is_read = self._plan.of_rule("read", stage.dataset)
        table = facts_of(self._plan, stage.dataset).summary if is_read else GENERATED
        return table["rows"], table["features"], table["classes"] or 1, stage.members
