"""Rule mix: each member's answers on mixed rows, for the methods that ask for them."""

from workflow_lib.artifacts import write_artifact
from workflow_lib.core.job import Job
from workflow_lib.core.stopwatch import stopwatch
from workflow_lib.pools.collect import Collector
from workflow_lib.pools.members import Rows
from workflow_lib.pools.mixed import mixed_votes
from workflow_lib.studies.common.inputs import pool_in, trained_splits
from workflow_lib.studies.common.records import votes_record


def run(job: Job[None]) -> None:
    with write_artifact(job.output) as output:
        for number, split, trained in trained_splits(job):
            collector, validation = Collector(pool_in(trained)), split.part("validation")
            with stopwatch() as elapsed:
                votes = mixed_votes(collector, (Rows(validation.X), validation.y))
            if votes is not None:
                output.put(number, {**votes_record(votes), "seconds": elapsed.seconds})
