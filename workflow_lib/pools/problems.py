"""From a pool and labelled rows to what a pruner sees."""

from collections.abc import Collection

from workflow_lib.core.problem import Problem
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Labelled, Pool
from workflow_lib.pools.mixed import mixed_votes


def build_problem(
    pool: Pool, validation: Labelled, train: Labelled | None, wanted: Collection[str]
) -> Problem:
    """Collect the validation votes, and those of the `wanted` parts that are available."""
    collector = Collector(pool, "probabilities" in wanted)
    return Problem(
        collector.votes(*validation),
        collector.votes(*train) if train and "train" in wanted else None,
        collector.trees() if "trees" in wanted else None,
        mixed_votes(collector, validation) if "mixed" in wanted else None,
    )
