"""From a pool and labelled rows to what a pruner sees."""

from collections.abc import Collection
from dataclasses import replace

from workflow_lib.core.problem import Problem
from workflow_lib.core.votes import Votes
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Labelled, Pool
from workflow_lib.pools.mixed import mixed_votes


def build_problem(
    pool: Pool,
    validation: Labelled,
    train: Labelled | None,
    wanted: Collection[str],
    known: Votes | None = None,
) -> Problem:
    """Collect the validation votes, and those of the `wanted` parts that are available.

    A pruner that wants no probabilities can be given the validation votes that are `known`.
    """
    collector = Collector(pool, "probabilities" in wanted)
    return Problem(
        replace(known, probabilities=None) if known else collector.votes(*validation),
        collector.votes(*train) if train and "train" in wanted else None,
        collector.trees() if "trees" in wanted else None,
        mixed_votes(collector, validation) if "mixed" in wanted else None,
    )
